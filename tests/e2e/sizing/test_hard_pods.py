"""The pods that Argo makes where patches, defaults and run-time values stand in a size's way.

They are only created, for a scheduler that does not exist, so that many can be checked quickly.
"""

import re

import pytest

from tests.e2e.cluster import setting
from tests.harness.kube import eventually
from tests.sizing.argo_stand_in import pods_of
from tests.sizing.expressions import EXPRESSIONS, VARIABLES
from tests.sizing.hard_pods import CASES, facts
from tests.sizing.workflows import container, sized, workflow


def create(kube, namespace, document):
    if instance := setting("INSTANCE_ID"):
        document["metadata"]["labels"] = {"workflows.argoproj.io/controller-instanceid": instance}
    document["spec"]["schedulerName"] = "nobody"
    return kube.create(document, namespace)["metadata"]["name"]


def created_pods(kube, namespace, name, count):
    def look():
        pods = kube.list("Pod", namespace, f"workflows.argoproj.io/workflow={name}")
        return pods if len(pods) >= count else None

    return eventually(look, 90, lambda: kube.get("Workflow", name, namespace).get("status"))


def step_name(pod, workflow_name, expected):
    node = pod["metadata"]["annotations"]["workflows.argoproj.io/node-name"].removeprefix(workflow_name)
    node = node.replace("(0)", "")  # The first try, under a default retryStrategy.
    return re.sub(r"\((\d+):.*\)", r"(\1)", node).lstrip(".").replace(".", "/") or next(iter(expected))


def as_admitted(found):
    """A Pod without a request for something takes its limit."""
    return {key.replace("limits.", "requests."): value for key, value in found.items()} | found


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_argo_makes_the_pods_that_the_stand_in_predicts(kube, worker_namespace, case):
    for template in case.cluster:
        kube.apply(template, worker_namespace)
    document = sized(case.pipeline, case.cluster, **case.run)
    predicted = {name: as_admitted(facts(pod)) for name, pod in pods_of(document, case.cluster).items()}
    name = create(kube, worker_namespace, document)
    try:
        pods = created_pods(kube, worker_namespace, name, len(case.pods))
    finally:
        kube.delete("Workflow", name, worker_namespace)
    made = {step_name(pod, name, case.pods): facts(pod["spec"]) for pod in pods}
    assert made == predicted == {step: as_admitted(found) for step, found in case.pods.items()}


def test_argo_gives_expressions_the_values_that_pipefit_does(kube, worker_namespace):
    inputs = [{"name": name.rpartition(".")[2], "value": value} for name, value in VARIABLES.items()]
    arguments = ["{{=" + expression + "}}" for expression in EXPRESSIONS]
    template = {"name": "main", "inputs": {"parameters": inputs}, "container": container(args=arguments)}
    name = create(kube, worker_namespace, sized(workflow(template)))
    try:
        (pod,) = created_pods(kube, worker_namespace, name, 1)
    finally:
        kube.delete("Workflow", name, worker_namespace)
    (main,) = [each for each in pod["spec"]["containers"] if each["name"] == "main"]
    assert dict(zip(EXPRESSIONS, main["args"], strict=True)) == EXPRESSIONS
