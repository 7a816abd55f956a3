"""SIGKILL at random moments, while runs are retried, resized and fall back.

The scheduler's Events are the witness: each pod that got a node has one, even if the pod is gone.
"""

import itertools
import math
import os
import random
import select
import subprocess
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from pipefit.api.names import ATTEMPT_LABEL
from tests.e2e.cluster import setting
from tests.e2e.runs import PATIENCE, steps
from tests.faults.trial import LONG
from tests.harness.kube import eventually
from tests.harness.pipelines import arguments, dag, step, task, workflow
from tests.harness.programs import PINNED

KILLS = 200 if LONG else 8
AT_ONCE, ROUNDS = 6 if LONG else 3, 3
PIPELINE = workflow(
    dag("main", task("first"), task("last", after=["first"])),
    step(
        "first",
        "echo {{pod.name}} > /tmp/out",
        outputs={"parameters": [{"name": "out", "valueFrom": {"path": "/tmp/out"}}]},
    ),
    step("last", "exit {{workflow.parameters.code}}"),
    arguments=arguments(code="0"),
)


# Each of these yields until its next edit is due. That goes by the Workflow, so the operator may be behind.
def retried(runs, name):
    runs.submit(PIPELINE, name, parameters={"code": ROUNDS})
    for attempt in range(1, ROUNDS + 1):
        while not any(_has_failed(one, attempt) for one in runs.workflows(name)):
            yield
        runs.edit(name, retryToken=str(attempt), parameters={"code": ROUNDS - attempt}, steps=_size(attempt))


def resized(runs, name):
    runs.submit(PIPELINE, name, steps=_size(4000_000), updatePolicy="KeepProgress")
    for millicores in (4001_000, 4002_000, ROUNDS):
        while not any("Unschedulable" in str(one.get("status")) for one in runs.workflows(name)):
            yield
        runs.edit(name, steps=_size(millicores))
        yield


def falling_back(runs, name):
    sizes = [{"cpu": 4001}, {"cpu": 4002}, {"cpu": f"{ROUNDS}m"}]
    runs.submit(PIPELINE, name, steps={"last": {"cpu": 4000, "fallback": sizes, "fallbackAfterSeconds": 1}})
    yield


def _size(millicores):
    return {"last": {"cpu": f"{millicores}m"}}


def _has_failed(found, attempt):
    phase = found.get("status", {}).get("phase")
    return (found["metadata"]["labels"][ATTEMPT_LABEL], phase) == (str(attempt), "Failed")


@contextmanager
def changes(kube, namespace):
    """A function that waits for so many changes of runs, Workflows and pods, or else for so many seconds."""
    with ExitStack() as stack:
        streams = []
        for kind in ("sizedruns", "workflows", "pods"):
            where = (f"--kubeconfig={kube.kubeconfig}", f"--namespace={namespace}")
            command = [PINNED["kubectl"], "get", kind, "--watch-only", "--output=name", *where]
            watch = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(watch.kill)
            streams.append(watch.stdout)

        def wait(count, seconds):
            while count > 0 and (ready := select.select(streams, [], [], seconds)[0]):
                count -= max(1, os.read(ready[0].fileno(), 2**16).count(b"\n"))

        yield wait


@pytest.mark.timeout(900 + 20 * KILLS)
@pytest.mark.skipif(bool(setting("OPERATOR_IMAGE")), reason="the operator is a pod, not a process to signal")
def test_no_attempt_starts_twice_and_no_result_is_lost(runs, kube, namespace, operator):
    chance, kinds = random.Random(14), itertools.cycle((retried, resized, falling_back))
    started, working = {}, {}

    def advance(wanted):
        for name, script in list(working.items()):
            if next(script, "done") and runs.status(name).get("phase") == "Succeeded":
                del working[name]
        while len(working) < wanted:
            name, kind = f"run-{len(started)}", next(kinds)
            started[name], working[name] = kind, kind(runs, name)
            next(working[name])
        return not working

    with changes(kube, namespace) as wait:
        for _ in range(KILLS):
            # Mostly just after one of the writes with which it catches up.
            wait(chance.randint(0, 12), chance.uniform(0, 2))
            operator.kill()
            advance(AT_ONCE)
            operator.start()
            wait(math.inf, 0)
    eventually(lambda: advance(0), PATIENCE, lambda: {name: runs.status(name) for name in working})

    scheduled = Counter(
        one["involvedObject"]["name"] for one in kube.list("Event", namespace, fields="reason=Scheduled")
    )
    attempts = 0
    for name, kind in started.items():
        status, failures = runs.wait(name=name), ROUNDS if kind is retried else 0
        first, last = steps(status)["first"], steps(status)["last"]
        ran = {pod: count for pod, count in scheduled.items() if pod.startswith(status["workflowName"])}
        assert ran == {first["podName"]: 1, last["podName"]: failures + 1}
        assert (status["attempt"], len(runs.workflows(name))) == (failures + 1, 1)
        assert first["outputs"]["out"] == first["podName"]
        assert [
            one["message"].count(f"(exit code {n})") for n, one in enumerate(status.get("history", ()), 1)
        ] == [1] * failures
        real = kube.get("Pod", last["podName"], namespace)["spec"]["containers"][-1]["resources"]
        assert last["resources"] == real == {"requests": {"cpu": f"{ROUNDS}m"}}
        attempts += status["attempt"]
    print(f"{KILLS} kills, {len(started)} runs, {attempts} attempts")
