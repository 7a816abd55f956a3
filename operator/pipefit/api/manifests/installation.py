"""What this release needs of its installation. The operator and `pipefit doctor` say what it lacks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pipefit.api.manifests.crd import definitions
from pipefit.api.model import Json
from pipefit.api.names import GROUP, KUEUE_GROUP, VERSION
from pipefit.api.problems import counted, listing

# Every login may read it, which is not so for the CRDs themselves.
SCHEMA_PATH = f"/openapi/v3/apis/{GROUP}/{VERSION}"
UPGRADE = "apply deploy/ or the chart of this release"
ESSENTIAL = "runs"

_ARGO = "argoproj.io"
_READ = "get list watch"
_STARTERS = {"SizedTemplates": "sizedtemplates", "schedules": "sizedrunschedules", "sweeps": "sizedrunsweeps"}
# By feature: a group, resources and verbs. A test holds them to deploy/rbac/operator.yaml.
_RULES: list[tuple[str, str, str, str]] = [
    (ESSENTIAL, GROUP, "sizedruns", f"{_READ} patch"),
    (ESSENTIAL, GROUP, "sizedruns/status", "patch"),
    (ESSENTIAL, _ARGO, "workflows", f"{_READ} create patch delete"),
    (ESSENTIAL, _ARGO, "workflowtemplates", _READ),
    (ESSENTIAL, "", "configmaps", _READ),
    ("Events", "", "events", "create"),
    ("the fit check", "", "resourcequotas limitranges nodes", "list watch"),
    ("the fit check", "", "persistentvolumeclaims serviceaccounts", _READ),
    ("the fit check", "", "pods", "get"),
    ("SizeProfiles", GROUP, "sizeprofiles", _READ),
    ("ClusterWorkflowTemplates", _ARGO, "clusterworkflowtemplates", _READ),
    ("retry, resize and fallback", "", "pods", "delete"),
    ("retry, resize and fallback", _ARGO, "workflowtaskresults", "delete"),
    ("growing in place", "", "pods/resize", "patch"),
    ("samples", "metrics.k8s.io", "pods", "list"),
    ("auto and suggest", GROUP, "sizehistories", f"{_READ} create update"),
    ("queues", KUEUE_GROUP, "localqueues workloadpriorityclasses", "get"),
    ("queues", KUEUE_GROUP, "workloads", "list watch"),
    *((feature, GROUP, plural, _READ) for feature, plural in _STARTERS.items()),
    *((feature, GROUP, f"{plural}/status", "patch") for feature, plural in _STARTERS.items()),
    ("SizedTemplates", _ARGO, "workflowtemplates", "create update"),
    ("schedules", GROUP, "sizedruns", "create delete"),
    ("sweeps", GROUP, "sizedruns", "create"),
]
_CLUSTER_SCOPED = ("nodes", "sizeprofiles", "clusterworkflowtemplates", "workloadpriorityclasses")


class Right(NamedTuple):
    group: str
    resource: str
    verb: str

    def attributes(self, namespace: str | None) -> Json:
        """For an access review. Without a namespace it asks about all."""
        resource, _, subresource = self.resource.partition("/")
        asked = {"group": self.group, "resource": resource, "subresource": subresource, "verb": self.verb}
        return asked | ({"namespace": namespace} if namespace and resource not in _CLUSTER_SCOPED else {})


def rights() -> dict[Right, list[str]]:
    """Each with the features that need it."""
    found: dict[Right, list[str]] = {}
    for feature, group, resources, verbs in _RULES:
        for right in (
            Right(group, resource, verb) for resource in resources.split() for verb in verbs.split()
        ):
            found.setdefault(right, []).append(feature)
    return found


def missing_rights(denied: Iterable[Right]) -> dict[str, str]:
    """By feature, what the operator may not do."""
    features, verbs = rights(), dict[str, dict[str, list[str]]]()
    for right in denied:
        resource = f"{right.resource}.{right.group}" if right.group else right.resource
        for feature in features[right]:
            verbs.setdefault(feature, {}).setdefault(resource, []).append(right.verb)
    return {
        feature: "; ".join(f"{listing(some, most=6)} {resource}" for resource, some in by_resource.items())
        for feature, by_resource in verbs.items()
    }


def missing_definitions(served: Json) -> dict[str, str]:
    """By kind, what its CRD lacks. `served` is the answer at SCHEMA_PATH."""
    schemas = {
        name.rpartition(".")[2]: one for name, one in served.get("components", {}).get("schemas", {}).items()
    }
    faults = {}
    for crd in (one["spec"] for one in definitions()):
        kind, wanted = crd["names"]["kind"], crd["versions"][0]["schema"]["openAPIV3Schema"]
        if kind not in schemas:
            faults[kind] = f"there is no {kind} CRD"
        elif fields := [path for path in _absent(wanted, schemas[kind]) if not path.startswith("metadata")]:
            faults[kind] = (
                f"the {kind} CRD is older, and lacks {counted(len(fields), 'field')}: {listing(fields)}"
            )
    return faults


def _absent(wanted: Json, served: Json, path: str = "") -> Iterator[str]:
    for inner in ("items", "additionalProperties"):
        if inner in wanted:
            yield from _absent(wanted[inner], served.get(inner, {}), path)
    for name, field in wanted.get("properties", {}).items():
        if name in served.get("properties", ()):
            yield from _absent(field, served["properties"][name], f"{path}{name}.")
        else:
            yield path + name
