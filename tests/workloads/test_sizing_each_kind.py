"""What a size does to each kind of workload."""

import json
import os
from pathlib import Path

import pytest
import yaml

from pipefit.api.reasons import Reason
from pipefit.cli.output.size_changes import change_rows
from pipefit.kube.errors import ApiError
from pipefit.sandbox.install import install_definitions
from pipefit.sizing.largest import largest_step
from tests.sizing.workflows import GPU, refusal, rendered, templates
from tests.workloads.manifests import KINDS, ONE_GPU, at, launching, manifest, sized_spec, sized_text

CRDS = os.environ.get("PIPEFIT_WORKLOAD_CRDS")
EXAMPLE = Path(__file__).parents[2] / "examples/distributed"
SIZE = {"cpu": "2500m", "memory": "11Gi", "gpu": 8, "replicas": 4}
SIZED = {"requests": {"cpu": "2500m", "memory": "11Gi"}, "limits": {GPU: "8"}}
POD = "template.spec.containers.0.resources"
GROUP = "rayClusterSpec.workerGroupSpecs.0"
EXPECTED = {
    "Job": {POD: SIZED, "parallelism": 4, "completions": 4},
    "JobSet": {
        f"replicatedJobs.0.template.spec.{POD}": ONE_GPU,
        f"replicatedJobs.1.template.spec.{POD}": SIZED,
        "replicatedJobs.1.template.spec.parallelism": 4,
        "replicatedJobs.1.template.spec.completions": 4,
    },
    "PyTorchJob": {
        f"pytorchReplicaSpecs.Master.{POD}": SIZED,
        "pytorchReplicaSpecs.Master.replicas": 1,
        f"pytorchReplicaSpecs.Worker.{POD}": SIZED,
        "pytorchReplicaSpecs.Worker.replicas": 4,
        "nprocPerNode": "8",
        "runPolicy.schedulingPolicy.minAvailable": 5,
    },
    "TFJob": {
        f"tfReplicaSpecs.Chief.{POD}": SIZED,
        f"tfReplicaSpecs.PS.{POD}": ONE_GPU,
        "tfReplicaSpecs.PS.replicas": 2,
        "tfReplicaSpecs.Worker.replicas": 4,
    },
    "MPIJob": {
        f"mpiReplicaSpecs.Launcher.{POD}": ONE_GPU,
        f"mpiReplicaSpecs.Worker.{POD}": SIZED,
        "slotsPerWorker": 8,
    },
    "TrainJob": {"trainer": {"numNodes": 4, "numProcPerNode": 8, "resourcesPerNode": SIZED}},
    "RayJob": {
        f"rayClusterSpec.headGroupSpec.{POD}": ONE_GPU,
        f"{GROUP}.{POD}": SIZED,
        f"{GROUP}.rayStartParams": {"num-gpus": "8", "num-cpus": "3"},
        f"{GROUP}.replicas": 4,
        f"{GROUP}.minReplicas": 1,
        f"{GROUP}.maxReplicas": 4,
    },
    "SparkApplication": {
        "driver.memory": "4g",
        "executor.cores": 3,
        "executor.coreRequest": "2500m",
        "executor.instances": 4,
        "executor.memory": "10240m",
        "executor.memoryOverhead": "1024m",
        "executor.gpu": {"name": GPU, "quantity": 8},
    },
}
OFF_HEAP = {"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": str(2**30)}
PLACED = {"nodeSelector": {"zone": "a"}, "tolerations": [{"key": "spot", "operator": "Exists"}]}


def every_field(kind):
    more = {
        "TrainJob": {},
        "SparkApplication": {"inheritPlacement": False, "limits": {"memory": "12Gi", "cpu": 4}},
    }
    return SIZE | PLACED | more.get(kind, {"inheritPlacement": False, "sharedMemory": "1Gi"})


@pytest.mark.parametrize("spelling", [yaml.safe_dump, json.dumps])
@pytest.mark.parametrize("kind", KINDS)
def test_the_steps_key_sizes_the_working_roles_and_what_depends_on_them(kind, spelling):
    spec = sized_spec(spelling(manifest(kind)), **SIZE)
    assert {path: at(spec, path) for path in EXPECTED[kind]} == EXPECTED[kind]


@pytest.mark.parametrize("kind", KINDS)
def test_sizing_a_sized_manifest_again_changes_nothing(kind):
    once = sized_text(manifest(kind), {"launch": every_field(kind)})
    assert yaml.safe_load(sized_text(once, {"launch": every_field(kind)})) == yaml.safe_load(once)


@pytest.mark.skipif(not CRDS, reason="PIPEFIT_WORKLOAD_CRDS does not name the folder of the workloads' CRDs")
def test_the_makers_crds_accept_every_sized_or_queued_manifest(start_control_plane):
    cluster = start_control_plane(crds=False, argo=False)
    definitions = [yaml.load(path.read_text(), yaml.CSafeLoader) for path in Path(CRDS).glob("*.yaml")]
    install_definitions(cluster.admin, definitions)

    def complaint(text):
        sent = yaml.safe_load(text.replace("{{workflow.name}}", "w").replace("{{pod.name}}", "p"))
        path = f"/apis/{sent['apiVersion']}/namespaces/default/{sent['kind'].lower()}s"
        try:
            cluster.kube.request("POST", f"{path}?dryRun=All&fieldValidation=Strict", sent)
        except ApiError as error:
            return error.message
        return None

    texts = {"example": templates(example().documents[0])["launch"]["resource"]["manifest"]}
    for kind in KINDS:
        texts[kind] = sized_text(manifest(kind), {"launch": every_field(kind)})
        texts[f"{kind} without GPUs"] = sized_text(manifest(kind), {"launch/*": {"gpu": 0}})
        texts[f"{kind} only queued"] = sized_text(manifest(kind), {}, queue={"name": "team"})
    assert {name: found for name, text in texts.items() if (found := complaint(text))} == {}
    assert all("misspelt" in complaint(json.dumps(manifest(kind, misspelt=1))) for kind in KINDS)


