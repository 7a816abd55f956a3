import pytest

from tests.e2e.cluster import setting
from tests.e2e.runs import steps
from tests.e2e.usage.pipelines import UNTIL_RELEASED, holding, mebibytes
from tests.e2e.usage.prometheus import GPU_MEBIBYTES, GPU_PERCENT, ask, prometheus
from tests.harness.kube import eventually
from tests.harness.pipelines import dag, task, workflow


def by_reference(runs, kube, namespace, template):
    """A plain reference stays one, so its step has no counters."""
    library = workflow(dag("main", task("work")), template)
    kube.create(library | {"kind": "WorkflowTemplate", "metadata": {"name": "shared"}}, namespace)
    runs.submit({"workflowTemplateRef": {"name": "shared"}})
    return runs.running_pod("work")


def test_a_running_step_is_sampled(runs, kube, namespace, metrics_server):
    pod = by_reference(runs, kube, namespace, holding("work", 200, UNTIL_RELEASED))
    live = runs.until(lambda status: mebibytes(steps(status)["work"]["usage"]["peakMemory"]) >= 200)
    assert live["phase"] == "Running"
    assert "templates" not in runs.workflows()[0]["spec"]
    runs.release_pod(pod)
    usage = steps(runs.wait())["work"]["usage"]
    assert (usage["memoryBasis"], usage["cpuBasis"]) == ("Sampled", "Sampled")
    assert 200 <= mebibytes(usage["peakMemory"]) <= 230


def test_samples_tell_page_cache_from_need(runs, kube, namespace, metrics_server):
    fill = "with open('/tmp/file', 'wb') as file:\n for _ in range(40): file.write(data)\n"
    # Again at the end, since a node may reclaim idle page cache meanwhile.
    runs.submit(workflow(dag("main", task("work")), holding("work", 10, f"{fill}{UNTIL_RELEASED}\n{fill}")))
    runs.until(lambda status: steps(status)["work"]["usage"])
    runs.release("work")
    usage = steps(runs.wait())["work"]["usage"]
    assert usage["memoryBasis"] == "UpperBound"
    assert mebibytes(usage["workingSet"]) < 100 < 400 < mebibytes(usage["peakMemory"])
    (learnt,) = kube.get("SizeHistory", "pipeline", namespace)["status"]["steps"]
    assert mebibytes(learnt["suggested"]["memory"]) < 200


@pytest.mark.skipif(not setting("PROMETHEUS"), reason="PIPEFIT_E2E_PROMETHEUS does not name the program")
def test_prometheus_fills_an_outage_and_adds_stand_in_gpu_series(runs, kube, namespace, operator, tmp_path):
    if not any("nvidia.com/gpu" in node["status"]["allocatable"] for node in kube.list("Node")):
        pytest.skip("no node advertises nvidia.com/gpu")
    with prometheus(kube, namespace, tmp_path) as url:
        pod = by_reference(runs, kube, namespace, holding("work", 200, UNTIL_RELEASED, {"nvidia.com/gpu": 1}))
        operator.stop()
        name = pod["metadata"]["name"]
        seen = f'container_memory_working_set_bytes{{pod="{name}",container="main"}} > 2.1e8'
        seen += " and on() DCGM_FI_DEV_FB_USED"
        eventually(lambda: ask(url, seen)["data"]["result"], 120)
        runs.release_pod(pod)
        eventually(lambda: runs.workflows()[0]["status"]["phase"] == "Succeeded", 300)
        operator.start(prometheus_url=url)
        status = runs.wait()
    usage = steps(status)["work"]["usage"]
    assert 200 <= mebibytes(usage["peakMemory"]) <= 230
    assert (usage["gpuMemory"], usage["gpuUtilization"]) == (f"{GPU_MEBIBYTES}Mi", GPU_PERCENT)
    hours = status["usage"]["gpuHours"]
    assert hours["used"] == pytest.approx(hours["requested"] * GPU_PERCENT / 100, rel=1e-4)
