"""What results/ makes of a recording, and Workflows too large to record, grown from a recorded one."""

import base64
import copy
import gzip

import brotli
import zstandard

from pipefit import Run
from pipefit.results.argo.workflow import read_workflow
from tests.recordings import argo

# Argo 4.0 writes only gzip. The other two are recorded nodes, packed here.
ENCODINGS = {
    "gzip": gzip.compress,
    "zstd": zstandard.compress,
    "brotli": lambda data: brotli.compress(data, quality=1),
}


def packed(encoding, data):
    return base64.b64encode(ENCODINGS[encoding](data)).decode()


def outcome_of(scenario):
    return read_workflow(argo.load(scenario).last)


def steps_of(scenario):
    return {step["name"]: step for step in outcome_of(scenario).steps}


def run_of(scenario, **spec):
    """A run with the status that its steps and outcome would give it."""
    outcome = outcome_of(scenario)
    status = {
        "observedGeneration": 1,
        "phase": outcome.phase,
        "reason": outcome.reason,
        "steps": outcome.steps,
    }
    spec = (argo.load(scenario).run or {}) | spec
    return Run({"metadata": {"name": scenario, "generation": 1}, "spec": spec, "status": status})


def node_called(workflow, display_name):
    return next(node for node in workflow["status"]["nodes"].values() if node["displayName"] == display_name)


def wide_loop(count, failing=(), name=None):
    """The recording `loop`, with its first item's node copied `count` times in place of the two items."""
    workflow = argo.load("loop", name=name).last
    nodes, group = workflow["status"]["nodes"], node_called(workflow, "each")
    sample = node_called(workflow, "each(0:small)")
    for key in group["children"]:
        del nodes[key]
    group["children"] = [f"{workflow['metadata']['name']}-{index}" for index in range(count)]
    for index, key in enumerate(group["children"]):
        item = f"each({index}:item-{index})"
        nodes[key] = copy.deepcopy(sample) | {
            "id": key,
            "name": sample["name"].replace(sample["displayName"], item),
        }
        if index in failing:
            nodes[key] |= {"phase": "Failed", "message": "main: Error (exit code 1)"}
    workflow["status"]["phase"] = "Failed" if failing else "Succeeded"
    return workflow
