"""The one place that writes a run's status, and only when it has changed.

Every write names the version that it was decided from, so a decision made on an old spec is refused.
"""

from dataclasses import replace

from pipefit.api.model import Json
from pipefit.controller.attempts import HISTORY_LENGTH
from pipefit.controller.clock import now_text
from pipefit.controller.conditions import complete_conditions
from pipefit.controller.events import Events
from pipefit.controller.kinds import SIZED_RUN
from pipefit.controller.kube import ApiError, Kube
from pipefit.controller.metrics import count_oom_kills
from pipefit.controller.run import Run, lean_metadata
from pipefit.controller.run_store import RunStore
from pipefit.results.bounds import STEPS_BUDGET, bound_steps

_LONGEST_MESSAGE = 2000
# What is left for steps where a huge inline pipeline takes nearly all that etcd allows an object.
# The results of the attempt before go first.
_SHRINKING_BUDGETS = (STEPS_BUDGET, 32_000, 0)


class StatusWriter:
    def __init__(self, kube: Kube, runs: RunStore, events: Events) -> None:
        self._kube = kube
        self._runs = runs
        self._events = events

    async def save(self, run: Run, status: Json) -> Run:
        """The run as it is stored afterwards."""
        status = _completed(run, status)
        for budget in _SHRINKING_BUDGETS:
            try:
                return await self._write(run, status)
            except ApiError as error:
                if not error.too_large:
                    raise
            steps, omitted = bound_steps(status.get("steps", []), budget)
            omitted += status.get("stepsOmitted", 0)
            status = _completed(
                run, status | {"steps": steps, "stepsOmitted": omitted, "previousResults": None}
            )
        return await self._write(run, status)

    async def set_finalizers(self, run: Run, finalizers: list[str]) -> Run:
        patch = {"metadata": {"resourceVersion": run.metadata["resourceVersion"], "finalizers": finalizers}}
        metadata = await self._kube.merge(SIZED_RUN.path(*run.key), patch)
        return self._remember(replace(run, metadata=lean_metadata(metadata)))

    async def _write(self, run: Run, status: Json) -> Run:
        if status == run.status:
            return run
        # Not a merge patch, which would keep fields that are gone; nor a PUT, which needs the whole run.
        version = run.metadata["resourceVersion"]
        values = {"/metadata/resourceVersion": version, "/status": status}
        metadata = await self._kube.set_fields(f"{SIZED_RUN.path(*run.key)}/status", values)
        self._events.announce(run, status)
        count_oom_kills(run.status, status)
        return self._remember(Run(lean_metadata(metadata), run.spec, status))

    def _remember(self, run: Run) -> Run:
        self._runs.written(run)
        return run


def _completed(run: Run, status: Json) -> Json:
    status = status | {
        "observedGeneration": run.generation,
        "message": _shortened(status["message"]),
        "history": [
            entry | {"message": _shortened(entry["message"])}
            for entry in status.get("history", [])[:HISTORY_LENGTH]
        ],
    }
    conditions = complete_conditions(status, run.status, run.generation, now_text())
    status["conditions"] = [entry | {"message": _shortened(entry["message"])} for entry in conditions]
    return {name: value for name, value in status.items() if value}


def _shortened(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[: _LONGEST_MESSAGE - 3]}..."
