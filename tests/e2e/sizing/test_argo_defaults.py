"""What Argo adds to a Workflow or a pod by itself must not undo a size, nor a size undo that.

A controller's workflowDefaults would reach every test. So these write the same fields into one Workflow
while it is suspended, as the controller does before the first step.
"""

import json

from tests.e2e.runs import conditions, container, resources, steps
from tests.e2e.sizing.test_oom_retry import growing, needing
from tests.harness.pipelines import HOLD, dag, step, task, workflow


def submit_under(defaults, kube, namespace, runs, *templates, **spec):
    runs.submit(workflow(*templates, suspend=True), **spec)
    name = runs.wait("Running")["workflowName"]
    kube.patch("Workflow", name, namespace, {"spec": defaults | {"suspend": None}})


def test_the_runs_size_beats_a_default_patch_and_a_compiled_one_that_loses_is_reported(kube, namespace, runs):
    small = {side: {"cpu": "10m", "memory": "32Mi"} for side in ("requests", "limits")}
    defaults = {"podSpecPatch": json.dumps({"containers": [{"name": "main", "resources": small}]})}
    graph = dag("main", task("sized"), task("compiled", after=["sized"]))
    compiled = step("compiled", container={"resources": {"requests": {"memory": "48Mi"}}})
    size = {"cpu": "50m", "memory": "64Mi"}
    submit_under(defaults, kube, namespace, runs, graph, step("sized", HOLD), compiled, steps={"sized": size})
    assert resources(runs.running_pod("sized")) == {"requests": size}
    runs.until(lambda status: conditions(status)["ResourcesAsRequested"] == "True")
    runs.release("sized")
    (differs,) = (one for one in runs.wait()["conditions"] if one["reason"] == "ResourcesDiffer")
    assert "of compiled has requests.memory 32Mi instead of 48Mi" in differs["message"]


def test_oom_retry_leaves_the_default_retry_of_an_error_in_force(kube, namespace, runs):
    defaults = {"templateDefaults": {"retryStrategy": {"limit": "2", "retryPolicy": "OnError"}}}
    # A missing output is an Error to Argo, as a lost pod is.
    model = {"parameters": [{"name": "model", "valueFrom": {"path": "/tmp/model"}}]}
    script = f"test {{{{retries}}}} = 0 || {{ {needing(150)} && touch /tmp/model; }}"
    graph = dag("main", task("train"))
    submit_under(
        defaults, kube, namespace, runs, graph, step("train", script, outputs=model), resources=growing()
    )
    train = steps(runs.wait())["train"]
    assert (train["tries"], train["oomKills"], train["resources"]["limits"]) == (
        3,
        ["128Mi"],
        {"memory": "256Mi"},
    )


def test_the_runs_ttl_is_not_cut_short_by_a_default(runs):
    runs.submit(workflow(step("main")), workflowTTLSeconds=86400)
    runs.wait()
    assert min(runs.workflows()[0]["spec"]["ttlStrategy"].values()) > 86400


def test_a_sized_copy_has_the_pod_metadata_that_the_reference_had(kube, namespace, runs):
    library = workflow(step("shared"), podMetadata={"labels": {"team": "ml"}, "annotations": {"bill": "42"}})
    kube.create(library | {"kind": "WorkflowTemplate", "metadata": {"name": "lib"}}, namespace)
    graph = dag("main", {"name": "shared", "templateRef": {"name": "lib", "template": "shared"}}, task("own"))
    pipeline = workflow(graph, step("own"), podMetadata={"labels": {"team": "web"}})
    for name, spec in (("plain", {}), ("sized", {"steps": {"shared": {"cpu": "20m"}}})):
        runs.submit(pipeline, name, **spec)
    for name in ("plain", "sized"):
        runs.wait(name=name)
        pods = {task: pod["metadata"] for task, pod in runs.pods(name).items()}
        found = {task: (pod["labels"]["team"], pod["annotations"].get("bill")) for task, pod in pods.items()}
        assert found == {"shared": ("ml", "42"), "own": ("web", None)}


def test_a_pod_level_limit_makes_room_and_the_scheduled_time_is_filled(runs):
    bounded = json.dumps({"resources": {"requests": {"memory": "32Mi"}, "limits": {"memory": "96Mi"}}})
    spec = workflow(step("main", "echo {{workflow.scheduledTime}}", podSpecPatch=bounded))["spec"]
    cron = {"apiVersion": "argoproj.io/v1alpha1", "kind": "CronWorkflow", "spec": {"workflowSpec": spec}}
    runs.submit(cron, resources={"memory": "128Mi"})
    started = runs.wait()["startTime"]
    pod = runs.pods()["main"]
    assert pod["spec"]["resources"]["limits"] == {"memory": "224Mi"}
    assert runs.logs(pod)[0][:13] == started[:13]


def test_a_patch_for_wait_reaches_the_steps_that_have_one(kube, namespace, runs):
    for_wait = {"containers": [{"name": "wait", "resources": {"limits": {"memory": "96Mi"}}}]}
    manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: mark}}"
    mark = {"name": "mark", "resource": {"action": "get", "manifest": manifest}}
    graph = dag("main", task("work"), task("mark"))
    pipeline = workflow(graph, step("work"), mark, podSpecPatch=json.dumps(for_wait), schedulerName="nobody")
    runs.submit(pipeline, resources={"cpu": "20m"})
    runs.until(lambda status: len(runs.pods()) == 2)
    assert container(runs.pods()["work"], "wait")["resources"]["limits"]["memory"] == "96Mi"
    assert all(one["image"] for one in runs.pods()["mark"]["spec"]["containers"])
