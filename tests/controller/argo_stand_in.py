"""A stand-in for Argo's controller: it writes the statuses that the real one wrote in a recording."""

import json

from tests.recordings.argo import load


def recorded_pipeline(scenario):
    """`spec.pipeline` for the Workflow that a recording ran."""
    workflow = load(scenario).workflows[0]
    return {"inline": json.dumps(workflow | {"metadata": {"generateName": "recorded-"}})}


def has_node(name, phase, saying=""):
    def holds(workflow):
        nodes = workflow["status"]["nodes"].values()
        return any(
            (node["displayName"], node["phase"]) == (name, phase) and saying in node.get("message", "")
            for node in nodes
        )

    return holds


class ArgoStandIn:
    def __init__(self, kube, namespace, workflow_name, scenario):
        self._write = lambda patch: kube.patch("Workflow", workflow_name, namespace, patch)
        self.recording = load(scenario, name=workflow_name)

    def show(self, holds):
        """Jumps to the first recorded state of which this holds."""
        self.set_status(self.recording.first(holds)["status"])

    def finish(self, **changed):
        self.set_status(self.recording.last["status"] | changed)

    def set_status(self, status):
        self._write([{"op": "add", "path": "/status", "value": status}])
