"""`spec.cache`, for Argo's memoization and for KFP v1's cache.

Neither looks at a step's size, so a run that measures sizes needs the cache off.
"""

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.write.steps import SizedCalls
from pipefit.pipelines.json_paths import part

_KUBEFLOW = "pipelines.kubeflow.org/"
_STALENESS = f"{_KUBEFLOW}max_cache_staleness"
_NEVER = "P0D"
# The compiler sets the first. KFP's server turns it into the second, which its cache webhook looks for.
_COMPILER_SWITCH, _SERVER_SWITCH = f"{_KUBEFLOW}enable_caching", f"{_KUBEFLOW}cache_enabled"


def is_from_kubeflow(metadata: Json) -> bool:
    return any(
        key.startswith(_KUBEFLOW) for kind in ("labels", "annotations") for key in part(metadata, kind)
    )


def may_be_cached(template: Json, through_kubeflow: bool) -> bool:
    """The cache acts on pods with a label, which KFP's server sets unless the pipeline says otherwise."""
    labels, annotations = (part(template, "metadata", kind) for kind in ("labels", "annotations"))
    if annotations.get(_STALENESS) == _NEVER:
        return False
    if through_kubeflow:
        return labels.get(_COMPILER_SWITCH) != "false"
    return labels.get(_SERVER_SWITCH) == "true"


def set_cache(sized: SizedCalls, enabled: bool, *, kubeflow: bool) -> None:
    """`kubeflow` says that KFP's cache may act on any of the steps."""
    for call, template in sized.templates.items():
        if (changed := _with_cache(template, enabled, kubeflow=kubeflow)) != template:
            sized.templates[call] = changed
            sized.altered.add(call)
    if not enabled and "memoize" in (defaults := part(sized.spec, "templateDefaults")):
        sized.spec = sized.spec | {"templateDefaults": _with_cache(defaults, False, kubeflow=False)}


def _with_cache(template: Json, enabled: bool, *, kubeflow: bool) -> Json:
    if not enabled:
        template = {field: value for field, value in template.items() if field != "memoize"}
    metadata = part(template, "metadata")
    if type_of(template) in ("dag", "steps") or not (kubeflow or is_from_kubeflow(metadata)):
        return template
    annotations = {k: v for k, v in part(metadata, "annotations").items() if (k, v) != (_STALENESS, _NEVER)}
    annotations |= {} if enabled else {_STALENESS: _NEVER}
    labels = part(metadata, "labels") | dict.fromkeys(
        (_COMPILER_SWITCH, _SERVER_SWITCH), str(enabled).lower()
    )
    return template | {"metadata": metadata | {"labels": labels, "annotations": annotations}}
