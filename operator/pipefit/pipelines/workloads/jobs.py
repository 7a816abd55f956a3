"""Kubernetes' Job, and the JobSet, whose roles are Jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipefit.api.problems import FieldPath
from pipefit.pipelines.workloads.manifest import Manifest
from pipefit.pipelines.workloads.role import Role, Unsuited, in_groups_of, name_at

_COORDINATING, _SINGLE = ("launcher", "driver", "head"), ("control", "leader", "master", "chief")
# Metaflow tells its pods by this how many they are, and its later steps expect as many tasks.
_METAFLOW_COUNT = "MF_WORLD_SIZE"


@dataclass
class JobRole(Role):
    # In a JobSet, the path of the number of such Jobs.
    copies: FieldPath | None = None

    @property
    def _spec(self) -> FieldPath:
        return self.template[:-1]

    @property
    def bounds(self) -> tuple[FieldPath, ...]:
        """Completions that differ from the number of pods are an amount of work, and no size."""
        completions, at_once = (self.manifest.value(*self._spec, f) for f in ("completions", "parallelism"))
        return ((*self._spec, "completions"),) if completions == (at_once or "1") else ()

    def is_of_size(self, path: FieldPath) -> bool:
        return path == self.copies or super().is_of_size(path)

    def _per_job(self) -> int | None:
        at_once = self.manifest.number(*self._spec, "parallelism", default=1)
        completions = self.manifest.number(*self._spec, "completions")
        return at_once if at_once is None or completions is None else min(at_once, completions)

    def _jobs(self) -> int | None:
        return self.manifest.number(*self.copies, default=1) if self.copies else 1

    def count(self) -> int | None:
        pods, jobs = self._per_job(), self._jobs()
        return None if pods is None or jobs is None else pods * jobs

    def set_count(self, count: int) -> None:
        if self.copies and _METAFLOW_COUNT in self.manifest.text:
            why = f"Metaflow counts these pods itself ({_METAFLOW_COUNT}); set num_parallel in the flow"
            raise Unsuited("replicas", why)
        if self.copies and (self._jobs() != 1 or self._per_job() == 1):
            self.manifest.set(self.copies, in_groups_of(self._per_job(), count, "parallelism"))
            return
        path = (*self._spec, "completions")
        if self.bounds:
            self.manifest.set(path, count)
        elif (completions := self.manifest.number(*path)) is not None and completions < count:
            why = f"its Job has only {completions} completions; write at most that, or raise completions"
            raise Unsuited("replicas", why)
        super().set_count(count)


def job(manifest: Manifest) -> Iterator[Role]:
    yield JobRole(manifest, "pod", ("spec", "template"), ("spec", "parallelism"))


def job_set(manifest: Manifest) -> Iterator[Role]:
    for entry in manifest.items("spec", "replicatedJobs"):
        name, spec = name_at(manifest, *entry, "name"), (*entry, "template", "spec")
        awaited = (manifest.value(*path, "status") for path in manifest.items(*entry, "dependsOn"))
        yield JobRole(
            manifest,
            name,
            (*spec, "template"),
            None if name in _SINGLE else (*spec, "parallelism"),
            works=name not in _COORDINATING,
            runs_alone="Complete" in awaited,
            copies=(*entry, "replicas"),
        )
