"""The edit behind `retry` on a sweep. The operator then carries the failed runs on, a few at once."""

from collections.abc import Mapping
from typing import Any

from pipefit.api.edits import edited
from pipefit.api.model import Json, mapping
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.client.cluster import Cluster
from pipefit.client.edits import retry_fields
from pipefit.client.submitting import submission
from pipefit.results.stored.starters import Sweep


def retried_sweep(
    cluster: Cluster,
    sweep: Sweep,
    parameters: Mapping[str, object] | None,
    *,
    pipeline: object = None,
    **changes: Any,
) -> Json:
    """Its spec afterwards. Raises Refusal."""
    if sweep.observed and not (sweep.status.failed or sweep.spec.get("cancel")):
        raise Refusal(Problem(Reason.CANNOT_RETRY, f"sweep {sweep.name} has no failed run; {sweep.message}"))
    fields = retry_fields(parameters, **changes)
    _check_unvaried(sweep.spec["matrix"], fields)
    config_map, run_spec = submission.with_pipeline(pipeline, sweep.name, edited(sweep.run_spec, fields))
    spec = edited(sweep.spec, {"cancel": None, "template": sweep.spec["template"] | {"spec": run_spec}})
    submission.check_object(
        cluster, manifest := sweep.manifest | {"kind": sweep.kind, "spec": spec}, config_map
    )
    if config_map:
        submission.add_config_map(cluster, config_map, manifest)
    return spec


def _check_unvaried(matrix: Json, changes: Json) -> None:
    varied = [
        ("parameters", name) for name in changes.get("parameters", ()) if name in matrix.get("parameters", ())
    ]
    for key, size in changes.get("steps", {}).items():
        if any(_settings(tried) & _settings(size) for tried in matrix.get("steps", {}).get(key, ())):
            varied.append(("steps", key))
    if varied:
        message = "the matrix sets this, and wins; add a value there, or retry one run by its name"
        raise Refusal(*(Problem(Reason.INVALID_SPEC, message, ("spec", "matrix", *axis)) for axis in varied))


def _settings(size: object) -> set[str]:
    """Sizes are merged key by key, and `requests.cpu` is the same setting as `cpu`."""
    found: set[str] = set()
    for field, value in mapping(size).items():
        found |= {f"{field}.{key}" for key in value} if isinstance(value, dict) else {field}
    return {{"requests.cpu": "cpu", "requests.memory": "memory"}.get(name, name) for name in found}
