"""Finding a pipeline that was uploaded to Kubeflow, for spec.pipeline.kubeflowRef.

Only lists are used. Asking for a pipeline by name without a namespace searches every team's.
"""

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, Reference
from pipefit.backends.kubeflow.api import V1, V2, KubeflowApi, KubeflowError, equal_to

_NEWEST_FIRST = {"sort_by": "created_at desc"}
# How Kubeflow has spelled "no namespace".
_SHARED = (None, "-")


async def fetch_upload(api: KubeflowApi, scope: Json, reference: Reference) -> Json | None:
    """The namespace's own pipeline of that name, or else the shared one."""
    pipeline = await _find_pipeline(api, scope, reference.name)
    if pipeline is None and scope:
        pipeline = await _find_shared(api, reference.name)
    if pipeline is None:
        return None
    version_id = await _find_version(api, pipeline["pipeline_id"], reference)
    # The only call that gives the text as it was uploaded. The others turn whole numbers into floats.
    answer = await api.get(f"{V1}/pipeline_versions/{version_id}/templates")
    return {"package": answer.get("template", "")}


async def _find_pipeline(api: KubeflowApi, scope: Json, name: str) -> Json | None:
    allowed = (scope["namespace"],) if scope else _SHARED
    for key in ("name", "display_name"):
        query = scope | equal_to(key, name) | _NEWEST_FIRST
        async for pipeline in api.items(f"{V2}/pipelines", "pipelines", query):
            if pipeline.get("namespace") in allowed:
                return pipeline
    return None


async def _find_shared(api: KubeflowApi, name: str) -> Json | None:
    try:
        return await _find_pipeline(api, {}, name)
    except KubeflowError as error:
        if error.status != 400:
            raise
        return None  # This install requires a namespace of every pipeline.


async def _find_version(api: KubeflowApi, pipeline_id: str, reference: Reference) -> str:
    # This older list leaves out each version's text.
    query = {"resource_key.type": "PIPELINE", "resource_key.id": pipeline_id} | _NEWEST_FIRST
    names = []
    async for version in api.items(f"{V1}/pipeline_versions", "versions", query):
        if reference.version in (None, version["name"]):
            return str(version["id"])
        names.append(version["name"])
    wanted = "versions" if reference.version is None else f"version {quote(reference.version)}"
    advice = suggest(reference.version, names) if reference.version and names else "upload one"
    message = f"the Kubeflow pipeline {quote(reference.name)} has no {wanted}; {advice}"
    raise NotFound(
        Problem(Reason.PIPELINE_NOT_FOUND, message, ("spec", "pipeline", "kubeflowRef", "version"))
    )
