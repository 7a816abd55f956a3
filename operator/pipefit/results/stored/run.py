"""A SizedRun as it stood when it was read. It needs no cluster: `Run(manifest)` also works on saved JSON."""

import zlib
from datetime import timedelta
from functools import cached_property
from typing import Any

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import FINISHED_PHASES, Phase
from pipefit.api.status.usage import RunUsage
from pipefit.results.step_names import without_items
from pipefit.results.stored.grown_sizes import grown_sizes
from pipefit.results.stored.step import Step, UnknownName, choices, elapsed, parse_time

NOT_SEEN = "not yet seen by the operator; if this lasts, check that it runs and watches this namespace"
# The fields of status that grow with the number of steps.
_PACKED = ("steps", "usage", "previousResults")


class Run:
    kind, noun = "SizedRun", "run"

    def __init__(self, manifest: Json) -> None:
        metadata = self.metadata = manifest["metadata"]
        self._manifest = manifest
        self.spec: Json = manifest.get("spec") or {}
        self._status: Json = manifest.get("status") or {}
        self.name: str = metadata["name"]
        self.namespace: str | None = metadata.get("namespace")
        self.uid: str | None = metadata.get("uid")
        self.labels: dict[str, str] = metadata.get("labels") or {}
        self.creation_time = parse_time(metadata.get("creationTimestamp"))
        self.parameters: Json = self.spec.get("parameters") or {}
        # The values of the others, as the attempt was submitted.
        self.default_parameters: Json = self._status.get("defaultParameters") or {}
        self.phase: str = self._status.get("phase") or Phase.PENDING.value
        self.reason: str = self._status.get("reason", "")
        self.message: str = self._status.get("message", "")
        self.progress: str | None = self._status.get("progress")
        self.attempt: int | None = self._status.get("attempt")
        self.cause: str | None = self._status.get("cause")
        self.workflow_name: str | None = self._status.get("workflowName")
        self.warnings: list[str] = self._status.get("warnings") or []
        self.start_time = parse_time(self._status.get("startTime"))
        self.completion_time = parse_time(self._status.get("completionTime"))
        # The `cpu`, `memory` and `gpu` of its largest step.
        self.size: dict[str, str] = self._status.get("largestStep") or {}

    @cached_property
    def status(self) -> Json:
        return self._status | {field: self._unpacked(field) for field in _PACKED if field in self._status}

    @cached_property
    def manifest(self) -> Json:
        return self._manifest | {"status": self.status} if self._status else self._manifest

    @property
    def pipeline_name(self) -> str:
        """The name of its template or upload, or else its usage key or its ConfigMap's name."""
        source = self.spec.get("pipeline", {})
        known = (
            source.get("workflowTemplateRef"),
            source.get("kubeflowRef"),
            {"name": self._status.get("usageKey")},
        )
        names = (one.get("name") for one in (*known, source.get("configMapRef")) if one)
        return next(filter(None, names), "")

    @property
    def observed(self) -> bool:
        """The operator has seen the latest edit."""
        return bool(
            self._status.get("observedGeneration", -1) >= self._manifest["metadata"].get("generation", 0)
        )

    @property
    def current(self) -> bool:
        """The status is about the spec as it is now, not about an attempt from before an edit or a rerun."""
        conditions = self._status.get("conditions") or ()
        return self.observed and not any(
            c["type"] == "UpdatePending" and c["status"] == "True" for c in conditions
        )

    @property
    def superseded(self) -> bool:
        """The steps are those of an attempt from before an edit or a rerun."""
        return not self.current and "phase" in self._status

    @property
    def finished(self) -> bool:
        """The spec as it is now has Succeeded, Failed, or been Cancelled or Rejected."""
        return self.current and self.phase in FINISHED_PHASES

    @property
    def succeeded(self) -> bool:
        return self.finished and self.phase == Phase.SUCCEEDED

    @property
    def duration(self) -> timedelta | None:
        return elapsed(self.start_time, self.completion_time)

    @property
    def state(self) -> str:
        """The phase, reason and message as one line."""
        if not self.observed:
            return NOT_SEEN
        reason = f" ({self.reason})" if self.reason and self.reason != self.phase else ""
        return f"{self.phase}{reason}{': ' if self.message else ''}{self.message}"

    @cached_property
    def steps(self) -> list[Step]:
        """In execution order."""
        return [Step(entry) for entry in self._unpacked("steps") or ()]

    @cached_property
    def usage(self) -> RunUsage | None:
        """What the attempt's steps requested, used and wasted. None where it was not measured."""
        return RunUsage.model_validate(stored) if (stored := self._unpacked("usage")) else None

    def step(self, name: str) -> Step:
        """The one step with this path, task name, display name or template."""
        found = self.find_steps(name)
        if len(found) > 1:
            names = choices("", (step.name for step in found))
            raise UnknownName(f"{quote(name)} fits several steps of run {self.name}, so name one; {names}")
        return found[0]

    def find_steps(self, name: str) -> list[Step]:
        """All that the name fits, such as the items of a loop or the steps of a group. At least one."""
        found = (
            [step for step in self.steps if step.name == name]
            or [step for step in self.steps if without_items(step.name) == name]
            or [step for step in self.steps if name in step.spellings()]
            or [s for s in self.steps if any(path.startswith(f"{name}/") for path in s.spellings())]
            or [part for step in self.steps for part in step.parts if name in part.spellings()]
        )
        if not found:
            names = choices(name, (step.name for step in self.steps))
            raise UnknownName(f"run {self.name} has no step {quote(name)}; {names}{self.gaps()}")
        return found

    def grown_sizes(self) -> dict[str, Json]:
        """Entries for `spec.steps` that start each step at the memory that oomRetry grew it to."""
        return grown_sizes(self.spec, self.steps)

    def missing(self) -> list[str]:
        """Which results are not in the status, and why."""
        omitted = self._status.get("stepsOmitted")
        left_out = f"{omitted} steps were left out to bound the run's status" if omitted else None
        return [text for text in (self._status.get("missingResults"), left_out) if text]

    def cautions(self) -> list[str]:
        """All that may surprise: warnings, missing results, a waiting edit, a pod that got another size."""
        noteworthy = {("UpdatePending", "True"), ("ResourcesAsRequested", "False")}
        conditions = [
            c for c in self._status.get("conditions") or () if (c["type"], c["status"]) in noteworthy
        ]
        return [*self.warnings, *self.missing(), *(condition.get("message", "") for condition in conditions)]

    def gaps(self) -> str:
        """Why a step or a value may be missing, to end an error with. Empty where nothing is."""
        reasons = self.missing() or ([] if self.succeeded else [f"the run is {self.state}"])
        return "".join(f"; {reason}" for reason in reasons)

    def as_dict(self) -> Json:
        """The outcome as plain data, with the steps by name."""
        fields = ("reason", "message", "attempt", "workflowName", "startTime", "completionTime")
        return {
            "name": self.name,
            "namespace": self.namespace,
            "labels": dict(self.labels),
            "phase": self.phase,
            **{field: self._status.get(field) for field in fields},
            "parameters": dict(self.parameters),
            "size": dict(self.size),
            "steps": {step.name: step.as_dict() for step in self.steps},
            "stepsOmitted": self._status.get("stepsOmitted", 0),
            **({"cause": self.cause} if self.cause else {}),
            **({"usage": usage} if (usage := self._unpacked("usage")) else {}),
        }

    def _unpacked(self, field: str) -> Any:
        stored = self._status.get(field)
        return orjson.loads(zlib.decompress(stored)) if isinstance(stored, bytes) else stored

    def __repr__(self) -> str:
        return f"<Run {self.name} {self.phase}>"


def packed_run(manifest: Json) -> Run:
    """For listings. Parsed steps take megabytes a run, so they stay compressed until they are asked for."""
    for field in _PACKED:
        if stored := manifest.get("status", {}).get(field):
            manifest["status"][field] = zlib.compress(orjson.dumps(stored), level=1)
    return Run(manifest)