def example():
    steps = yaml.safe_load((EXAMPLE / "run.yaml").read_text())["spec"]["steps"]
    return rendered((EXAMPLE / "pipeline.yaml").read_text(), steps=steps)


def test_the_example_shows_its_changes_and_counts_as_all_of_its_pods():
    result = example()
    rows = set(change_rows(result))
    assert ("launch/Worker", "replicas", "1", "3", 'spec.steps["launch/Worker"].replicas') in rows
    assert ("launch/Master", f"limits.{GPU}", "1", "8", "spec.steps.launch.gpu") in rows
    assert ("launch/Worker", "nprocPerNode", "1", "8", "follows gpu") in rows
    assert largest_step(result.steps) == {"cpu": "8", "memory": "1Ti", "gpu": "32"}
    assert result.warnings == []


def test_a_roles_key_wins_over_the_steps_and_unequal_roles_count_their_own_gpus():
    steps = {"launch": {"gpu": 2}, "launch/Worker": {"gpu": 8}}
    spec = yaml.safe_load(sized_text(manifest("PyTorchJob"), steps))["spec"]
    gpus = {role: at(one, POD)["limits"][GPU] for role, one in spec["pytorchReplicaSpecs"].items()}
    assert (gpus, spec["nprocPerNode"]) == ({"Master": "2", "Worker": "8"}, "auto")


def test_a_role_can_leave_the_gpu_pool():
    pod = sized_spec(manifest("Job"), gpu=0, inheritPlacement=False, **PLACED)["template"]["spec"]
    assert {field: pod[field] for field in PLACED} == PLACED
    assert pod["containers"][0]["resources"]["limits"] == {}
    assert pod["containers"][0]["env"] == [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "none"}]


@pytest.mark.parametrize(
    ("changes", "memory", "split"),
    [
        ({"type": "Python"}, "14Gi", ("10240m", "4096m")),
        ({"sparkConf": OFF_HEAP}, "12Gi", ("10240m", "1024m")),
        ({}, "1Gi", ("640m", "384m")),
        ({"memoryOverheadFactor": "0.25"}, "10Gi", ("8192m", "2048m")),
        ({"executor": {"memoryOverhead": "2g"}}, "5Gi", ("3072m", "2048m")),
        ({"type": "Python", "sparkConf": {"spark.executor.pyspark.memory": "1g"}}, "8Gi", ("5120m", "2048m")),
    ],
)
def test_sparks_heap_and_overhead_add_up_to_the_runs_memory(changes, memory, split):
    executor = sized_spec(manifest("SparkApplication", **changes), memory=memory)["executor"]
    assert (executor["memory"], executor["memoryOverhead"]) == split


def test_sparks_shared_node_selector_moves_to_its_roles_when_one_gets_its_own():
    spec = sized_spec(manifest("SparkApplication"), nodeSelector={"zone": "a"})
    selectors = [spec.get("nodeSelector"), spec["driver"]["nodeSelector"], spec["executor"]["nodeSelector"]]
    assert selectors == [None, {"pool": "old"}, {"pool": "old", "zone": "a"}]


def test_a_job_with_more_work_than_pods_keeps_its_completions():
    spec = sized_spec(manifest("Job", completions=100), replicas=10)
    assert (spec["parallelism"], spec["completions"]) == (10, 100)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (manifest("PyTorchJob", nprocPerNode="3"), "its nprocPerNode stays 3"),
        (
            yaml.safe_dump(manifest("Job")).replace("image:", "args: [--nproc_per_node=1]\n        image:"),
            "has a --nproc_per_node that does not follow",
        ),
    ],
)
def test_a_count_that_cannot_follow_is_not_silent(written, words):
    (warning,) = rendered(launching(written), steps={"launch": {"gpu": 4}}).warnings
    assert words in warning


def _with_three_hosts():
    written = manifest("RayJob")
    at(written["spec"], GROUP)["numOfHosts"] = 3
    return written


@pytest.mark.parametrize(
    ("written", "key", "size", "words"),
    [
        (manifest("Job"), "launch", {"memory": "auto"}, "memory: auto does not work"),
        (manifest("Job"), "launch", {"oomRetry": {"maxMemory": "9Gi"}}, "oomRetry does not work"),
        (manifest("Job"), "launch", {"preemptionRetries": 1}, "preemptionRetries does not work"),
        (manifest("Job"), "launch", {"fallback": [{"gpu": 2}]}, "fallback does not work"),
        (manifest("Job"), "prepare", {"replicas": 2}, "replicas counts the pods of a workload"),
        (manifest("Job", completions=3), "launch", {"replicas": 4}, "only 3 completions"),
        (manifest("PyTorchJob"), "launch/Master", {"replicas": 2}, "always has one pod"),
        (_with_three_hosts(), "launch", {"replicas": 4}, "write a multiple of 3"),
        (manifest("TrainJob"), "launch", {"sharedMemory": "1Gi"}, "come from its runtime"),
        (manifest("SparkApplication"), "launch", {"memory": "512Mi"}, "write at least 834Mi"),
        (
            manifest("SparkApplication"),
            "launch",
            {"limits": {"ephemeral-storage": "1Gi"}},
            "one kind of device",
        ),
    ],
)
def test_what_a_workload_cannot_take_is_refused_by_name(written, key, size, words):
    refused = refusal(launching(written), steps={key: size})
    assert refused.reason is Reason.UNSUPPORTED
    assert words in str(refused)
    assert next(iter(size)) in str(refused)
