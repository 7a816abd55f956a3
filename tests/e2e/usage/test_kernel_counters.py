import json
import time

import pytest

from pipefit.api.quantity import parse_quantity
from tests.e2e.runs import steps
from tests.e2e.usage.pipelines import UNTIL_RELEASED, holding, mebibytes
from tests.harness.kube import eventually
from tests.harness.pipelines import dag, inputs, step, task, workflow


def test_a_peak_of_one_second_is_reported_within_30_mebibytes(runs, record_property):
    sizes = (50, 200, 600)
    templates = [holding(f"hold-{size}", size) for size in sizes]
    runs.submit(workflow(dag("main", *(task(one["name"]) for one in templates)), *templates))
    found = steps(runs.wait())
    for size in sizes:
        usage = found[f"hold-{size}"]["usage"]
        record_property(f"peak of {size}Mi", usage["peakMemory"])
        assert size <= mebibytes(usage["peakMemory"]) <= size + 30
        assert usage["memoryBasis"] == "Exact"
        assert found[f"hold-{size}"]["outputs"] == {"exitCode": "0"}


def test_a_failed_step_a_busy_one_and_one_that_fills_the_page_cache(runs):
    busy = holding("busy", 1, "while time.process_time() < 3: pass")
    writes = holding(
        "writes", 1, "with open('/tmp/file', 'wb') as file:\n for _ in range(300): file.write(data)"
    )
    fails = holding("fails", 100, "sys.exit(3)")
    tasks = (task("busy"), task("writes"), task("fails", after=["busy", "writes"]))
    runs.submit(workflow(dag("main", *tasks), busy, writes, fails))
    usage = {name: found["usage"] for name, found in steps(runs.wait("Failed")).items()}
    assert 100 <= mebibytes(usage["fails"]["peakMemory"]) <= 130
    assert (usage["fails"]["memoryBasis"], usage["writes"]["memoryBasis"]) == ("Exact", "UpperBound")
    assert float(parse_quantity(usage["busy"]["cpu"]) * usage["busy"]["seconds"]) == pytest.approx(
        3.2, abs=0.4
    )


def test_a_step_that_ran_while_the_operator_was_down(runs, operator, kube, namespace):
    runs.submit(
        workflow(
            dag("main", task("gate"), task("work", after=["gate"])),
            holding("gate", 1, UNTIL_RELEASED),
            holding("work", 200),
        )
    )
    pod = runs.running_pod("gate")
    operator.stop()
    runs.release_pod(pod)
    eventually(lambda: runs.workflows()[0]["status"]["phase"] == "Succeeded", 300)
    operator.start()
    assert 200 <= mebibytes(steps(runs.wait())["work"]["usage"]["peakMemory"]) <= 230
    history = kube.get("SizeHistory", "pipeline", namespace)["status"]
    assert [len(one["measurements"]) for one in history["steps"]] == [1, 1]


def test_a_loops_gathered_outputs_have_no_extra_key(runs):
    outputs = {"parameters": [{"name": "n", "valueFrom": {"path": "/tmp/n"}}]}
    each = step("each", "echo -n 1 > /tmp/n", outputs=outputs)
    gather = step("gather", "true", inputs=inputs("all"))
    loop, after = (
        task("each") | {"withItems": [1, 2]},
        task("gather", after=["each"], all="{{tasks.each.outputs.parameters}}"),
    )
    runs.submit(workflow(dag("main", loop, after), each, gather))
    gathered = steps(runs.wait())["gather"]
    assert [list(item) for item in json.loads(gathered["inputs"]["all"])] == [["n"], ["n"]]
    assert gathered["usage"]["memoryBasis"] == "Exact"


def test_a_memoized_step_keeps_its_cache_hit_and_counts_once(runs):
    memoize = {"key": "same", "maxAge": "1h", "cache": {"configMap": {"name": "cache"}}}
    pipeline = workflow(dag("main", task("work")), step("work", memoize=memoize))
    runs.submit(pipeline, "unmeasured", measure=False)
    assert "usage" not in runs.wait(name="unmeasured")
    runs.submit(pipeline)
    status = runs.wait()
    assert steps(status)["work"]["cached"]
    assert "usage" not in status


def test_time_spent_waiting_is_not_counted(runs, kube, namespace):
    waiting = holding(
        "work", 10, "time.sleep(4)", {"memory": "1Gi"}, podSpecPatch='{"schedulingGates": [{"name": "test"}]}'
    )
    runs.submit(workflow(dag("main", task("work")), waiting))
    pod = eventually(lambda: runs.pods().get("work"), 120)
    time.sleep(15)
    kube.patch("Pod", pod["metadata"]["name"], namespace, {"spec": {"schedulingGates": None}})
    assert 4 <= steps(runs.wait())["work"]["usage"]["seconds"] <= 10
