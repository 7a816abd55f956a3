"""An attempt says why it was made, which pipeline it ran and at which sizes."""

import hashlib

from tests.controller.argo_stand_in import has_node, recorded_pipeline
from tests.controller.runs import TEMPLATED, condition


def digest(text):
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def test_the_sizes_and_the_digest_are_those_submitted(runs):
    train = {"memory": "1Gi", "sharedMemory": "512Mi", "oomRetry": {"maxMemory": "64Gi"}}
    status = runs.submit(resources={"cpu": 3}, steps={"train": train})
    assert (status["cause"], status["pipelineDigest"]) == ("Created", digest(TEMPLATED))
    sizes = {step: size for size in status["sizes"] for step in size["steps"]}
    assert {step: size["resources"]["requests"]["cpu"] for step, size in sizes.items()} == {
        "prepare": "3",
        "train": "3",
    }
    assert (sizes["train"]["maxMemory"], sizes["train"]["sharedMemory"]) == ("64Gi", "512Mi")
    assert "maxMemory" not in sizes["prepare"]


def test_history_keeps_each_attempts_cause_and_digest(runs):
    runs.start("single").finish()
    runs.wait("Succeeded")
    runs.edit(pipeline={"inline": TEMPLATED})
    status = runs.wait("Submitted", attempt=2)
    assert [(one["cause"], one["pipelineDigest"]) for one in (status, *status["history"])] == [
        ("Edit", digest(TEMPLATED)),
        ("Created", digest(recorded_pipeline("single")["inline"])),
    ]


def test_a_pending_edit_is_sized_once_however_often_the_workflow_changes(own_runs, serve):
    operator = serve()
    argo = own_runs.start("success")
    argo.show(has_node("load", "Running"))
    own_runs.wait("Running", progress="0/1")
    own_runs.edit(resources={"cpu": 2})
    assert condition(own_runs.wait("Running"), "UpdatePending")["status"] == "True"

    argo.show(has_node("train", "Running"))
    own_runs.wait("Running", progress="1/2")
    assert operator.metric("pipefit_sizing_seconds_count") == 2

    own_runs.edit(resources={"cpu": 3})
    own_runs.wait("Running")
    assert operator.metric("pipefit_sizing_seconds_count") == 3
