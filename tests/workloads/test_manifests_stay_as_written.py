"""A manifest is text until Argo has filled it, and only the sizes in it may change."""

import pytest
import yaml

from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.placeholders import UNKNOWN
from pipefit.pipelines.argo.read.workloads import Launch
from tests.sizing.workflows import dag, refusal, rendered, sized, templates
from tests.workloads.manifests import KINDS, at, launching, manifest, sized_spec, sized_text

JOB = """\
apiVersion: batch/v1
kind: Job  # größer
metadata: {name: {{workflow.name}}-job}
spec:
  parallelism: {{workflow.parameters.pods}}
  backoffLimit: {{workflow.parameters.pods}}
  template:
    metadata:
    spec:
      tolerations:
      - key: old  # why
      containers:
      - name: main
        resources:
          limits:
            memory: {{workflow.parameters.memory}}
            nvidia.com/gpu: 1
        args: [{{workflow.parameters.words}}, '{{workflow.parameters.text}}', "{{=asInt('1') + 1}}"]
        command:
        - |+
          echo {{workflow.parameters.text}} \t

"""
GIVEN = {"pods": "2", "memory": "1Gi", "words": "a, b", "text": 'say "hi"'}
SIZE = {
    "cpu": 2,
    "gpu": 0,
    "sharedMemory": "1Gi",
    "tolerations": [{"key": "new"}],
    "nodeSelector": {"a": "1"},
}


def as_argo_fills(text):
    for name, value in GIVEN.items():
        text = text.replace("{{workflow.parameters." + name + "}}", value)
    return yaml.safe_load(text.replace("{{workflow.name}}", "w"))


@pytest.mark.parametrize("written", [JOB, JOB.rstrip("\n"), JOB.replace("\n", "\r\n")])
def test_placeholders_and_comments_survive_and_mean_what_they_meant(written):
    text = sized_text(written, {"launch": SIZE}, GIVEN)
    before, after = (at(as_argo_fills(one), "spec.template.spec") for one in (written, text))
    assert {line.strip() for line in written.splitlines()} - {line.strip() for line in text.splitlines()} == {
        "metadata:",
        "nvidia.com/gpu: 1",
    }
    main = after["containers"][0]
    assert main["args"] == ["a", "b", 'say "hi"', "{{=asInt('1') + 1}}"]
    assert main["command"][0].rstrip("\n") == before["containers"][0]["command"][0].rstrip("\n")
    assert main["resources"] == {"limits": {"memory": "1Gi"}, "requests": {"cpu": "2"}}
    assert (after["tolerations"], after["nodeSelector"]) == ([{"key": "old"}, {"key": "new"}], {"a": "1"})


def test_a_role_that_merges_another_gets_a_size_of_its_own():
    written = """---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
spec:
  pytorchReplicaSpecs:
    Master: &master
      template:
        spec:
          nodeSelector: {pool: old}
          containers:
            - {name: pytorch, image: repo/x:{{workflow.name}}, resources: {limits: {nvidia.com/gpu: 1}}}
    Worker:
      <<: *master
      replicas: 2
---
"""
    text = sized_text(written, {"launch/Worker": {"gpu": 0, "inheritPlacement": False}})
    roles = next(yaml.safe_load_all(text.replace("{{workflow.name}}", "w")))["spec"]["pytorchReplicaSpecs"]
    master, worker = (at(role, "template.spec") for role in roles.values())
    assert ("nodeSelector" in master, "nodeSelector" in worker) == (True, False)
    assert [at(pod, "containers.0.resources.limits") for pod in (master, worker)] == [
        {"nvidia.com/gpu": 1},
        {},
    ]
    assert at(worker, "containers.0.image") == "repo/x:w"


