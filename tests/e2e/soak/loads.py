"""What goes on during a soak. Each story is one run, and yields whenever it has to wait."""

import json
import time

from pipefit.api.names import ATTEMPT_LABEL
from tests.harness.pipelines import HOLD, arguments, dag, step, task, workflow
from tests.starting.objects import schedule, sweep

_OUT = {"parameters": [{"name": "out", "valueFrom": {"path": "/tmp/out"}}]}
_WORK = "dd if=/dev/zero of=/dev/null bs={{workflow.parameters.mebibytes}}M count=1"
_WORK += " && exit {{workflow.parameters.code}}"
# Argo makes a pod again, and tells nobody, if it goes missing in its first ten seconds.
_BEFORE_EVICTION = 12


def pipeline(last=_WORK):
    """The first step's output names its pod, so a result that is lost or mixed up shows."""
    return workflow(
        dag("main", task("first"), task("last", after=["first"])),
        step("first", "echo {{pod.name}} > /tmp/out", outputs=_OUT),
        step("last", last, {"resources": {"limits": {"memory": "64Mi"}}}),
        arguments=arguments(code="0", mebibytes="10", tag=""),
    )


def starters():
    run = {"pipeline": {"inline": json.dumps(pipeline())}, "resources": {"memory": "auto"}}
    minutely = {"schedule": "* * * * *", "scheduledTimeParameter": "tag", "successfulRunsHistoryLimit": 5}
    return [
        schedule("allow", run, **minutely),
        schedule("forbid", run, concurrencyPolicy="Forbid", **minutely),
        sweep(
            "grid",
            run | {"workflowTTLSeconds": 120},
            matrix={"parameters": {"tag": list(range(1000))}},
            parallelism=1,
        ),
    ]


def retried(kube, namespace, runs, name):
    """Each edit goes by the Workflow, so the operator may be behind."""
    runs.submit(pipeline(), name, parameters={"code": 2})
    for attempt in (1, 2):
        while not any(
            (one["metadata"]["labels"][ATTEMPT_LABEL], one.get("status", {}).get("phase"))
            == (str(attempt), "Failed")
            for one in runs.workflows(name)
        ):
            yield
        runs.edit(name, retryToken=str(attempt), parameters={"code": 2 - attempt})


def evicted(kube, namespace, runs, name):
    def running(other_than=None):
        for pod in runs.every_pod(name):
            is_last = "-last-" in pod["metadata"]["name"] and pod["metadata"]["uid"] != other_than
            states = pod["status"].get("containerStatuses", ())
            if is_last and any(one["name"] == "main" and "running" in one["state"] for one in states):
                return pod
        return None

    runs.submit(pipeline(HOLD), name, steps={"last": {"preemptionRetries": 1}})
    while not (pod := running()):
        yield
    since = time.monotonic()
    while time.monotonic() < since + _BEFORE_EVICTION:
        yield
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
    kube.request("POST", kube.path("Pod", pod["metadata"]["name"], namespace, "eviction"), eviction)
    while not (second := running(pod["metadata"]["uid"])):
        yield
    runs.release_pod(second)


def outgrown(kube, namespace, runs, name):
    """It has a history of its own, so it starts at the compiled 64Mi and is killed once."""
    runs.submit(pipeline(), name, parameters={"mebibytes": 80}, resources={"memory": "auto"}, usageKey=name)
    yield


# With the attempts of each, and the pods of its last step.
STORIES = {retried: (3, 3), evicted: (1, 2), outgrown: (1, 2)}
