"""updatePolicy: KeepProgress."""

from tests.e2e.progress.attempts import kept
from tests.e2e.progress.shapes import WORK, call, library, working
from tests.e2e.runs import conditions, resources, steps
from tests.fit.runs import condition, event
from tests.harness.pipelines import HOLD, dag, workflow

HELD = working("held", f"{HOLD}; echo held > /tmp/out")
# One template for all, so a size for one step takes a copy of it.
CHAIN = workflow(dag("main", call("a"), call("b", "a", template="held"), call("c", "b")), WORK, HELD)


def cpus(status):
    return {
        name: step.get("resources", {}).get("requests", {}).get("cpu") for name, step in steps(status).items()
    }


def real_cpus(runs):
    return {name: resources(pod).get("requests", {}).get("cpu") for name, pod in runs.pods().items()}


def test_a_new_size_reaches_only_the_steps_that_have_not_started(story, runs, kube, namespace):
    runs.submit(CHAIN, resources={"cpu": "10m"})
    runs.running_pod("b")
    story.pipefit("resize", "run", "--cpu=20m", "--step=c:cpu=30m")
    runs.release("b")
    status = story.wait()
    assert cpus(status) == real_cpus(runs) == {"a": "10m", "b": "10m", "c": "30m"}
    assert (status["attempt"], conditions(status)["ResourcesAsRequested"]) == (1, "True")
    assert story.pod_counts() == {"a": 1, "b": 1, "c": 1}
    assert any("had started before the edit" in warning for warning in status["warnings"])
    assert event(kube, namespace, "Resized")

    runs.edit(resources={"cpu": "40m"})
    assert (runs.wait()["attempt"], cpus(runs.status())) == (1, cpus(status))


def test_a_plain_reference_to_a_workflow_template_can_be_resized(story, runs, kube, namespace):
    kube.create(library(*CHAIN["spec"]["templates"]), namespace)
    runs.submit({"workflowTemplateRef": {"name": "library"}}, updatePolicy="KeepProgress")
    runs.running_pod("b")
    runs.edit(steps={"c": {"cpu": "30m"}})
    runs.wait("Running")
    runs.release("b")
    assert cpus(story.wait()) == real_cpus(runs) == {"a": None, "b": None, "c": "30m"}


def test_a_step_that_waits_for_room_gets_the_new_size(story, runs):
    pipeline = workflow(dag("main", call("a"), call("b", "a")), WORK)
    runs.submit(pipeline, steps={"b": {"cpu": 4000}}, updatePolicy="KeepProgress")
    runs.until(lambda status: status["reason"] == "Unschedulable")
    runs.edit(steps={"b": {"cpu": "20m"}})
    status = story.wait()
    assert cpus(status) == real_cpus(runs) == {"a": None, "b": "20m"}
    assert (status["attempt"], conditions(status)["ResourcesAsRequested"]) == (1, "True")


def test_a_size_that_can_never_fit_loses_nothing(story, runs, kube, namespace):
    limits = {"limits": [{"type": "Container", "max": {"cpu": "1"}, "defaultRequest": {"cpu": "5m"}}]}
    kube.create(
        {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "most"}, "spec": limits}, namespace
    )
    runs.submit(CHAIN, resources={"cpu": "10m"}, updatePolicy="KeepProgress")
    runs.running_pod("b")
    runs.edit(steps={"c": {"cpu": "2"}})
    pending = condition(runs.wait("Running"), "UpdatePending")
    assert "goes on at its old sizes" in pending["message"]
    assert "LimitRange" in pending["message"]
    runs.release("b")
    assert cpus(story.wait()) == {"a": "10m", "b": "10m", "c": "10m"}


def test_an_edit_carries_a_failed_run_on(story, runs):
    story.fail(workflow(dag("main", call("a"), call("b", "a")), WORK), "b", updatePolicy="KeepProgress")
    story.break_steps("")
    runs.edit(resources={"cpu": "20m"})
    status = story.wait()
    assert (kept(status), cpus(status)) == ({"a": 1}, {"a": None, "b": "20m"})
    assert story.pod_counts() == {"a": 1, "b": 2}
