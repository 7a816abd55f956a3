import json

import pytest
import yaml

from tests.e2e.cluster import INSTANCE_LABEL, setting
from tests.e2e.runs import PATIENCE, resources, task_name
from tests.e2e.usage.pipelines import mebibytes
from tests.harness.pipelines import HOLD, IMAGES, arguments, dag, inputs, step, task, workflow
from tests.harness.programs import PINNED, ROOT
from tests.starting.objects import answered, template

SOURCE, SIZED = (
    yaml.safe_load((ROOT / f"examples/{name}.yaml").read_text())
    for name in ("auto/pipeline", "starting/template")
)


def served_in(mode, operator):
    """The labels by which the controller in that mode picks an object up."""
    if not (instance := setting(f"{mode.upper()}_INSTANCE_ID")):
        pytest.skip(
            f"PIPEFIT_E2E_{mode.upper()}_INSTANCE_ID names no controller with templateReferencing: {mode}"
        )
    operator.restart(instance_id=instance)
    return {INSTANCE_LABEL: instance}


def submit(kube, namespace, *options):
    login = (f"--kubeconfig={kube.kubeconfig}", f"--namespace={namespace}")
    return PINNED.run(
        "argo", "submit", "--from=workflowtemplate/sized", "--output=name", *login, *options
    ).stdout.strip()


def pods_of(kube, namespace, name):
    pods = kube.list("Pod", namespace, f"workflows.argoproj.io/workflow={name}")
    return {task_name(pod, kube.get("Workflow", name, namespace)): pod for pod in pods}


def ended(kube, namespace, name):
    return kube.wait_for("Workflow", name, namespace, lambda one: one["status"]["finishedAt"], PATIENCE)[
        "status"
    ]


@pytest.mark.parametrize("mode", ["default", "Strict"])
def test_the_pods_of_a_cron_workflow_shrink_to_their_need(
    kube, namespace, operator, pipefit, mode, record_property
):
    labels = {} if mode == "default" else served_in(mode, operator)
    kube.create(SOURCE, namespace)
    kube.create(SIZED, namespace)
    answered(kube, namespace, SIZED, reason="Sized")
    spec = {
        "schedules": ["* * * * *"],
        "concurrencyPolicy": "Forbid",
        "successfulJobsHistoryLimit": 10,
        "workflowSpec": {
            "workflowTemplateRef": {"name": "churn-sized"},
            "arguments": arguments(image=IMAGES.python),
        },
    }
    cron = {"apiVersion": "argoproj.io/v1alpha1", "kind": "CronWorkflow", "spec": spec}
    kube.create(cron | {"metadata": {"name": "minutely", "labels": labels}}, namespace)
    last, *_, first = answered(kube, namespace, SIZED, timeout=3 * PATIENCE, measured=3)["workflows"]

    def asked(measured):
        assert measured["phase"] == "Succeeded"
        pods = kube.list("Pod", namespace, f"workflows.argoproj.io/workflow={measured['name']}")
        return sorted(int(mebibytes(resources(pod)["requests"]["memory"])) for pod in pods)

    record_property("Mi", (asked(first), asked(last)))
    assert asked(first) == [1024] * 4
    needs = sorted(mebibytes(one["peakMemory"]) for one in last["usage"]["steps"])
    assert all(need < size < 2 * need for need, size in zip(needs, asked(last)[1:], strict=True))
    assert json.loads(pipefit("usage", "-o", "json").out)["total"]["attempts"] == 3
    assert {row[0] for row in pipefit("suggest", "churn-sized").rows[1:7]} == {"load", "featurise", "train"}


def test_whoever_submits_sets_the_parameters_and_a_kill_is_retried_with_more(kube, namespace):
    hungry = {
        "image": IMAGES.python,
        "command": ["python", "-c", "b'x' * {{workflow.parameters.mebibytes}} * 2**20"],
    }
    hungry["resources"] = {"requests": {"cpu": "{{inputs.parameters.cpu}}"}}
    pipeline = workflow(
        dag("main", task("train", cpu="{{workflow.parameters.cpu}}")),
        step("train", container=hungry, inputs=inputs("cpu")),
        arguments={"parameters": [{"name": "mebibytes"}, {"name": "cpu", "value": "10m"}]},
    )
    size = {"memory": "64Mi", "oomRetry": {"maxMemory": "256Mi"}}
    made = kube.create(template(pipeline={"inline": json.dumps(pipeline)}, steps={"train": size}), namespace)
    answered(kube, namespace, made, reason="Sized")
    name = submit(kube, namespace, "-p", "mebibytes=150", "-p", "cpu=30m")
    assert ended(kube, namespace, name)["phase"] == "Succeeded"
    pods = kube.list("Pod", namespace, f"workflows.argoproj.io/workflow={name}")
    assert {(resources(pod)["requests"]["cpu"], resources(pod)["limits"]["memory"]) for pod in pods} == {
        ("30m", memory) for memory in ("64Mi", "128Mi", "256Mi")
    }
    assert answered(kube, namespace, made, measured=1)["workflows"][0]["usage"]["tries"] == 3
    kube.delete("SizedTemplate", "sized", namespace)
    kube.wait_gone("WorkflowTemplate", "sized", namespace, PATIENCE)
    assert kube.get("Workflow", name, namespace)


@pytest.mark.parametrize("mode", ["default", "Secure"])
def test_an_update_leaves_a_working_workflow_as_it_began(kube, namespace, operator, runs, mode):
    labels = {} if mode == "default" else served_in(mode, operator)
    pipeline = workflow(
        dag("main", task("hold"), task("train", after=["hold"])), step("hold", HOLD), step("train")
    )
    made = template(pipeline={"inline": json.dumps(pipeline)}, resources={"cpu": "10m"})
    made["spec"] |= {"updatePolicy": "WhenIdle"} if labels else {}
    answered(kube, namespace, kube.create(made, namespace), reason="Sized")
    name = submit(kube, namespace, *(f"--instanceid={instance}" for instance in labels.values()))
    kube.wait_for(
        "Workflow",
        name,
        namespace,
        lambda one: any(
            n["type"] == "Pod" and n["phase"] == "Running" for n in one["status"]["nodes"].values()
        ),
        PATIENCE,
    )
    kube.patch("SizedTemplate", "sized", namespace, {"spec": {"resources": {"cpu": "20m"}}})
    answered(kube, namespace, made, reason="WaitingForIdle" if labels else "Sized")
    runs.release_pod(pods_of(kube, namespace, name)["hold"])
    assert ended(kube, namespace, name)["phase"] == "Succeeded"
    assert resources(pods_of(kube, namespace, name)["train"])["requests"]["cpu"] == "10m"
    answered(kube, namespace, made, reason="Sized", largestStep={"cpu": "20m"})
