"""A Job that a step creates, with real pods."""

import pytest

from pipefit.api.names import ROLE_LABEL
from tests.e2e.runs import resources, steps
from tests.harness.pipelines import HOLD, IMAGES, arguments, dag, step, task, workflow

JOB = """\
apiVersion: batch/v1
kind: Job
metadata:
  generateName: work-
spec:
  completions: 1
  completionMode: Indexed
  backoffLimit: {{workflow.parameters.retries}}
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: work
        image: IMAGE
        command: [sh, -c, 'sleep 3; echo "{{workflow.parameters.word}} $JOB_COMPLETION_INDEX"']
        resources:
          limits: {memory: 16Mi}
"""


def pipeline(last="true"):
    resource = {"action": "create", "setOwnerReference": True, "successCondition": "status.completionTime"}
    launch = {"name": "launch", "resource": resource | {"manifest": JOB.replace("IMAGE", IMAGES.shell)}}
    main = dag("main", task("launch"), task("last", after=["launch"]))
    return workflow(main, launch, step("last", last), arguments=arguments(retries="0", word="shard"))


@pytest.fixture(autouse=True)
def may_create_jobs(kube, namespace):
    header = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "jobs"}}
    rule = {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "get"]}
    kube.apply(header | {"kind": "Role", "rules": [rule]}, namespace)
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "jobs"}
    subjects = [{"kind": "ServiceAccount", "name": "default"}]
    kube.apply(header | {"kind": "RoleBinding", "roleRef": role, "subjects": subjects}, namespace)


def test_a_job_has_two_pods_at_the_runs_size_with_logs_and_hours(kube, namespace, runs, pipefit):
    runs.submit(pipeline(), steps={"launch": {"cpu": "50m", "memory": "64Mi", "replicas": 2}})
    followed = pipefit("logs", "run", "--follow")
    status = runs.wait()

    size = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"memory": "64Mi"}}
    pods = kube.list("Pod", namespace, labels=f"{ROLE_LABEL}=pod")
    assert [resources(pod, "work") for pod in pods] == [size, size]
    role = {"name": "pod", "workload": "Job", "container": "work", "replicas": 2, "resources": size}
    assert steps(status)["launch"]["parts"] == [role]
    assert status["largestStep"] == {"cpu": "100m", "memory": "128Mi"}
    assert "2 pods of its Job" in pipefit("get", "run")

    (hours,) = (one["cpuHours"] for one in status["usage"]["steps"] if one["name"] == "launch/pod")
    assert hours.keys() == {"requested"}
    assert 2 * 0.05 * 3 <= hours["requested"] * 3600 < 2 * 0.05 * 300
    for printed in (followed, pipefit("logs", "run", "launch"), pipefit("logs", "run", "launch/pod")):
        lines = [line for line in printed.splitlines() if line.startswith("launch/pod/work-")]
        assert sorted(line.partition(": ")[2] for line in lines) == ["shard 0", "shard 1"]


def test_a_retry_with_another_size_keeps_the_finished_job(kube, namespace, runs, pipefit):
    runs.submit(pipeline(last="false"), steps={"launch": {"memory": "32Mi"}})
    runs.wait("Failed")
    pipefit("retry", "run", "--step", "launch:memory=48Mi,replicas=3")
    launch = steps(runs.until(lambda status: status["attempt"] == 2 and status["phase"] == "Failed"))[
        "launch"
    ]
    assert launch["keptFrom"] == 1
    assert launch["parts"][0]["resources"]["limits"] == {"memory": "32Mi"}
    assert len(kube.list("Pod", namespace, labels=f"{ROLE_LABEL}=pod")) == 1


def test_a_resize_reaches_a_job_and_a_wait_that_are_still_to_come(kube, namespace, runs, pipefit):
    document = pipeline()
    document["spec"]["templates"].append(step("first", HOLD))
    tasks = (task("first"), task("launch", after=["first"]), task("last", after=["launch"]))
    document["spec"]["templates"][0] = dag("main", *tasks)
    runs.submit(document, updatePolicy="KeepProgress")
    runs.running_pod("first")
    pipefit("resize", "run", "--step", "launch:memory=40Mi,replicas=2", "--step", "last/wait:memory=99Mi")
    runs.until(lambda status: any("launch/pod" in size["steps"] for size in status["sizes"]))
    runs.release("first")

    assert runs.wait()["attempt"] == 1
    pods = kube.list("Pod", namespace, labels=f"{ROLE_LABEL}=pod")
    assert [resources(pod, "work")["limits"] for pod in pods] == [{"memory": "40Mi"}] * 2
    assert resources(runs.pods()["last"], "wait")["requests"]["memory"] == "99Mi"
    assert "launch/pod" in pipefit("usage", "run")
