"""Writing preemptionRetries and fallback: the pause after a failure, and the step's other sizes."""

from collections.abc import Container

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.cases import without_cases
from pipefit.pipelines.argo.language.fallback import (
    ANNOTATION,
    CONTAINERS,
    Alternative,
    Fallbacks,
    fallback_text,
    with_fallbacks,
)
from pipefit.pipelines.argo.language.merging import with_defaults
from pipefit.pipelines.argo.language.retries import pausing_strategy, with_bounded_index, without_pause
from pipefit.pipelines.argo.read.sites import all_templates
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.json_paths import part, replaced
from pipefit.sizing.compiled_step import Decision
from pipefit.sizing.sized_step import SizedStep

# The operator may amend these two, so a swap must set them even where all sizes agree.
_ALWAYS = ("retryStrategy", "podSpecPatch")
# Argo copies the annotation to the pod, all of whose annotations must fit into twice this.
_MAX_ANNOTATION_BYTES = 2**17


def as_authored(template: Json) -> Json:
    """Without the pause and the sizes of an earlier run. Any other template is returned itself."""
    template = without_cases(template)
    inner, preemptions = without_pause(template.get("retryStrategy"))
    if preemptions is not None:
        template = replaced(template, ("retryStrategy",), inner)
    return template if fallback_text(template) is None else with_fallbacks(template, None)


def write_pause(editor: TemplateEditor, preemptions: int) -> None:
    """Comes last, since it wraps whatever strategy and memory the step would have had."""
    inner = with_defaults(editor.template, part(editor.workflow, "templateDefaults")).get("retryStrategy")
    if inner is None:
        inner = editor.workflow.get("retryStrategy")
    editor.set("retryStrategy", pausing_strategy(preemptions, inner, editor.pod.call.lookup))
    editor.set("podSpecPatch", with_bounded_index(editor.template.get("podSpecPatch") or ""))


def write_fallbacks(editor: TemplateEditor, first: Decision, sizes: list[tuple[Json, SizedStep]]) -> Json:
    """The template of the first of `sizes`, which carries them all."""
    alternatives = [
        Alternative(position=step.position, size=step.submitted([step.name]), fields=fields)
        for (_, step), fields in zip(sizes, _fields([template for template, _ in sizes]), strict=True)
    ]
    fallbacks = Fallbacks(
        after_seconds=first.fallback_after or 0,
        alternatives=alternatives,
        chosen=first.starting_fallback,
    )
    template = with_fallbacks(editor.template, fallbacks)
    if (length := len((fallback_text(template) or "").encode())) > _MAX_ANNOTATION_BYTES:
        editor.refuse(
            Reason.UNSUPPORTED,
            f"its fallback sizes take {length:,} bytes, and a pod has room for {_MAX_ANNOTATION_BYTES:,}; "
            "give it fewer, or shorten its podSpecPatch, which each of them repeats",
        )
    return template


def drop_other_fallbacks(spec: Json, text: bytes, written: Container[str | None]) -> None:
    """The operator applies what such an annotation says, so none may pass that was not checked here.

    One can be left in a template that nothing calls, or come from shared metadata. `text` holds `spec`.
    """
    if ANNOTATION.encode() in text:
        for template in all_templates(spec):
            if fallback_text(template) not in written:
                part(template, "metadata", "annotations").pop(ANNOTATION, None)


def _fields(templates: list[Json]) -> list[Json]:
    found: list[Json] = [{} for _ in templates]
    for field in dict.fromkeys((*_ALWAYS, *_differing(templates))):
        values = [template.get(field) for template in templates]
        if field in CONTAINERS:
            keys = _differing(containers := [part(template, field) for template in templates])
            values = [{key: container.get(key) for key in keys} for container in containers]
        for fields, value in zip(found, values, strict=True):
            fields[field] = value
    return found


def _differing(mappings: list[Json]) -> list[str]:
    keys = dict.fromkeys(key for mapping in mappings for key in mapping)
    return [key for key in keys if any(mapping.get(key) != mappings[0].get(key) for mapping in mappings)]
