"""A template, a schedule or a sweep as it stood when it was read."""

from functools import cached_property
from typing import TypeVar

from pipefit.api.model import Json
from pipefit.api.reasons import FINISHED_PHASES, Phase
from pipefit.api.starting.schedule import ScheduleStatus
from pipefit.api.starting.sweep import BestRun, SweepStatus
from pipefit.api.starting.template import TemplateStatus
from pipefit.results.stored.run import NOT_SEEN, Run


class Starter:
    kind: str
    noun: str

    def __init__(self, manifest: Json) -> None:
        metadata, self.manifest = manifest["metadata"], manifest
        self.name: str = metadata["name"]
        self.namespace: str | None = metadata.get("namespace")
        self.uid: str | None = metadata.get("uid")
        self.spec: Json = manifest["spec"]
        self._status: Json = manifest.get("status") or {}
        self.reason: str = self._status.get("reason", "")
        self.message: str = self._status.get("message", "")
        self.warnings: list[str] = self._status.get("warnings", [])
        # The operator has seen the latest edit.
        self.observed: bool = self._status.get("observedGeneration", -1) >= metadata.get("generation", 0)

    @property
    def run_spec(self) -> Json:
        """What it has in common with a run."""
        spec: Json = self.spec["template"]["spec"]
        return spec

    @property
    def stalled(self) -> bool:
        return self.observed and any(one["type"] == "Stalled" for one in self._status.get("conditions", ()))

    @property
    def finished(self) -> bool:
        return self.stalled

    @property
    def succeeded(self) -> bool:
        return False

    @property
    def state(self) -> str:
        """The reason and the message as one line."""
        return f"{self.reason}: {self.message}" if self.observed else NOT_SEEN

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name} {self.reason}>"


Stored = TypeVar("Stored", bound=Run | Starter)


class Template(Starter):
    kind, noun = "SizedTemplate", "template"

    @cached_property
    def status(self) -> TemplateStatus:
        return TemplateStatus.model_validate(self._status)

    @property
    def run_spec(self) -> Json:
        return {name: value for name, value in self.spec.items() if name != "updatePolicy"}

    def workflows(self) -> list[Run]:
        """The latest that have ended, oldest first, each as a run that has only its times and its usage."""
        return [
            Run({"metadata": {"name": one["name"], "namespace": self.namespace}, "status": one})
            for one in reversed(self._status.get("workflows", ()))
        ]


class Schedule(Starter):
    kind, noun = "SizedRunSchedule", "schedule"

    @cached_property
    def status(self) -> ScheduleStatus:
        return ScheduleStatus.model_validate(self._status)

    @property
    def finished(self) -> bool:
        """Every run of its backfill has ended, or it cannot go on."""
        backfill = self.status.backfill
        return self.stalled or (self.observed and not (backfill and (backfill.next_time or backfill.active)))

    @property
    def succeeded(self) -> bool:
        return self.finished and not (self.stalled or (self.status.backfill and self.status.backfill.failed))


class Sweep(Starter):
    kind, noun = "SizedRunSweep", "sweep"

    @cached_property
    def status(self) -> SweepStatus:
        return SweepStatus.model_validate(self._status)

    @property
    def phase(self) -> str:
        return self.status.phase or Phase.PENDING.value

    @property
    def best(self) -> BestRun | None:
        return self.status.best

    @property
    def finished(self) -> bool:
        return self.observed and self.phase in FINISHED_PHASES

    @property
    def succeeded(self) -> bool:
        return self.finished and self.phase == Phase.SUCCEEDED
