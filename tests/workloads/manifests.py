"""One small workload of each kind, compiled for one GPU a pod, and short ways to size them."""

import json

import yaml

from pipefit.pipelines.json_paths import value_at
from tests.sizing.workflows import GPU, IMAGE, dag, rendered, step, templates, workflow

ONE_GPU = {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {GPU: "1"}}


def pod(name="main"):
    container = {"name": name, "image": IMAGE, "resources": ONE_GPU}
    return {"spec": {"restartPolicy": "Never", "nodeSelector": {"pool": "old"}, "containers": [container]}}


def _replicas(container, **counts):
    return {role: {"replicas": count, "template": pod(container)} for role, count in counts.items()}


_JOB = {"parallelism": 2, "completions": 2, "completionMode": "Indexed", "template": pod()}
_SPARK = {"cores": 1, "memory": "4g"}
_SPECS = {
    "batch/v1 Job": _JOB,
    "jobset.x-k8s.io/v1alpha2 JobSet": {
        "replicatedJobs": [
            {"name": "launcher", "template": {"spec": {"template": pod()}}},
            {"name": "worker", "template": {"spec": _JOB}},
        ]
    },
    "kubeflow.org/v1 PyTorchJob": {
        "nprocPerNode": "1",
        "runPolicy": {"schedulingPolicy": {"minAvailable": 3}},
        "pytorchReplicaSpecs": _replicas("pytorch", Master=1, Worker=2),
    },
    "kubeflow.org/v1 TFJob": {"tfReplicaSpecs": _replicas("tensorflow", Chief=1, PS=2, Worker=2)},
    "kubeflow.org/v2beta1 MPIJob": {"mpiReplicaSpecs": _replicas("mpi", Launcher=1, Worker=2)},
    "trainer.kubeflow.org/v1alpha1 TrainJob": {
        "runtimeRef": {"name": "torch-distributed"},
        "trainer": {"numNodes": 2, "numProcPerNode": 1, "resourcesPerNode": ONE_GPU},
    },
    "ray.io/v1 RayJob": {
        "entrypoint": "true",
        "rayClusterSpec": {
            "headGroupSpec": {"rayStartParams": {"num-cpus": "0"}, "template": pod("ray")},
            "workerGroupSpecs": [
                {"groupName": "gpus", "replicas": 2, "minReplicas": 1, "maxReplicas": 2}
                | {"rayStartParams": {"num-gpus": "1", "num-cpus": "1"}, "template": pod("ray")}
            ],
        },
    },
    "sparkoperator.k8s.io/v1beta2 SparkApplication": {
        "type": "Scala",
        "sparkVersion": "3.5.3",
        "mainApplicationFile": "local:///job.jar",
        "nodeSelector": {"pool": "old"},
        "driver": _SPARK,
        "executor": _SPARK | {"instances": 2, "gpu": {"name": GPU, "quantity": 1}},
    },
}
KINDS = [name.split()[1] for name in _SPECS]


def manifest(kind, **spec):
    (name,) = (name for name in _SPECS if name.split()[1] == kind)
    header = {"apiVersion": name.split()[0], "kind": kind, "metadata": {"name": "work"}}
    return json.loads(json.dumps(header | {"spec": _SPECS[name] | spec}))


def launching(written, given=None, **fields):
    """A pipeline whose step `launch` creates the manifest, which may be text."""
    text = written if isinstance(written, str) else yaml.safe_dump(written)
    resource = {"action": "create", "successCondition": "status.done", "manifest": text} | fields
    launch = {"name": "launch", "resource": resource}
    return workflow(dag("main", "prepare", "launch"), step("prepare"), launch, given=given)


def sized_text(written, steps, given=None, **spec):
    (document,) = rendered(launching(written, given), steps=steps, **spec).documents
    return templates(document)["launch"]["resource"]["manifest"]


def sized_spec(written, **size):
    return yaml.safe_load(sized_text(written, {"launch": size}))["spec"]


def at(node, path):
    for key in path.split("."):
        node = node[int(key)] if key.isdigit() else value_at(node, key)
    return node
