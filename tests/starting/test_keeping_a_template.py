"""The real operator on a real API server. Recordings stand in for Argo."""

import json

import pytest

from pipefit.api.status.run import SubmittedSize
from pipefit.lifecycle.starting.templates import is_minor_change
from tests.controller.argo_stand_in import recorded_pipeline
from tests.controller.runs import conditions, resources_of
from tests.harness.kube import eventually
from tests.recordings.argo import load
from tests.starting.objects import PIPELINE, manifest, template


@pytest.fixture
def sized(kube, namespace):
    def read(until=lambda found: True):
        return kube.wait_for("WorkflowTemplate", "sized", namespace, until)

    return read


def test_it_follows_its_source_and_its_profile_and_a_wrong_edit_changes_nothing(
    apply, kube, namespace, sized
):
    made = apply(
        template(pipeline={"workflowTemplateRef": {"name": "source"}}, resources={"profile": namespace})
    )
    assert conditions(made.wait(reason="ProfileNotFound")) == {"Reconciling": "True", "Ready": "False"}
    kube.create(manifest("SizeProfile", namespace, cpu=2))
    made.wait(reason="PipelineNotFound")
    kube.create(PIPELINE | {"kind": "WorkflowTemplate", "metadata": {"name": "source"}}, namespace)
    assert conditions(made.wait(reason="Sized")) == {"Ready": "True"}
    assert sized()["metadata"]["ownerReferences"][0]["kind"] == "SizedTemplate"

    kube.patch("SizeProfile", namespace, None, {"spec": {"cpu": 3}})
    sized(lambda found: resources_of(found, "train")["requests"]["cpu"] == "3")
    kube.patch("WorkflowTemplate", "source", namespace, {"spec": {"parallelism": 2}})
    sized(lambda found: found["spec"]["parallelism"] == 2)
    kube.patch("WorkflowTemplate", "sized", namespace, {"spec": {"parallelism": 9}})
    good = sized(lambda found: found["spec"]["parallelism"] == 2)

    made.edit(steps={"trian": {"cpu": 1}})
    status = made.wait(reason="UnknownStep")
    assert conditions(status) == {"Stalled": "True", "Ready": "False"} and "stays as of" in status["message"]
    made.edit(steps=None)
    made.wait(reason="Sized")
    assert sized()["metadata"]["resourceVersion"] == good["metadata"]["resourceVersion"]
    kube.delete("SizeProfile", namespace)


def test_it_never_overwrites_a_template_that_is_not_its_own(apply, kube, namespace, sized):
    theirs = kube.create(PIPELINE | {"kind": "WorkflowTemplate", "metadata": {"name": "sized"}}, namespace)
    made = apply(template(resources={"cpu": 2}))
    assert "is not its own" in made.wait(reason="NameTaken")["message"]
    assert sized() == theirs
    kube.delete("WorkflowTemplate", "sized", namespace)
    made.wait(reason="Sized")


def test_its_workflows_are_measured_once_and_auto_follows(apply, kube, namespace, sized, pipefit):
    spec = {"resources": {"memory": "auto"}, "usageKey": "shared", "updatePolicy": "WhenIdle"}
    made = apply(template(pipeline=recorded_pipeline("measured"), **spec))
    made.wait(reason="Sized")
    labels = sized()["spec"]["workflowMetadata"]["labels"]

    def submit(name, state):
        return kube.create(state | {"metadata": {"name": name, "labels": labels}}, namespace)

    submit("slow", load("measured", name="slow").first(lambda state: state["status"]["phase"] == "Running"))
    submit("first", load("measured", name="first").last)
    made.wait(measured=1, reason="WaitingForIdle")
    assert sized()["metadata"]["generation"] == 1
    kube.delete("Workflow", "slow", namespace)
    status = made.wait(reason="Sized")
    assert sized()["metadata"]["generation"] == 2 and any(size["auto"]["memory"] for size in status["sizes"])

    # As after a crash, or after `argo retry`.
    for _ in range(2):
        kube.wait_for(
            "Workflow", "first", namespace, lambda one: len(one["metadata"]["labels"]) < len(labels)
        )
        kube.patch("Workflow", "first", namespace, {"metadata": {"labels": labels}})
    assert (made.wait()["measured"], kube.get("SizeHistory", "shared", namespace)["status"]["attempts"]) == (
        1,
        1,
    )

    for chosen in ((), ("sized",)):
        usage = json.loads(pipefit("usage", *chosen, "-o", "json").out)
        assert usage["total"]["attempts"] == 1 and {row["key"] for row in usage["rows"]} == {"shared"}
    assert "kind: SizedTemplate" in pipefit("suggest", "sized", "-o", "patch").out
    assert ["first", "Failed"] in [row[:2] for row in pipefit("get", "szt/sized").rows]

    kube.delete("SizeHistory", "shared", namespace)
    made.wait(lambda status: not any(size["auto"]["memory"] for size in status["sizes"]))
    eventually(lambda: len(made.events("Updated")) == 2)


@pytest.mark.parametrize(
    ("after", "is_minor"),
    [
        ({"memory": "1000Mi", "cpu": "140m"}, True),
        ({"memory": "920Mi", "cpu": "100m"}, True),
        ({"memory": "880Mi", "cpu": "100m"}, False),
        ({"memory": "1030Mi", "cpu": "100m"}, False),
        ({"memory": "1000Mi", "cpu": "160m"}, False),
        ({"memory": "1001Mi"}, False),
    ],
)
def test_only_a_change_that_matters_is_worth_an_update(after, is_minor):
    def sizes(requests):
        return [SubmittedSize(steps=["train"], resources={"requests": requests})]

    assert is_minor_change(sizes({"memory": "1000Mi", "cpu": "100m"}), sizes(after)) is is_minor
