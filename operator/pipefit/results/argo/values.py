"""A node's inputs, outputs, metrics and artifacts, under the names that the pipeline's author used.

KFP v1's compiler puts the step's name before each output's, and names an input after where it comes from. Its
annotations keep the original names.
"""

import json
import math
import re

from pipefit.api.model import Json
from pipefit.pipelines.argo.read.inputs import KUBEFLOW_ARGUMENTS
from pipefit.pipelines.argo.write.settings.capture import METRICS, NOT_WRITTEN
from pipefit.pipelines.argo.write.settings.counters import COUNTERS
from pipefit.results.argo.notes import NOTE
from pipefit.results.argo.templates import parameter_values

_PLACEHOLDER = re.compile(r"{{\s*([\w.-]+)\s*}}")
_BUCKET_SCHEMES = {"s3": "s3", "gcs": "gs", "oss": "oss"}


def input_variables(node: Json) -> dict[str, str]:
    given = parameter_values((node.get("inputs") or {}).get("parameters"))
    return {f"inputs.parameters.{name}": value for name, value in given.items() if name != NOTE}


def read_inputs(node: Json, annotations: Json, workflow_variables: dict[str, str]) -> dict[str, str]:
    inputs = parameter_values((node.get("inputs") or {}).get("parameters"))
    inputs.pop(NOTE, None)
    # Constants are compiled into the command line, so only this annotation has them as values.
    arguments = _json_object(annotations.get(KUBEFLOW_ARGUMENTS))
    if arguments and node.get("type") == "Pod":
        known = workflow_variables | input_variables(node)
        for name, text in arguments.items():
            inputs[name] = _PLACEHOLDER.sub(lambda match: known.get(match[1], match[0]), str(text))
    return inputs


def read_outputs(node: Json, prefixes: list[str], repository: Json) -> Json:
    """`outputs`, `metrics`, `nonFiniteMetrics` and `artifacts`, with one of `prefixes` cut from each name."""
    reported = node.get("outputs") or {}
    # A parameter's `default` is no result, unlike an input's.
    written = [
        item
        for item in reported.get("parameters") or ()
        if item.get("value") not in (None, NOT_WRITTEN) and item["name"] not in COUNTERS
    ]
    values = parameter_values(written)
    metrics = _read_metrics(values.get(METRICS))
    if metrics is not None:
        del values[METRICS]
    builtin = {key: str(reported[key]) for key in ("result", "exitCode") if reported.get(key) is not None}
    fields = {"outputs": builtin | _shorten(values, prefixes), **(metric_fields(metrics) if metrics else {})}
    if artifacts := reported.get("artifacts"):
        locations = {item["name"]: _location(item, repository) for item in artifacts}
        fields["artifacts"] = _shorten({name: place for name, place in locations.items() if place}, prefixes)
    return fields


def metric_fields(metrics: dict[str, float]) -> Json:
    """A diverged loss is a result too, but the API server refuses a status that holds NaN."""
    return {
        "metrics": {name: value for name, value in metrics.items() if math.isfinite(value)},
        "nonFiniteMetrics": {name: str(value) for name, value in metrics.items() if not math.isfinite(value)},
    }


def _shorten(values: dict[str, str], prefixes: list[str]) -> dict[str, str]:
    def short(name: str) -> str:
        rest = next((name.removeprefix(prefix) for prefix in prefixes if name.startswith(prefix)), name)
        return name if not rest or rest in values else rest

    return {short(name): value for name, value in values.items()} if prefixes else values


def _read_metrics(text: str | None) -> dict[str, float] | None:
    """None where the file is not in KFP's format. It then stays among the outputs, for its author to see."""
    entries = _json_object(text).get("metrics")
    if not isinstance(entries, list):
        return None
    metrics = {}
    for entry in entries:
        try:
            metrics[str(entry["name"])] = float(entry.get("numberValue", entry.get("number_value")))
        except (AttributeError, TypeError, ValueError, KeyError, OverflowError):
            continue
    return metrics if metrics or not entries else None


def _json_object(text: str | None) -> Json:
    try:
        # Not orjson: Python's own writer, which most steps use, spells out NaN.
        value = json.loads(text) if text else None
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _location(artifact: Json, repository: Json) -> str | None:
    """An artifact in the default repository has only its key. One that was not written has nothing."""
    kind = next((kind for kind in (*_BUCKET_SCHEMES, "azure", "hdfs", "plugin") if artifact.get(kind)), None)
    if kind is None:
        url = (artifact.get("http") or artifact.get("artifactory") or {}).get("url")
        # A password or a signature in a URL is not for everyone who may read the run.
        return re.sub(r"(?<=//)[^/]*@|\?.*", "", url) if url else None
    place = (repository.get(kind) or {}) | artifact[kind]
    if kind == "azure":
        return f"{place.get('endpoint', '').rstrip('/')}/{place.get('container', '')}/{place.get('blob', '')}"
    if kind == "hdfs":
        return f"hdfs://{(place.get('addresses') or [''])[0]}{place.get('path', '')}"
    if kind == "plugin":
        return f"{place.get('name', 'plugin')}:{place.get('key', '')}"
    return f"{_BUCKET_SCHEMES[kind]}://{place.get('bucket', '')}/{place.get('key', '')}"
