"""The kinds that can be sized, and what holds for all of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pipefit.api.checks.resources import must_equal_limit, quantity_fault
from pipefit.api.names import GROUP, KUEUE_GROUP
from pipefit.api.problems import FieldPath, listing, quote
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.workloads import jobs, ray, spark, training
from pipefit.pipelines.workloads.manifest import BadValue, Manifest
from pipefit.pipelines.workloads.role import DEFAULT_CONTAINER, Role, is_setting, read_amounts
from pipefit.sizing.compiled_step import SIDES, is_deferred, side_of
from pipefit.sizing.rules.amounts import exceeds
from pipefit.sizing.sized_step import Resources

# By API group and kind.
ADAPTERS: dict[tuple[str, str], Callable[[Manifest], Iterator[Role]]] = {
    ("batch", "Job"): jobs.job,
    ("jobset.x-k8s.io", "JobSet"): jobs.job_set,
    ("kubeflow.org", "PyTorchJob"): training.pytorch_job,
    ("kubeflow.org", "TFJob"): training.tf_job,
    ("kubeflow.org", "MPIJob"): training.mpi_job,
    ("trainer.kubeflow.org", "TrainJob"): training.train_job,
    ("ray.io", "RayJob"): ray.ray_job,
    ("sparkoperator.k8s.io", "SparkApplication"): spark.spark_application,
}
# The number of pods that a gang scheduler waits for.
GANG_SIZE = ("spec", "runPolicy", "schedulingPolicy", "minAvailable")

_MOST_ROLES = 20
_ADDED_KEYS = (f"{GROUP}/", f"{KUEUE_GROUP}/", DEFAULT_CONTAINER)
_SIZE_FIELDS = frozenset({"resources", "resourcesPerNode", "nodeSelector", "tolerations", "affinity"})
# Trainer took these too for a number of processes.
_PROCESS_WORDS = ("auto", "cpu", "gpu")


@dataclass(frozen=True)
class Workload:
    kind: str
    manifest: Manifest
    roles: list[Role]

    def add_labels(self, labels: dict[str, str]) -> None:
        """To the object itself. Its Jobs and pods lose their own values for these."""
        for path in list(_label_paths(self.manifest.get("spec"), ("spec",))):
            if path[-1] in labels:
                self.manifest.remove(path)
        for key, value in labels.items():
            self.manifest.set(("metadata", "labels", key), value)

    def check_parameters(self) -> None:
        """Raises BadValue for a count or an amount that the object's API would refuse."""
        manifest = self.manifest
        manifest.number(*GANG_SIZE)
        for role in self.roles:
            processes = (dependent.path for dependent in role.dependents if dependent.spell is int)
            counts = (path for path in processes if manifest.value(*path) not in _PROCESS_WORDS)
            for path in (*role.numbers, *role.bounds, *counts):
                if not is_setting(path):
                    manifest.number(*path)
            has_pods = role.count() != 0
            _check_amounts(role.container, role.resources(), has_pods)
            for path in ((*other, "resources") for other in role.other_containers()):
                _check_amounts(path, read_amounts(manifest, path), has_pods)

    def without_sizes(self) -> Any:
        """Its fields, less all that a size could change. Some may be left empty."""

        def is_of_size(path: FieldPath) -> bool:
            return path == GANG_SIZE or any(role.is_of_size(path) for role in self.roles)

        def kept(node: Any, path: tuple[Any, ...]) -> Any:
            if isinstance(node, list):
                return [kept(item, (*path, n)) for n, item in enumerate(node) if not _is_added(item)]
            if not isinstance(node, dict):
                return node
            fields = (key for key in node if key not in _SIZE_FIELDS and not key.startswith(_ADDED_KEYS))
            return {key: kept(node[key], (*path, key)) for key in fields if not is_of_size((*path, key))}

        return self.manifest.filled(kept(self.manifest.get(), ()))


def _check_amounts(path: FieldPath, resources: Resources, has_pods: bool) -> None:
    for side in SIDES:
        for name, value in side_of(resources, side).items():
            if not getattr(value, "parameter", None) or is_deferred(value):
                continue
            if fault := quantity_fault(name, value) or (has_pods and _pair_fault(name, resources)):
                raise BadValue(path, value, f"for {name}, {fault}")


def _pair_fault(name: str, resources: Resources) -> str | None:
    request, limit = (side_of(resources, side).get(name, "") for side in SIDES)
    if exceeds(request, limit) or (must_equal_limit(name) and exceeds(limit, request)):
        relation = "must equal" if must_equal_limit(name) else "is above"
        return (
            f"the request {quote(request)} {relation} the limit {quote(limit)}; set either in the step's "
            "size and the other follows"
        )
    return None


def _label_paths(node: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(node, dict | list):
        for key, held in node.items() if isinstance(node, dict) else enumerate(node):
            yield from [(*path, key)] if path[-1] == "labels" else _label_paths(held, (*path, key))


def _is_added(item: object) -> bool:
    return isinstance(item, dict) and ("emptyDir" in item or item.get("manager") == training.PATCH_MANAGER)


def read_workload(manifest: Manifest) -> Workload:
    """Raises Unreadable."""
    version, kind = manifest.value("apiVersion") or "", manifest.value("kind") or ""
    if (adapter := ADAPTERS.get((version.partition("/")[0], kind))) is None:
        known = listing([kind for _, kind in ADAPTERS], len(ADAPTERS))
        raise Unreadable(f"pipefit knows {known}, but no {quote(kind)} of {quote(version)}")
    roles = list(adapter(manifest))
    if not 0 < len(roles) <= _MOST_ROLES:
        raise Unreadable(f"it has {len(roles)} roles, and pipefit sizes from 1 to {_MOST_ROLES}")
    return Workload(str(kind), manifest, roles)
