"""Where spec.queue puts Kueue's labels."""

import json

import pytest
import yaml

from tests.sizing.workflows import (
    INPUTS,
    dag,
    library,
    rendered,
    sized,
    step,
    task,
    templates,
    workflow,
)
from tests.workloads import manifests

NAME, PRIORITY = "kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/priority-class"
QUEUE = {"name": "2026", "priorityClass": "low"}
LABELS = {NAME: "2026", PRIORITY: "low"}
JOB = """\
apiVersion: batch/v1
kind: Job
metadata:
  generateName: work-
spec:
  backoffLimit: {{workflow.parameters.tries}}
  template:
    spec:
      containers:
      - {name: work, image: a}
"""


def launching(manifest):
    launch = {
        "name": "launch",
        "resource": {"action": "create", "manifest": manifest, "successCondition": "a"},
    }
    return workflow(dag("main", "launch"), launch, given={"tries": "1"})


def test_every_pod_gets_the_runs_queue_whatever_the_pipeline_says():
    other = {"labels": {NAME: "other", "team": "a"}}
    shared = library("shared", step("far"), podMetadata=other)
    calls = (
        "own",
        task("far", templateRef={"name": "shared", "template": "far"}),
        task("in", inline=step(None)),
    )
    document = sized(
        workflow(dag("main", *calls), step("own", metadata=other), podMetadata=other), [shared], queue=QUEUE
    )

    assert document["spec"]["podMetadata"] == {"labels": {"team": "a"}}
    inline = [one["inline"] for one in templates(document)["main"]["dag"]["tasks"] if "inline" in one]
    pods = [one for one in (*document["spec"]["templates"], *inline) if "container" in one]
    assert [LABELS.items() <= one["metadata"]["labels"].items() for one in pods] == [True] * 3


def test_a_workflow_template_is_copied_to_be_labelled():
    document = sized(
        {"workflowTemplateRef": {"name": "shared"}}, [library("shared", step("train"))], queue=QUEUE
    )
    assert templates(document)["train"]["metadata"]["labels"] == LABELS


@pytest.mark.parametrize("steps", [{}, {"launch": {"gpu": 1}}])
def test_a_workload_is_queued_and_its_launcher_is_not(steps):
    launch = templates(sized(launching(JOB), queue=QUEUE, steps=steps))["launch"]
    job = yaml.safe_load(launch["resource"]["manifest"].replace("{{workflow.parameters.tries}}", "7"))
    assert (job["metadata"]["labels"], job["spec"]["backoffLimit"]) == (LABELS, 7)
    assert job["spec"]["template"]["metadata"]["annotations"] == {"pipefit.dev/launcher": "{{pod.name}}"}
    assert NAME not in json.dumps(launch.get("metadata"))


def test_a_train_job_that_no_key_names_gets_a_whole_patch():
    text = manifests.sized_text(manifests.manifest("TrainJob"), {}, queue=QUEUE)
    (patch,) = yaml.safe_load(text)["spec"]["runtimePatches"]
    job = manifests.at(patch, "trainingRuntimeSpec.template.spec.replicatedJobs.0")
    assert (patch["manager"], job["name"]) == ("pipefit.dev/sizing", "node")


def test_no_old_queue_stays_on_a_launcher_or_inside_its_workload():
    old = {"metadata": {"labels": {NAME: "former", "team": "a"}}}
    job_set = manifests.manifest("JobSet")
    job = job_set["spec"]["replicatedJobs"][1]["template"]
    for holder in (job_set, job, job["spec"]["template"]):
        holder |= old
    pipeline = launching(json.dumps(job_set))
    pipeline["spec"]["templates"][1] |= old
    pipeline["spec"]["templateDefaults"] = old
    text = json.dumps(sized(pipeline, queue=QUEUE)["spec"])
    assert (text.count("former"), text.count(NAME), text.count("team")) == (0, 1, 5)


@pytest.mark.parametrize(
    ("manifest", "is_told"),
    [
        (JOB.replace("Job", "CronJob"), True),
        ("apiVersion: argoproj.io/v1alpha1\nkind: Workflow\n", True),
        (json.dumps(manifests.manifest("TrainJob", podTemplateOverrides=[])), True),
        ("kind: SparkApplication\nspec:\n  a: b\n  {{workflow.parameters.tries}}\n", True),
        ("kind: Secret\n---\nkind: Notebook\n", True),
        ("{{workflow.parameters.tries}}", True),
        ("apiVersion: v1\nkind: PersistentVolumeClaim\n", False),
        (
            "kind: ConfigMap\nmetadata:\n  ownerReferences:\n  - kind: Workflow\ndata: {containers: a}\n",
            False,
        ),
        ('{"apiVersion": "v1", "kind": "Secret"}', False),
    ],
)
def test_pods_that_the_queue_cannot_reach_are_named(manifest, is_told):
    result = rendered(launching(manifest), queue=QUEUE)
    assert any("not put in spec.queue" in warning for warning in result.warnings) == is_told
    assert templates(result.documents[0])["launch"]["resource"]["manifest"] == manifest


def test_a_run_through_kubeflow_has_the_label_on_each_of_its_tasks():
    v1 = rendered(workflow(step("train")), queue=QUEUE, kubeflow={}).documents[0]
    _, platform = rendered((INPUTS / "kfp2-fixed.yaml").read_text(), queue=QUEUE).documents
    tasks = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"].values()
    for metadata in (templates(v1)["train"]["metadata"], *(one["podMetadata"] for one in tasks)):
        assert metadata["labels"]["kueue.x-k8s.io/queue-name"] == QUEUE["name"]
    assert tasks
