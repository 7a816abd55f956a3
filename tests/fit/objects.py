"""Short ways to write the objects that the fit check reads."""

from pipefit.sizing.fit.facts import ClusterFacts
from pipefit.sizing.fit.verdict import check_fit
from pipefit.sizing.sized_step import Resources, SizedStep

EXECUTOR = {"requests": {"cpu": "100m", "memory": "64Mi"}}


def container(name="main", requests=None, limits=None, **fields):
    return {"name": name, "resources": {"requests": requests or {}, "limits": limits or {}}, **fields}


def step(name="train", requests=None, limits=None, sidecars=(), max_memory=None, decided_by=None, **pod):
    pod = {"containers": [container("main", requests, limits), *sidecars], **pod}
    sized = Resources(requests or {}, limits or {})
    return SizedStep(name, Resources(), sized, decided_by or {}, pod, max_memory)


def quota(hard, name="team", used=None, **spec):
    return {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": name},
        "spec": {"hard": hard, **spec},
        "status": {"hard": hard, "used": dict.fromkeys(hard, "0") | (used or {})},
    }


def limit_range(*items, name="bounds"):
    limits = [{"type": "Container", **item} for item in items]
    return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": name}, "spec": {"limits": limits}}


def node(name="node", labels=None, taints=(), unschedulable=False, **allocatable):
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {"taints": list(taints), "unschedulable": unschedulable},
        "status": {"allocatable": {"cpu": "64", "memory": "256Gi"} | allocatable},
    }


def verdict(*steps, **facts):
    """Against an empty namespace on one large node, with an Argo that sets no executor resources."""
    known = {
        "quotas": [],
        "limit_ranges": [],
        "nodes": [node()],
        "claims": set(),
        "service_accounts": set(),
        "executor_resources": {},
    }
    return check_fit(steps, ClusterFacts(**known | facts))


def admit_quota(kube, namespace, manifest):
    """Does the quota controller's part, which a bare control plane lacks: admission reads only the status."""
    kube.create(manifest, namespace)
    status = {"status": manifest["status"]}
    return kube.patch("ResourceQuota", manifest["metadata"]["name"], namespace, status, subresource="status")


def grant(kube, namespace, name, rules):
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}]
    kube.create(rbac | {"kind": "Role", "rules": rules}, namespace)
    kube.create(
        rbac | {"kind": "RoleBinding", "roleRef": {"kind": "Role", "name": name}, "subjects": subjects},
        namespace,
    )
