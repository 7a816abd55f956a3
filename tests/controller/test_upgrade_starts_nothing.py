"""Runs as earlier releases stored them, under today's CRD and operator.

A release that changes what is stored adds a file to stored/, and never edits one.
"""

import json
from pathlib import Path

import pytest

from pipefit.api.names import workflow_name
from pipefit.api.status import SizedRunStatus

RELEASES = sorted((Path(__file__).parent / "stored").glob("*.jsonl"))


def restore(runs, stored, workflows):
    """The API server hands out new UIDs and creation times, so what derives from them is replaced."""
    name, old_uid = stored["metadata"]["name"], stored["metadata"]["uid"]
    uid = runs.kube.create(stored | {"metadata": {"name": name}}, runs.namespace)["metadata"]["uid"]

    def adapted(found):
        text = json.dumps(found).replace(old_uid, uid)
        return json.loads(text.replace(workflow_name(name, old_uid, 1), workflow_name(name, uid, 1)))

    # An unanswered generation makes the operator look at each run afresh.
    status = adapted(stored["status"]) | {"observedGeneration": 0}
    for workflow in workflows:
        if workflow["metadata"]["ownerReferences"][0]["uid"] == old_uid:
            status["startTime"] = runs.kube.create(adapted(workflow), runs.namespace)["metadata"][
                "creationTimestamp"
            ]
    assert runs.kube.patch("SizedRun", name, runs.namespace, {"status": status}, "status")["status"] == status
    return status


def lasting(status):
    """Without what answers a generation. A pod's name holds a hash of its Workflow's, which was replaced."""
    conditions = [entry | {"observedGeneration": 0} for entry in status["conditions"]]
    steps = [step | {"podName": None} for step in status.get("steps", [])]
    return status | {"observedGeneration": 0, "conditions": conditions, "steps": steps}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_stored_runs_open_whole_and_none_starts_again(own_runs, serve, release):
    objects = [json.loads(line) for line in release.read_text().splitlines()]
    workflows = [found for found in objects if found["kind"] == "Workflow"]
    stored = {
        found["metadata"]["name"]: restore(own_runs, found, workflows)
        for found in objects
        if found["kind"] == "SizedRun"
    }
    assert {status["phase"] for status in stored.values()} >= {"Running", "Succeeded", "Failed", "Rejected"}

    serve()
    for name, status in stored.items():
        assert SizedRunStatus.model_validate(status).manifest() == status
        assert lasting(own_runs.wait(name=name)) == lasting(status)
    assert len(own_runs.kube.list("Workflow", own_runs.namespace)) == len(workflows)
