"""The 10 KB pipeline that every run carries inline, and the runs themselves."""

import json

import yaml

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION

_STEPS = 8
_SOURCE = "".join(
    f"rows = transform_{line}(rows, seed)  # one line of the step's own code\n" for line in range(11)
)


def _template(number: int) -> Json:
    return {
        "name": f"step-{number}",
        "inputs": {"parameters": [{"name": "seed"}]},
        "container": {
            "image": "python:3.12",
            "command": ["python", "-c", _SOURCE],
            "args": ["{{inputs.parameters.seed}}"],
            "resources": {"requests": {"cpu": "1", "memory": "1Gi"}},
        },
    }


def _task(number: int) -> Json:
    return {
        "name": f"step-{number}",
        "template": f"step-{number}",
        "dependencies": [f"step-{number - 1}"] if number else [],
        "arguments": {"parameters": [{"name": "seed", "value": "{{workflow.parameters.seed}}"}]},
    }


WORKFLOW: Json = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "Workflow",
    "metadata": {"generateName": "bench-"},
    "spec": {
        "entrypoint": "main",
        "arguments": {"parameters": [{"name": "seed", "value": "0"}]},
        "templates": [
            {"name": "main", "dag": {"tasks": [_task(number) for number in range(_STEPS)]}},
            *map(_template, range(_STEPS)),
        ],
    },
}
TEXT = yaml.safe_dump(json.loads(json.dumps(WORKFLOW)))


def run_manifest(number: int, sweep: bool, labels: Json) -> Json:
    """The runs of a sweep differ in a parameter. Otherwise each has a size of its own too."""
    return {
        "apiVersion": API_VERSION,
        "kind": "SizedRun",
        "metadata": {"name": f"run-{number}", "labels": labels},
        "spec": {
            "pipeline": {"inline": TEXT},
            "parameters": {"seed": number},
            "resources": {"cpu": 2, "memory": "4Gi" if sweep else f"{1024 + number}Mi"},
            "steps": {"step-5": {"cpu": 16, "memory": "32G", "gpu": 1}},
        },
    }
