"""A Workflow that Argo's controller will not run, or never sees."""

import pytest

from tests.e2e.cluster import INSTANCE_LABEL, setting
from tests.harness.pipelines import step, workflow


def test_argos_own_words_say_why_it_refused(runs):
    runs.submit(workflow(step("main", "echo {{steps.nothing.outputs.result}}")))
    status = runs.wait("Failed")
    assert status["reason"] == "WorkflowRefused"
    assert "Argo" in status["message"]
    assert "failed to resolve {{steps.nothing.outputs.result}}" in status["message"]


def test_the_instance_id_picks_the_controller_and_strict_mode_is_explained(runs, operator):
    if not (strict := setting("STRICT_INSTANCE_ID")):
        pytest.skip("PIPEFIT_E2E_STRICT_INSTANCE_ID names no controller with templateReferencing: Strict")
    operator.restart(instance_id=strict)
    runs.submit(workflow(step("main")), resources={"cpu": "10m"})
    status = runs.wait("Failed")
    assert status["reason"] == "WorkflowRefused"
    assert "Strict" in status["message"]
    assert runs.workflows()[0]["metadata"]["labels"][INSTANCE_LABEL] == strict


def test_a_workflow_that_no_controller_serves_waits_and_can_be_cancelled(runs, operator):
    operator.restart(instance_id="nobody")
    runs.submit(workflow(step("main")))
    status = runs.wait("Submitted")
    assert status["reason"] == "WaitingForArgo"
    assert "instance" in status["message"]
    runs.edit(cancel=True)
    runs.wait("Cancelled")
