"""What a retry does with an edit, and when it cannot be done."""

import json
import re
import shlex

import pytest

from tests.e2e.progress.attempts import kept, results
from tests.e2e.progress.shapes import WORK, call, library, referring, with_artifact, working
from tests.e2e.runs import PATIENCE, conditions, resources, steps
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, arguments, dag, workflow
from tests.harness.programs import PINNED

HUNGRY = working("hungry", "dd if=/dev/zero of=/dev/null bs=80M count=1 && echo fed > /tmp/out")
HELD = working("held", f"{HOLD}; echo held > /tmp/out")


def chain(*more, **spec):
    return workflow(dag("main", call("a"), call("b", "a"), call("c", "b")), WORK, *more, **spec)


def argo(kube, namespace, *arguments):
    PINNED.run("argo", *arguments, f"--kubeconfig={kube.kubeconfig}", f"--namespace={namespace}")


def test_the_command_that_a_kill_advises_carries_the_run_on(story, runs):
    pipeline = workflow(dag("main", call("a"), call("train", "a", template="hungry")), WORK, HUNGRY)
    failed = story.fail(pipeline, "", resources={"memory": "64Mi", "limits": {"memory": "64Mi"}})
    advised = shlex.split(re.search(r"`pipefit (retry [^`]+)`", failed["message"])[1])

    assert re.search(r"\ba\b.*\n.*\btrain\b", story.pipefit(*advised, "--dry-run"))
    assert runs.status()["attempt"] == 1
    story.pipefit(*advised)
    status = story.wait()
    assert (story.pod_counts(), kept(status)) == ({"a": 1, "train": 2}, {"a": 1})
    assert resources(runs.pods()["train"])["limits"] == {"memory": "128Mi"}
    shown = {name: step["resources"]["limits"]["memory"] for name, step in steps(status).items()}
    assert shown == {"a": "64Mi", "train": "128Mi"}
    assert steps(status)["a"]["usage"] == steps(failed)["a"]["usage"]
    assert conditions(status)["ResourcesAsRequested"] == "True"
    assert "OOMKilled" in story.pipefit("get", "run", "--attempt=1")


def test_a_size_for_one_call_of_a_shared_or_referenced_template_keeps_the_others(
    story, runs, kube, namespace
):
    kube.create(library(WORK), namespace)
    story.fail(workflow(dag("main", referring(call("a")), referring(call("b", "a")))), "b")
    story.retry(steps={"b": {"cpu": "30m", "oomRetry": {"maxMemory": "1Gi"}, "memory": "64Mi"}})
    status = story.wait()
    assert story.pod_counts() == {"a": 1, "b": 2}
    assert resources(runs.pods()["b(0)"])["requests"] == {"cpu": "30m", "memory": "64Mi"}
    assert steps(status)["a"]["podName"] == runs.pods()["a"]["metadata"]["name"]
    assert steps(status)["b"]["outputs"]["out"] == "b(a())"


def test_a_new_parameter_runs_the_steps_that_read_it_and_those_after(story):
    tuned = call("b", "a") | {"arguments": arguments(name="b", given="{{workflow.parameters.rate}}")}
    pipeline = workflow(dag("main", call("a"), tuned, call("c", "b")), WORK, arguments=arguments(rate="1"))
    story.fail(pipeline, "c")
    story.retry(parameters={"rate": "2"})
    assert steps(story.wait())["c"]["outputs"]["out"] == "c(b(2))"
    assert story.pod_counts() == {"a": 1, "b": 2, "c": 2}


def test_a_mended_pipeline_runs_its_changed_and_its_new_steps(story):
    story.fail(chain(), "c")
    mended = dag("main", call("a"), call("b", "a", template="mended"), call("c", "b"), call("d", "a"))
    story.retry(
        pipeline={"inline": json.dumps(workflow(mended, WORK, working("mended", "echo B > /tmp/out")))}
    )
    status = story.wait()
    assert (steps(status)["c"]["outputs"]["out"], kept(status)) == ("c(B)", {"a": 1})
    assert story.pod_counts() == {"a": 1, "b": 2, "c": 2, "d": 1}


def test_retry_from_runs_a_finished_step_again_even_after_a_success(story, runs):
    runs.submit(chain())
    story.wait()
    story.pipefit("retry", "run", "--from=b")
    assert kept(story.wait()) == {"a": 1}
    assert story.pod_counts() == {"a": 1, "b": 2, "c": 2}


def test_a_cancelled_run_carries_on(story, runs):
    runs.submit(workflow(dag("main", call("a"), call("b", "a", template="held")), WORK, HELD))
    first = runs.running_pod("b")["metadata"]["uid"]
    runs.edit(cancel=True)
    assert "preemptions" not in steps(story.wait("Cancelled"))["b"]
    story.pipefit("retry", "run")
    eventually(lambda: runs.pods().get("b", {}).get("metadata", {}).get("uid") not in (None, first), PATIENCE)
    # Argo follows its SIGTERM with a SIGKILL after 30 s, which must not reach the new pod.
    runs.release("b")
    story.wait()
    assert story.pod_counts() == {"a": 1, "b": 2}


