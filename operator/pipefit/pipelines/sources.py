"""The documents that `spec.pipeline` stands for."""

import base64

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, Problem, Refusal, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, Reference, References
from pipefit.api.spec import PipelineSource
from pipefit.documents.package import read_package

_CONFIG_MAP: FieldPath = ("spec", "pipeline", "configMapRef")


def reference_of(source: PipelineSource) -> Reference | None:
    if source.config_map_ref:
        return Reference("ConfigMap", source.config_map_ref.name)
    if upload := source.kubeflow_ref:
        return Reference("KubeflowPipeline", upload.name, upload.version)
    if template := source.workflow_template_ref:
        return Reference(
            "ClusterWorkflowTemplate" if template.cluster_scope else "WorkflowTemplate", template.name
        )
    return None


def package_of(source: PipelineSource, references: References) -> str | bytes:
    """The compiled file. It is empty for a WorkflowTemplate, which is no file."""
    reference = reference_of(source)
    if reference and source.config_map_ref:
        return _from_config_map(reference, source.config_map_ref.key, references)
    if reference and source.kubeflow_ref:
        return _from_kubeflow(reference, references)
    return source.inline or ""


def read_source(source: PipelineSource, references: References) -> list[Json]:
    """Shared between runs: treat them as read-only."""
    if template := source.workflow_template_ref:
        spec = {"workflowTemplateRef": template.manifest()}
        return [{"kind": "Workflow", "metadata": {"name": template.name}, "spec": spec}]
    return read_package(package_of(source, references))


def not_found(reference: Reference, references: References, field: FieldPath) -> NotFound:
    others = references.names(reference)
    advice = suggest(reference.name, others) if others else "create it, or correct the name"
    message = f"there is no {reference.kind} {quote(reference.name)}; {advice}"
    return NotFound(Problem(Reason.PIPELINE_NOT_FOUND, message, field))


def _from_config_map(reference: Reference, key: str | None, references: References) -> str | bytes:
    if (found := references.get(reference)) is None:
        raise not_found(reference, references, (*_CONFIG_MAP, "name"))
    texts, binaries = (found.get(kind) or {} for kind in ("data", "binaryData"))
    title = f"the ConfigMap {quote(reference.name)}"
    if not isinstance(texts, dict) or not isinstance(binaries, dict):
        raise _unusable(f"the data of {title} is not a mapping; write each file as `name: content`")
    key = _choose_key(key, [*texts, *binaries], title)
    if key not in texts:
        try:
            return base64.b64decode("".join(binaries[key].split()), validate=True)
        except (ValueError, AttributeError):
            raise _unusable(f"{quote(key)} in the binaryData of {title} is not base64; encode it") from None
    if not isinstance(text := texts[key], str):
        raise _unusable(f"{quote(key)} in {title} is not text; put `|` after the key")
    return text


def _choose_key(key: str | None, keys: list[str], title: str) -> str:
    field = (*_CONFIG_MAP, "key")
    if key in keys or (not key and len(keys) == 1):
        return key or keys[0]
    if not keys:
        raise NotFound(Problem(Reason.PIPELINE_NOT_FOUND, f"{title} is empty; add the pipeline", _CONFIG_MAP))
    if key:
        message = f"{title} has no key {quote(key)}; {suggest(key, keys)}"
        raise NotFound(Problem(Reason.PIPELINE_NOT_FOUND, message, field))
    message = f"{title} has {len(keys)} keys, so name the pipeline's; {suggest('', keys)}"
    raise Refusal(Problem(Reason.INVALID_SPEC, message, field))


def _from_kubeflow(source: Reference, references: References) -> str | bytes:
    if (found := references.get(source)) is None:
        version = f" with a version {quote(source.version)}" if source.version else ""
        title = f"pipeline {quote(source.name)}{version}"
        message = (
            f"the uploaded {title} is not in these files; put its compiled file beside the run"
            if references.complete
            else f"Kubeflow has no {title}; upload it, or correct the name"
        )
        raise NotFound(Problem(Reason.PIPELINE_NOT_FOUND, message, ("spec", "pipeline", "kubeflowRef")))
    package: str | bytes = found["package"]
    return package


def _unusable(message: str) -> Refusal:
    return Refusal(Problem(Reason.INVALID_PIPELINE, message, _CONFIG_MAP))
