"""The scheduler counts a step's GPUs against a node's. No step uses one, so an advertised count will do."""

from tests.e2e.cluster import GPU
from tests.e2e.runs import resources
from tests.harness.pipelines import HOLD, IMAGES, step, workflow
from tests.harness.programs import ROOT


def test_a_run_wide_gpu_goes_to_the_step_that_asks_for_one(runs, gpus):
    text = (
        (ROOT / "tests/inputs/argo-templated.yaml").read_text().replace("localhost/busybox:1", IMAGES.shell)
    )
    runs.submit(text, resources={"cpu": "20m", "memory": "32Mi", "gpu": 1})
    assert runs.wait("Succeeded")["largestStep"] == {"cpu": "20m", "memory": "32Mi", "gpu": "1"}
    size, pods = {"cpu": "20m", "memory": "32Mi"}, runs.pods()
    assert resources(pods["prepare"]) == {"requests": size}
    assert resources(pods["train"]) == {"requests": size | {GPU: "1"}, "limits": {GPU: "1"}}


def test_a_step_waits_while_another_run_holds_the_gpus(runs, gpus):
    node, count = gpus
    on_node = {"nodeSelector": {"kubernetes.io/hostname": node}}
    runs.submit(workflow(step("main", HOLD)), "holder", resources={"gpu": count, **on_node})
    runs.running_pod("main", "holder")

    runs.submit(workflow(step("main")), resources={"gpu": 1, **on_node})
    waiting = runs.until(lambda status: status["reason"] == "Unschedulable")
    assert f"Insufficient {GPU}" in waiting["message"]

    runs.release("main", "holder")
    runs.wait("Succeeded")
    assert runs.pods()["main"]["spec"]["nodeName"] == node