def test_what_a_kept_step_wrote_to_the_workflows_volume_is_still_there(story, kube, namespace):
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"{namespace}-scratch"}}
    access = {"accessModes": ["ReadWriteOnce"], "storageClassName": namespace}
    place = {"hostPath": {"path": f"/tmp/{namespace}-scratch"}, "capacity": {"storage": "1Mi"}}
    claim = {
        "metadata": {"name": "scratch"},
        "spec": access | {"resources": {"requests": {"storage": "1Mi"}}},
    }
    mount = {"volumeMounts": [{"name": "scratch", "mountPath": "/data"}]}
    pipeline = workflow(
        dag("main", call("a", template="write"), call("b", "a", template="read")),
        working("write", "echo saved | tee /data/file > /tmp/out", container=mount),
        working("read", "cat /data/file > /tmp/out", container=mount),
        volumeClaimTemplates=[claim],
    )
    kube.create(volume | {"spec": access | place})
    try:
        story.fail(pipeline, "b")
        story.retry()
        assert steps(story.wait())["b"]["outputs"]["out"] == "saved"
        assert story.pod_counts() == {"a": 1, "b": 2}
    finally:
        kube.delete("PersistentVolume", volume["metadata"]["name"])


@pytest.mark.parametrize("loss", ["has been deleted", "artifactGC has collected"])
def test_without_its_workflow_or_its_artifacts_a_run_cannot_be_retried(loss, story, runs, kube, namespace):
    spec = {"artifactGC": collecting(kube, namespace)} if "artifactGC" in loss else {}
    failed = story.fail(with_artifact(**spec), "load")
    if "artifactGC" in loss:
        eventually(lambda: '"deleted": true' in json.dumps(runs.workflows()), PATIENCE)
    else:
        kube.delete("Workflow", failed["workflowName"], namespace)
        kube.wait_gone("Workflow", failed["workflowName"], namespace, PATIENCE)
    assert loss in story.pipefit("retry", "run", check=False)
    assert runs.status()["attempt"] == 1

    story.retry()
    status = runs.wait("Rejected")
    assert (status["reason"], loss in status["message"]) == ("CannotRetry", True)
    assert "rerunToken" in status["message"]
    assert results(status["previousResults"]) == results(failed)
    assert all(one["status"]["phase"] == "Failed" for one in runs.workflows())

    runs.edit(retryToken=None)
    assert results(runs.wait("Failed")) == results(failed)


def collecting(kube, namespace):
    def named(kind, **fields):
        group = "v1" if kind == "ServiceAccount" else "rbac.authorization.k8s.io/v1"
        kube.apply(
            {"apiVersion": group, "kind": kind, "metadata": {"name": "collector"}, **fields}, namespace
        )

    tasks = ["workflowartifactgctasks", "workflowartifactgctasks/status"]
    named("ServiceAccount")
    named(
        "Role",
        rules=[{"apiGroups": ["argoproj.io"], "resources": tasks, "verbs": ["list", "watch", "patch"]}],
    )
    subject = {"kind": "ServiceAccount", "name": "collector", "namespace": namespace}
    named("RoleBinding", roleRef={"kind": "Role", "name": "collector"}, subjects=[subject])
    return {
        "strategy": "OnWorkflowCompletion",
        "serviceAccountName": "collector",
        "forceFinalizerRemoval": True,
        # An image of argoexec that was built by hand may have no entry point.
        "podSpecPatch": json.dumps({"containers": [{"name": "main", "command": ["argoexec"]}]}),
    }


def test_argo_retry_is_followed_past_a_loop(story, runs, kube, namespace):
    loop = call("each", label="item-{{item}}", withItems=["a", "b"])
    failed = story.fail(workflow(dag("main", loop, call("sum", "each")), WORK), "sum")
    story.break_steps("")
    argo(kube, namespace, "retry", failed["workflowName"])
    eventually(lambda: runs.status()["attempt"] == 2, PATIENCE)
    status = story.wait()
    assert (status["cause"], kept(status)) == ("ArgoRetry", {"each(0:a)": 1, "each(1:b)": 1})
    assert story.pod_counts() == {"item-a": 1, "item-b": 1, "sum": 2}


def test_after_argo_retry_a_rerun_waits_and_a_cancel_stops_it(story, runs, kube, namespace):
    failed = story.fail(workflow(dag("main", call("a", template="held")), HELD), "a")
    story.break_steps("")
    argo(kube, namespace, "retry", failed["workflowName"])
    eventually(lambda: runs.status()["attempt"] == 2, PATIENCE)
    runs.running_pod("a")
    runs.edit(rerunToken="again")
    runs.until(lambda status: conditions(status)["UpdatePending"] == "True")
    assert len(runs.workflows()) == 1
    runs.edit(cancel=True)
    assert runs.wait("Cancelled")["attempt"] == 2
    runs.until_no_pod_runs()
