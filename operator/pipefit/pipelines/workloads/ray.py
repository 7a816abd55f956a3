"""KubeRay's RayJob: a head, and groups of workers."""

from collections.abc import Iterator

from pipefit.api.problems import FieldPath
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.workloads.manifest import Manifest
from pipefit.pipelines.workloads.role import DependentField, Role, in_groups_of, name_at

_CLUSTER = ("spec", "rayClusterSpec")
# KubeRay takes these from the container unless the group states them.
_STATED = (("gpu", "num-gpus", "GPU"), ("cpu", "num-cpus", "CPU"), ("memory", "memory", "memory"))


class _Workers(Role):
    """One of its replicas is several pods where it spans hosts."""

    def _hosts(self) -> int | None:
        return self.manifest.number(*self.template[:-1], "numOfHosts", default=1)

    def count(self) -> int | None:
        replicas, least = (
            self.manifest.number(*path, default=0) for path in (self.replicas or (), *self.least)
        )
        hosts = self._hosts()
        return None if replicas is None or hosts is None else max(replicas, least or 0) * hosts

    def set_count(self, count: int) -> None:
        super().set_count(in_groups_of(self._hosts(), count, "numOfHosts"))


def ray_job(manifest: Manifest) -> Iterator[Role]:
    if manifest.get(*_CLUSTER) is None:
        raise Unreadable("it has no rayClusterSpec, so it runs on a cluster that exists already")
    head = (*_CLUSTER, "headGroupSpec")
    # KubeRay takes a pod's first container for Ray's, whatever its name.
    yield Role(
        manifest, "head", (*head, "template"), works=False, preferred=None, dependents=_dependents(head)
    )
    for group in manifest.items(*_CLUSTER, "workerGroupSpecs"):
        yield _Workers(
            manifest,
            name_at(manifest, *group, "groupName"),
            (*group, "template"),
            (*group, "replicas"),
            preferred=None,
            dependents=_dependents(group),
            least=((*group, "minReplicas"),),
            most=((*group, "maxReplicas"),),
        )


def _dependents(group: FieldPath) -> tuple[DependentField, ...]:
    return tuple(
        DependentField((*group, *path), resource, str, may_be_zero=True)
        for resource, flag, name in _STATED
        for path in (("rayStartParams", flag), ("resources", name))
    )