ANCHORED = """\
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  annotations:
    script: &script |2
        indented {{workflow.parameters.text}}

      done
spec:
  pytorchReplicaSpecs:
    Master: &role  # shared
      template:
        spec:
          containers:
          - name: pytorch
            image: repo@sha256:{{workflow.parameters.pods}}
            resources:
              limits: &limits
                nvidia.com/gpu: 1
              requests:
                <<: *limits
                cpu: 2
            command: &command
            - --layers={{workflow.parameters.words}}
            - *script  # not a part of it
            - |
              train --lr {{workflow.parameters.words}}
            args: *command
    Worker: %s
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("worker", ["*role", "\n      <<: *role\n      replicas: 2", "\n      <<: [*role]"])
def test_an_alias_is_written_out_to_mean_what_it_meant(worker, ending):
    written = (ANCHORED % worker).replace("\n", ending)
    text = sized_text(written, {"launch/Worker": {"gpu": 0}}, GIVEN)
    was, master, worker = (
        at(as_argo_fills(one), f"spec.pytorchReplicaSpecs.{role}.template.spec.containers.0")
        for one, role in ((written, "Master"), (text, "Master"), (text, "Worker"))
    )
    del worker["env"]
    assert (master, worker) == (was, was | {"resources": {"limits": {}, "requests": {"cpu": 2}}})


@pytest.mark.parametrize(
    ("worker", "text", "words"),
    [
        ("{<<: *role}", "a", "line 29: at the alias *role, a placeholder would move into"),
        ("*role", "a\n        b", "line 25: at the alias *script, a value of several lines"),
    ],
)
def test_an_alias_that_no_copy_can_stand_for_is_named(worker, text, words):
    assert words in str(refusal(launching(ANCHORED % worker, GIVEN | {"text": text}), steps={"launch": {}}))


def test_a_size_for_one_role_does_not_follow_an_alias_into_another():
    written = manifest("PyTorchJob")
    roles = written["spec"]["pytorchReplicaSpecs"]
    roles["Worker"]["template"] = roles["Master"]["template"]
    assert "*id001" in yaml.safe_dump(written)
    for role in roles:
        found = yaml.safe_load(sized_text(written, {f"launch/{role}": {"cpu": 7}}))["spec"][
            "pytorchReplicaSpecs"
        ]
        cpus = {
            name: at(one, "template.spec.containers.0.resources.requests.cpu") for name, one in found.items()
        }
        assert cpus == dict.fromkeys(roles, "1") | {role: "7"}


@pytest.mark.parametrize("steps", [{}, {"launch": {"cpu": 2}}])
@pytest.mark.parametrize(("name", "value"), [("memory", "4GB"), ("memory", "512m"), ("pods", "two")])
def test_a_bad_amount_from_a_parameter_is_refused_before_the_run(steps, name, value):
    (problem,) = refusal(launching(JOB, GIVEN), steps=steps, parameters={name: value}).problems
    assert (problem.reason, problem.field) == (Reason.INVALID_PARAMETER, ("spec", "parameters", name))
    assert value in problem.message


def test_sparks_memory_from_a_parameter_must_be_in_sparks_units():
    pipeline = launching(
        manifest("SparkApplication", driver={"memory": "{{workflow.parameters.m}}"}), {"m": "1g"}
    )
    assert rendered(pipeline, parameters={"m": "512m"}).warnings == []
    assert "not in Spark's units" in str(refusal(pipeline, parameters={"m": "4Gi"}))


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (JOB.replace("  backoffLimit: ", "  "), "its manifest cannot be read (line"),
        ("{{workflow.parameters.text}}", "known only at run time"),
        (JOB.replace("batch/v1", "batch.volcano.sh/v1alpha1"), 'no "Job" of "batch.volcano.sh/v1alpha1"'),
        (manifest("Job", template="{{workflow.parameters.text}}"), "spec.template is a placeholder"),
        (manifest("RayJob", rayClusterSpec=None), "a cluster that exists already"),
    ],
)
def test_a_workload_that_cannot_be_sized_says_why_and_stays_untouched(written, words):
    pipeline = launching(written, GIVEN)
    for key in ("launch", "launch/pod"):
        assert words in str(refusal(pipeline, steps={key: {"cpu": 2}}))
    result = rendered(pipeline, resources={"cpu": 2})
    assert templates(result.documents[0])["launch"] == templates(pipeline)["launch"]
    assert words in result.warnings[0]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"resources": {"cpu": 2}}, "spec.resources does not reach it: it launches a Job"),
        ({"steps": {"*": {"cpu": 2}}}, "leaves its workload alone"),
        ({"steps": {"main": {"cpu": 2}}}, "leaves its workload alone"),
    ],
)
def test_a_size_that_reaches_other_steps_leaves_a_workload_alone_and_says_so(spec, words):
    result = rendered(pipeline := launching(JOB, GIVEN), **spec)
    assert templates(result.documents[0])["launch"] == templates(pipeline)["launch"]
    (warning,) = result.warnings
    assert words in warning


def test_calls_that_share_a_manifest_get_sizes_of_their_own():
    pipeline = launching(manifest("Job"))
    pipeline["spec"]["templates"][0] = dag("main", *({"name": name, "template": "launch"} for name in "ab"))
    found = templates(sized(pipeline, steps={"b": {"replicas": 5}}))
    counts = [
        yaml.safe_load(found[name]["resource"]["manifest"])["spec"]["parallelism"]
        for name in ("launch", "launch-2")
    ]
    assert counts == [2, 5]


def test_a_misspelt_role_gets_the_nearest():
    refused = refusal(launching(manifest("PyTorchJob")), steps={"launch/worker": {"gpu": 2}})
    assert 'did you mean "launch/Worker"?' in str(refused)


def test_an_applied_manifest_is_the_same_in_every_try():
    pipeline = launching(manifest("Job"), action="apply")
    assert "pod.name" not in str(sized(pipeline, steps={"launch": {}}))
    assert "pod.name" in str(sized_spec(manifest("Job")))


@pytest.mark.parametrize("kind", KINDS)
def test_the_object_itself_can_be_labelled(kind):
    launch = Launch(templates(launching(manifest(kind)))["launch"], lambda _: UNKNOWN)
    launch.workload.add_labels({"team": "007"})
    assert yaml.safe_load(launch.text) == manifest(kind) | {
        "metadata": {"name": "work", "labels": {"team": "007"}}
    }


@pytest.mark.parametrize(
    ("of_pod", "of_container"),
    [
        ("tolerations: {{workflow.parameters.it}}", ""),
        ("tolerations: 3", ""),
        ("", "env: [{{workflow.parameters.it}}]"),
        ("volumes: [{name: [a], emptyDir: {medium: Memory}}]", ""),
        ("", "volumeMounts: [{name: [a], mountPath: /dev/shm}]"),
    ],
)
def test_a_field_that_a_size_edits_must_be_written_out(of_pod, of_container):
    text = (
        "apiVersion: batch/v1\nkind: Job\nspec:\n  template:\n    spec:\n"
        f"      {of_pod}\n      containers:\n      - name: main\n        {of_container}\n"
    )
    found = str(refusal(launching(text, {"it": "[]"}), steps={"launch": SIZE | {"gpu": 1}}))
    assert "must be written out" in found or "name is not text" in found
