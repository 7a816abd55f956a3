"""Kueue's objects for one namespace, and a pipeline that creates a Job."""

import json
from contextlib import contextmanager

from tests.e2e.cluster import GPU
from tests.harness.pipelines import dag, step, task, workflow

KUEUE = "kueue.x-k8s.io/v1beta2"


@contextmanager
def queue_of_one_gpu(kube, namespace):
    """The LocalQueue `team`. The other objects are named after the namespace, and so is a high priority."""
    quotas = {"cpu": "1", "memory": "1Gi", GPU: "1"}
    flavor = {"name": namespace, "resources": [{"name": k, "nominalQuota": v} for k, v in quotas.items()]}
    cluster_queue = {
        "namespaceSelector": {},
        "preemption": {"withinClusterQueue": "LowerPriority"},
        "resourceGroups": [{"coveredResources": list(quotas), "flavors": [flavor]}],
    }
    shared = {
        "ClusterQueue": {"spec": cluster_queue},
        "ResourceFlavor": {},
        "WorkloadPriorityClass": {"value": 100},
    }
    for kind, fields in shared.items():
        kube.apply({"apiVersion": KUEUE, "kind": kind, "metadata": {"name": namespace}, **fields})
    add_local_queue(kube, namespace, "team")
    try:
        yield {"name": "team"}
    finally:
        kube.request("DELETE", kube.path("LocalQueue", None, namespace))
        for kind in shared:
            kube.delete(kind, namespace)


def add_local_queue(kube, namespace, name):
    header = {"apiVersion": KUEUE, "kind": "LocalQueue", "metadata": {"name": name}}
    kube.apply(header | {"spec": {"clusterQueue": namespace}}, namespace)


def training(script="true"):
    return workflow(dag("main", task("train")), step("train", script))


def launching(kube, namespace):
    header = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "jobs"}}
    rule = {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "get"]}
    kube.apply(header | {"kind": "Role", "rules": [rule]}, namespace)
    binding = {
        "roleRef": {"kind": "Role", "name": "jobs"},
        "subjects": [{"kind": "ServiceAccount", "name": "default"}],
    }
    kube.apply(header | {"kind": "RoleBinding", **binding}, namespace)
    pod = {"restartPolicy": "Never", "containers": [step("work")["container"] | {"name": "work"}]}
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"generateName": "work-"},
        "spec": {"template": {"spec": pod}},
    }
    resource = {"action": "create", "setOwnerReference": True, "successCondition": "status.completionTime"}
    return workflow(
        dag("main", task("train")), {"name": "train", "resource": resource | {"manifest": json.dumps(job)}}
    )
