"""Kubeflow's PyTorchJob, TFJob and MPIJob, and the TrainJob that succeeds them."""

from collections.abc import Iterator
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.api.problems import FieldPath
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.workloads.manifest import Manifest
from pipefit.pipelines.workloads.role import DependentField, Role, Unsuited, device_of
from pipefit.sizing.compiled_step import Decision
from pipefit.sizing.sized_step import Resources

PATCH_MANAGER = f"{GROUP}/sizing"

_SINGLE, _COORDINATING = ("master", "chief", "launcher"), ("launcher", "ps", "evaluator")
_TRAINER, _PATCHES, _NODE = ("spec", "trainer"), ("spec", "runtimePatches"), "node"
_JOBS = ("trainingRuntimeSpec", "template", "spec", "replicatedJobs")


def _replica_specs(manifest: Manifest, field: str, container: str) -> Iterator[Role]:
    for key in manifest.keys("spec", field):
        name, path = str(manifest.filled(key)), ("spec", field, key)
        replicas = (*path, "replicas")
        role = Role(
            manifest, name, (*path, "template"), replicas, name.lower() not in _COORDINATING, container
        )
        yield replace(role, replicas=None, numbers=(replicas,)) if name.lower() in _SINGLE else role


def pytorch_job(manifest: Manifest) -> Iterator[Role]:
    elastic = ("spec", "elasticPolicy")
    processes = (
        DependentField(("spec", "nprocPerNode"), spell=str, if_unequal="auto"),
        DependentField((*elastic, "nProcPerNode")),
    )
    least, most = ((*elastic, "minReplicas"),), ((*elastic, "maxReplicas"),)
    for role in _replica_specs(manifest, "pytorchReplicaSpecs", "pytorch"):
        yield replace(role, dependents=processes, least=least, most=most)


def tf_job(manifest: Manifest) -> Iterator[Role]:
    return _replica_specs(manifest, "tfReplicaSpecs", "tensorflow")


def mpi_job(manifest: Manifest) -> Iterator[Role]:
    launcher_works = manifest.value("spec", "runLauncherAsWorker") == "true"
    slots = DependentField(("spec", "slotsPerWorker"), default=1)
    for role in _replica_specs(manifest, "mpiReplicaSpecs", "mpi"):
        yield replace(role, works=True, dependents=(slots,)) if role.works or launcher_works else role


class _Nodes(Role):
    """Its pod template is in a runtime, which is another object. The TrainJob can only patch that."""

    @property
    def container(self) -> FieldPath:
        return _TRAINER

    @property
    def container_name(self) -> str:
        return _NODE

    @property
    def amounts(self) -> FieldPath:
        return (*_TRAINER, "resourcesPerNode")

    def other_containers(self) -> Iterator[FieldPath]:
        return iter(())

    def count(self) -> int | None:
        return self.manifest.number(*_TRAINER, "numNodes")

    def doubts(self, decision: Decision) -> Iterator[str]:
        if self.resources() == Resources() != _with_zeros(decision):
            yield (
                "it gets a resourcesPerNode, which before Trainer 2.3 replaces all the resources of its "
                "runtime; on such a Trainer, set each of cpu, memory and gpu that it needs"
            )

    def set_resources(self, decision: Decision) -> None:
        super().set_resources(replace(decision, resources=_with_zeros(decision)))

    def prepare(self, settings: set[str]) -> None:
        for key in sorted(settings & {"sharedMemory", "inheritPlacement"}):
            raise Unsuited(key, f"a TrainJob's pods come from its runtime; remove {key}, and edit that")

    def mark_pods(self, metadata: Json) -> None:
        patch: Json = {"template": {"spec": {"replicatedJobs": [{"name": _NODE}]}}}
        if self.manifest.get(*(own := self.template[: len(_PATCHES) + 1])) is None:
            self.manifest.set(own, {"manager": PATCH_MANAGER, "trainingRuntimeSpec": patch})
        super().mark_pods(metadata)


def _with_zeros(decision: Decision) -> Resources:
    """A device that is only left out would come from the runtime, as a limit or as a request."""
    wanted = decision.resources
    zeros = {name: "0" for name in map(device_of, decision.decided_by) if name and name not in wanted.limits}
    return Resources(wanted.requests | zeros, wanted.limits | zeros)


def train_job(manifest: Manifest) -> Iterator[Role]:
    if older := {"podTemplateOverrides", "podSpecOverrides"}.intersection(manifest.keys("spec")):
        raise Unreadable(
            f"it has {min(older)}, and pipefit writes the runtimePatches of Trainer 2.2 and later"
        )
    patches = manifest.items(*_PATCHES)
    own = (path for path in patches if manifest.get(*path, "manager") == PATCH_MANAGER)
    template = (*next(own, (*_PATCHES, len(patches))), *_JOBS, 0, "template", "spec", "template")
    processes = DependentField((*_TRAINER, "numProcPerNode"))
    yield _Nodes(manifest, _NODE, template, (*_TRAINER, "numNodes"), dependents=(processes,))
