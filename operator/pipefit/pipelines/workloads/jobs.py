"""Kubernetes' Job, and the JobSet, whose roles are Jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipefit.api.problems import FieldPath
from pipefit.pipelines.workloads.manifest import Manifest
from pipefit.pipelines.workloads.role import Role, Unsuited, in_groups_of, name_at

_COORDINATING = ("launcher", "driver", "head")


@dataclass
class JobRole(Role):
    # In a JobSet, the path of the number of such Jobs.
    copies: FieldPath | None = None

    def _per_job(self) -> int | None:
        spec = self.template[:-1]
        at_once = self.manifest.number(*spec, "parallelism", default=1)
        completions = self.manifest.number(*spec, "completions")
        return at_once if at_once is None or completions is None else min(at_once, completions)

    def _jobs(self) -> int | None:
        return self.manifest.number(*self.copies, default=1) if self.copies else 1

    def count(self) -> int | None:
        pods, jobs = self._per_job(), self._jobs()
        return None if pods is None or jobs is None else pods * jobs

    def set_count(self, count: int) -> None:
        if self.copies and (self._jobs() != 1 or self._per_job() == 1):
            self.manifest.set(self.copies, in_groups_of(self._per_job(), count, "parallelism"))
            return
        spec = self.template[:-1]
        if runs_all_at_once(self.manifest, spec):
            self.manifest.set((*spec, "completions"), count)
        elif (completions := self.manifest.number(*spec, "completions")) is not None and completions < count:
            why = f"its Job has only {completions} completions; write at most that, or raise completions"
            raise Unsuited("replicas", why)
        super().set_count(count)


def runs_all_at_once(manifest: Manifest, spec: FieldPath) -> bool:
    """Its completions are then a number of pods. Otherwise they are an amount of work, and no size."""
    return manifest.value(*spec, "completions") == (manifest.value(*spec, "parallelism") or "1")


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
            (*spec, "parallelism"),
            works=name not in _COORDINATING,
            runs_alone="Complete" in awaited,
            copies=(*entry, "replicas"),
        )
