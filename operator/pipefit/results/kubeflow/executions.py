"""What Kubeflow has recorded about a step, as the maps of its entry in status.steps."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pipefit.api.model import Json
from pipefit.results.argo.values import metric_fields

# Shown elsewhere in the entry, or of use only to Kubeflow.
_BOOKKEEPING = frozenset(
    {
        *("inputs", "outputs", "display_name", "task_name", "parent_dag_id", "iteration_index"),
        *("namespace", "pod_name", "pod_uid", "kfp_pod_name", "store_session_info"),
        *("image", "cache_fingerprint", "cached_execution_id"),
    }
)
_METRIC_TYPES = ("system.Metrics", "system.ClassificationMetrics", "system.SlicedClassificationMetrics")
_LARGEST_EXACT = 2**53

# What a task's execution is known by: that of its group, its name, and its number among a loop's items.
Key = tuple[str, str, str | None]


class MetadataUnavailable(Exception):
    """The message says why the executions could not be read."""


@dataclass(frozen=True)
class Context:
    """What ML Metadata files one run's executions under."""

    type: str
    name: str


@dataclass(frozen=True)
class Artifact:
    uri: str
    type: str
    properties: Json


@dataclass(frozen=True)
class Execution:
    properties: Json
    # By the name of the input or output.
    reads: Mapping[str, list[Artifact]]
    writes: Mapping[str, list[Artifact]]

    @property
    def key(self) -> Key:
        index = self.properties.get("iteration_index")
        parent, name = (str(self.properties.get(field)) for field in ("parent_dag_id", "task_name"))
        return parent, name, None if index is None else str(index)


Executions = list[Execution] | MetadataUnavailable


def read_values(execution: Execution) -> Json:
    """`inputs`, `outputs`, `artifacts`, the metrics and `properties` of a v2 step."""
    written = list(_each(execution.writes))
    scores = {
        name: _numbers(artifact.properties) for name, artifact in written if artifact.type in _METRIC_TYPES
    }
    return {
        "inputs": {name: artifact.uri for name, artifact in _each(execution.reads)}
        | _parameters(execution, "inputs"),
        "outputs": _parameters(execution, "outputs"),
        "artifacts": {name: artifact.uri for name, artifact in written if artifact.uri},
        **metric_fields(_merged(scores)),
        "properties": read_properties(execution, dict(written)),
    }


def read_properties(execution: Execution, artifacts: Mapping[str, Artifact] | None = None) -> dict[str, str]:
    """The custom properties of the execution and of `artifacts`."""
    owners = {"": execution.properties} | {name: one.properties for name, one in (artifacts or {}).items()}
    shown = {
        owner: {key: _text(_unwrapped(value)) for key, value in values.items() if not _is_hidden(owner, key)}
        for owner, values in owners.items()
    }
    return _merged(shown)


def _is_hidden(owner: str, key: str) -> bool:
    return key in ("display_name", "store_session_info") if owner else key in _BOOKKEEPING


def _merged(by_owner: Mapping[str, Json]) -> Json:
    """A key that several artifacts have is told apart as `artifact.key`."""
    counts = Counter(key for values in by_owner.values() for key in values)
    return {
        f"{owner}.{key}" if owner and counts[key] > 1 else key: value
        for owner, values in by_owner.items()
        for key, value in values.items()
    }


def _each(ports: Mapping[str, list[Artifact]]) -> Iterator[tuple[str, Artifact]]:
    for name, artifacts in sorted(ports.items()):
        for index, artifact in enumerate(artifacts):
            yield name if len(artifacts) == 1 else f"{name}[{index}]", artifact


def _parameters(execution: Execution, side: str) -> dict[str, str]:
    values = execution.properties.get(side)
    return {name: _text(value) for name, value in values.items()} if isinstance(values, dict) else {}


def _numbers(properties: Json) -> dict[str, float]:
    return {key: float(value) for key, value in properties.items() if isinstance(value, int | float)}


def _unwrapped(value: object) -> object:
    """The launcher stores a list as {"list": ...} and a dict as {"struct": ...}."""
    if isinstance(value, dict) and value.keys() in ({"list"}, {"struct"}):
        return next(iter(value.values()))
    return value


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(_whole(value), ensure_ascii=False, sort_keys=True)


def _whole(value: object) -> object:
    """Every number is stored as a float. The Kubeflow UI shows 3.0 as 3."""
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) <= _LARGEST_EXACT:
        return int(value)
    return value
