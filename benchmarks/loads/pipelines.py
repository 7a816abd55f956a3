"""The specs of the loads' runs, and the statuses that Argo would give their Workflows.

No Argo runs. A loop's nodes are those that the real one wrote in the recording `loop`, with its item
multiplied. Above 1 MiB they are packed as in the recording `compressed`.
"""

import base64
import gzip
from functools import cache

import orjson

from pipefit.api.model import Json
from tests.controller.argo_stand_in import has_node, recorded_pipeline
from tests.recordings.argo import load

_PACKED_ABOVE = 2**20
_ITEM = "each(0:small)"
_RUNNING_AT_ONCE = 20


def two_steps() -> Json:
    return {"pipeline": recorded_pipeline("success")}


def two_steps_working(workflow_name: str) -> Json:
    status: Json = load("success", workflow_name).first(has_node("train", "Running"))["status"]
    return status


def many_templates(count: int, number: int) -> Json:
    """A chain of steps with a template each. No two numbers give the same size."""
    return {"pipeline": {"inline": _chain(count)}, "resources": {"cpu": 1, "memory": f"{1024 + number}Mi"}}


def loop(items: int) -> Json:
    workflow = orjson.loads(recorded_pipeline("loop")["inline"])
    task = workflow["spec"]["templates"][0]["dag"]["tasks"][0]
    del task["withItems"]
    task["withSequence"] = {"count": str(items)}
    return {"pipeline": {"inline": orjson.dumps(workflow).decode()}}


def loop_status(workflow_name: str, items: int, done: int) -> Json:
    """The first `done` items have succeeded, a few run and the rest wait. With all done, it has ended."""
    recording = load("loop", workflow_name)
    states = {phase: recording.first(has_node(_ITEM, phase))["status"] for phase in ("Pending", "Running")}
    states["Succeeded"] = recording.last["status"]
    samples = {phase: orjson.dumps(_node(state, _ITEM)).decode() for phase, state in states.items()}
    status: Json = states["Succeeded" if done == items else "Running"]
    group, recorded_id = _node(status, "each"), _node(status, _ITEM)["id"]
    nodes = {key: node for key, node in status.pop("nodes").items() if key not in group["children"]}
    group["children"] = []
    for item in range(items):
        phase = "Succeeded" if item < done else "Running" if item < done + _RUNNING_AT_ONCE else "Pending"
        # Scattered like Argo's hashes, which decide how well the nodes pack, but never equal.
        key = f"{workflow_name}-{(item + 1) * 2654435761 % 2**32}"
        text = samples[phase].replace(recorded_id, key).replace("0:small", f"{item}:{item}")
        nodes[key] = orjson.loads(text.replace('"small"', f'"{item}"'))
        group["children"].append(key)
    status["progress"] = f"{items + 1}/{items + 1}" if done == items else f"{done}/{items}"
    if len(data := orjson.dumps(nodes, option=orjson.OPT_SORT_KEYS)) <= _PACKED_ABOVE:
        return status | {"nodes": nodes}
    return status | {"compressedNodes": base64.b64encode(gzip.compress(data, 6)).decode()}


def _node(status: Json, name: str) -> Json:
    found: Json = next(node for node in status["nodes"].values() if node["displayName"] == name)
    return found


@cache
def _chain(count: int) -> str:
    names = [f"step-{number}" for number in range(count)]
    tasks = [
        {"name": name, "template": name, "dependencies": names[max(0, number - 1) : number]}
        for number, name in enumerate(names)
    ]
    steps = [{"name": name, "container": {"image": "python:3.12", "command": [name]}} for name in names]
    spec = {"entrypoint": "main", "templates": [{"name": "main", "dag": {"tasks": tasks}}, *steps]}
    return orjson.dumps({"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": spec}).decode()
