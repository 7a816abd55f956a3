"""However large a Workflow, its steps fit a status, and what was cut is marked."""

import json

import pytest

from pipefit import Client, UnknownName
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.bounds import STEPS_BUDGET, TRUNCATION_MARK, bound_steps, clip, thin_loops
from tests.recordings import argo
from tests.results.readings import node_called, packed, wide_loop


def stored_size(steps):
    text = json.dumps(steps, separators=(",", ":"), ensure_ascii=False)
    return len(text.replace("<", "\\u003c").encode())


def with_outputs(values):
    workflow = argo.load("success").last
    node_called(workflow, "load")["outputs"]["parameters"] = [
        {"name": k, "value": v} for k, v in values.items()
    ]
    return read_workflow(workflow).steps


def test_a_5000_item_loop_is_written_with_its_failed_steps(kube, namespace, operator):
    client = Client(namespace, kubeconfig=kube.kubeconfig)
    spec = argo.load("loop").workflows[0]["spec"]
    run = client.submit(
        json.dumps({"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": spec}).encode()
    )
    name = kube.wait_for_phase(run.name, namespace, "Submitted")["status"]["workflowName"]
    status = wide_loop(5000, failing={17, 4999}, name=name)["status"]
    status["compressedNodes"] = packed("gzip", json.dumps(status.pop("nodes")).encode())

    kube.patch("Workflow", name, namespace, {"status": status})

    run = client.wait(run, timeout=120)
    assert (run.reason, run.progress) == ("StepFailed", "4999/5001")
    assert [step.name for step in run.steps if step.phase == "Failed"] == [
        "each(17:item-17)",
        "each(4999:item-4999)",
    ]
    assert len(run.steps) + run.status["stepsOmitted"] == 5001 and len(run.steps) > 500
    assert stored_size(run.status["steps"]) <= STEPS_BUDGET + 1
    assert run.step("report").truncated == ["after"]
    with pytest.raises(UnknownName, match="steps were left out"):
        run.step("each(4998)")


@pytest.mark.parametrize("character", ["x", "<", "é", "\x00", "😀"])
def test_a_huge_output_is_cut_and_marked(character):
    load, train = with_outputs({"report": character * 1_000_000, "rows": "42"})
    assert load["outputs"]["report"].endswith(TRUNCATION_MARK) and load["truncated"] == ["outputs.report"]
    assert load["outputs"]["rows"] == "42" and "truncated" not in train
    assert stored_size([load]) <= 32 * 1024


def test_thousands_of_outputs_are_cut_and_marked():
    load, _ = with_outputs({f"key-{number}": "x" * 5000 for number in range(3000)})
    assert "outputs" in load["truncated"] and stored_size([load]) <= 32 * 1024


def test_bounding_again_changes_nothing_and_a_smaller_budget_holds():
    steps = read_workflow(wide_loop(1000, failing={900})).steps
    assert bound_steps(steps) == (steps, 0)
    fewer, omitted = bound_steps(steps, 2000)
    assert stored_size(fewer) <= 2001 and omitted == len(steps) - len(fewer)
    assert "each(900:item-900)" in [step["name"] for step in fewer]
    assert bound_steps(steps, 0) == ([], len(steps))


def test_half_a_surrogate_pair_cannot_break_a_write():
    assert clip("a\ud800b", 100) == "a?b"


def test_a_working_loop_is_thinned_but_keeps_what_needs_attention():
    def item(number, phase, **fields):
        return {"name": f"each({number}:{'x' * 30})", "phase": phase, **fields}

    done = [item(number, "Succeeded") for number in range(2000)]
    notable = [
        {"name": "report", "phase": "Succeeded"},
        item(2000, "Failed"),
        item(2001, "Succeeded", oomKills=["1Gi"]),
        item(2002, "Running"),
        *(item(n, "Running", resources={"limits": {"nvidia.com/gpu": "1"}}) for n in range(3000, 4000)),
    ]
    thinned = thin_loops([*done, *notable])
    assert thinned[-len(notable) :] == notable
    assert 20 * 1024 < stored_size(thinned[: -len(notable)]) <= 24 * 1024
