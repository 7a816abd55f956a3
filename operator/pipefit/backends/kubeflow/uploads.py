"""Finding a pipeline that was uploaded to Kubeflow, for spec.pipeline.kubeflowRef.

Only lists are used. Asking for a pipeline by name without a namespace searches every team's.
"""

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, Reference
from pipefit.backends.kubeflow.api import V2, KubeflowApi, KubeflowError, equal_to
from pipefit.pipelines.json_paths import listed, part

_NEWEST_FIRST = {"sort_by": "created_at desc"}
_NAMES = ("name", "display_name")
# How Kubeflow has spelled "no namespace".
_SHARED = (None, "-")
# Each version comes with its whole pipeline.
_MOST_SUGGESTED = 20


async def fetch_upload(api: KubeflowApi, scope: Json, namespace: str, reference: Reference) -> Json | None:
    """The namespace's own pipeline of that name, or else the shared one."""
    # A single-user install has one namespace, and names it for a pipeline that is a Kubernetes object.
    allowed = (namespace,) if scope else (namespace, *_SHARED)
    pipeline = await _find_pipeline(api, scope, reference.name, allowed)
    if pipeline is None and scope:
        pipeline = await _find_shared(api, reference.name)
    if pipeline is None:
        return None
    package = part(await _find_version(api, pipeline["pipeline_id"], reference), "pipeline_spec")
    documents = [package[key] for key in ("pipeline_spec", "platform_spec") if package.get(key)] or [package]
    # Sorted, since the server's order is random and the text has a digest.
    texts = (orjson.dumps(one, option=orjson.OPT_SORT_KEYS).decode() for one in documents)
    return {"package": "\n---\n".join(texts)}


async def _find_pipeline(
    api: KubeflowApi, scope: Json, name: str, allowed: tuple[str | None, ...]
) -> Json | None:
    for key in _NAMES:
        query = scope | equal_to(key, name) | _NEWEST_FIRST
        async for pipeline in api.items(f"{V2}/pipelines", "pipelines", query):
            if pipeline.get("namespace") in allowed:
                return pipeline
    return None


async def _find_shared(api: KubeflowApi, name: str) -> Json | None:
    try:
        return await _find_pipeline(api, {}, name, _SHARED)
    except KubeflowError as error:
        if error.status != 400:
            raise
        return None  # This install requires a namespace of every pipeline.


async def _find_version(api: KubeflowApi, pipeline_id: str, reference: Reference) -> Json:
    async def newest(count: int, query: Json) -> list[Json]:
        query = query | _NEWEST_FIRST | {"page_size": str(count)}
        return listed(await api.get(f"{V2}/pipelines/{pipeline_id}/versions", query), "pipeline_versions")

    for query in [equal_to(key, reference.version) for key in _NAMES] if reference.version else [{}]:
        if found := await newest(1, query):
            return found[0]
    names = [one.get("name") or one["display_name"] for one in await newest(_MOST_SUGGESTED, {})]
    wanted = "versions" if reference.version is None else f"version {quote(reference.version)}"
    advice = suggest(reference.version, names) if reference.version and names else "upload one"
    message = f"the Kubeflow pipeline {quote(reference.name)} has no {wanted}; {advice}"
    raise NotFound(
        Problem(Reason.PIPELINE_NOT_FOUND, message, ("spec", "pipeline", "kubeflowRef", "version"))
    )
