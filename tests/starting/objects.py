"""Manifests of the kinds that start runs."""

import json

from pipefit.api.names import API_VERSION
from tests.harness.pipelines import arguments, dag, step, task, workflow

PIPELINE = workflow(
    dag("main", task("load"), task("train", after=["load"])),
    step("load"),
    step("train"),
    arguments=arguments(rate="0.1", day="today"),
)
INLINE = {"inline": json.dumps(PIPELINE)}


def manifest(kind, name, **spec):
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def template(name="sized", **spec):
    return manifest("SizedTemplate", name, **{"pipeline": INLINE} | spec)


def schedule(name="nightly", run=None, **spec):
    spec = {"schedule": "30 2 * * *", "template": {"spec": {"pipeline": INLINE} | (run or {})}} | spec
    return manifest("SizedRunSchedule", name, **spec)


def sweep(name="grid", run=None, **spec):
    spec = {"matrix": {"parameters": {"rate": [1, 2, 3]}}} | spec
    return manifest("SizedRunSweep", name, template={"spec": {"pipeline": INLINE} | (run or {})}, **spec)


def answered(kube, namespace, made, until=lambda status: True, timeout=30, **fields):
    """The status, once it answers the latest spec and has these fields."""

    def reached(found):
        status = found["status"]
        is_current = status["observedGeneration"] == found["metadata"]["generation"]
        return is_current and fields.items() <= status.items() and until(status)

    return kube.wait_for(made["kind"], made["metadata"]["name"], namespace, reached, timeout)["status"]
