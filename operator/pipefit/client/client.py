"""`pipefit.Client`: submit runs, wait for them and read their results.

It talks only to the Kubernetes API server, with the user's own login. Its methods take a run, a sweep, a
schedule or a template, or the name of one, and never change the object that they are given.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from pipefit.api.edits import edited, merge_patch
from pipefit.api.model import Json
from pipefit.api.reasons import ENDED_PHASES
from pipefit.client import finding, starters
from pipefit.client.edits import as_json, new_token, require_mappings, size_fields
from pipefit.client.reading import Reader
from pipefit.client.watching import answer_to_edit
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Schedule, Starter, Stored, Sweep

if TYPE_CHECKING:
    from pipefit.client.attempts.carrying_on import Edit, RetryPlan

Pipeline = str | os.PathLike[str] | bytes | Mapping[str, Any] | Callable[..., Any]
Parameters = Mapping[str, object] | None
Quantity = str | int | float


class RetryChanges(TypedDict, total=False):
    retry_from: Sequence[str]
    pipeline: Pipeline | None
    cpu: Quantity | None
    memory: Quantity | None
    gpu: int | None
    profile: str | None
    resources: Mapping[str, object] | None
    steps: Mapping[str, Mapping[str, object]] | None


class Client(Reader):
    def submit(
        self,
        pipeline: Pipeline | None = None,
        parameters: Parameters = None,
        *,
        from_: str | None = None,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        cpu: Quantity | None = None,
        memory: Quantity | None = None,
        gpu: int | None = None,
        profile: str | None = None,
        resources: Mapping[str, object] | None = None,
        steps: Mapping[str, Mapping[str, object]] | None = None,
        capture: Sequence[str] | None = None,
        service_account: str | None = None,
        experiment: str | None = None,
        cache: bool | None = None,
        spec: Mapping[str, object] | None = None,
    ) -> Run:
        """Start a run of a compiled pipeline, a KFP pipeline function, or a `spec.pipeline` mapping.

        `from_` names one in the cluster instead, such as `workflowtemplate/train`.
        `spec` holds any further fields of a SizedRun. Without a `name` one is made from the pipeline's.
        Raises Refusal, and creates nothing, for a mistake that can be found from here.
        """
        from pipefit.client.submitting import submission

        require_mappings(labels=labels, spec=spec)
        options = {
            "capture": [capture] if isinstance(capture, str) else capture,
            "serviceAccountName": service_account,
            "kubeflow": None if experiment is None else {"experiment": experiment},
            "cache": cache,
        }
        given = size_fields(parameters, resources, steps, cpu=cpu, memory=memory, gpu=gpu, profile=profile)
        given |= {field: value for field, value in options.items() if value is not None}
        whole = edited(as_json(spec or {}), as_json(given))
        config_map, run = submission.manifests_for(
            self.cluster, pipeline, from_, name=name, spec=whole, labels=labels
        )
        submission.check(self.cluster, run["spec"], config_map)
        return Run(submission.create(self.cluster, config_map, run))

    def sweep(
        self,
        pipeline: Pipeline | None = None,
        matrix: Mapping[str, Iterable[object]] | None = None,
        *,
        sizes: Mapping[str, Iterable[Mapping[str, object]]] | None = None,
        maximize: str | None = None,
        minimize: str | None = None,
        parallelism: int | None = None,
        max_failures: int | None = None,
        from_: str | None = None,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        spec: Mapping[str, object] | None = None,
    ) -> Sweep:
        """Start a run for each combination of the parameters in `matrix` and the steps' `sizes`.

        `spec` holds what all of the runs share. The rest is as in `submit`.
        """
        from pipefit.client.submitting import submission
        from pipefit.client.submitting.manifests import made_from

        require_mappings(matrix=matrix, sizes=sizes, labels=labels, spec=spec)
        fields = starters.sweep_fields(
            matrix, sizes, maximize, minimize, parallelism=parallelism, maxFailures=max_failures
        )
        shared = as_json(spec or {})
        config_map, run = submission.manifests_for(
            self.cluster, pipeline, from_, name=name, spec=shared, labels=labels
        )
        sweep = made_from(run, Sweep.kind, fields)
        submission.check_object(self.cluster, sweep, config_map)
        return Sweep(submission.create(self.cluster, config_map, sweep))

    def backfill(
        self,
        schedule: Schedule | str,
        start: date | str,
        end: date | str | None = None,
        *,
        parallelism: int | None = None,
    ) -> Schedule:
        """Run the schedule's times from `start` to `end`, or to now. `wait` waits for these runs."""
        if isinstance(schedule, str):
            found = finding.read(self.cluster, Schedule, finding.split_kind(schedule, [Schedule.kind])[1])
        else:
            found = finding.read(self.cluster, Schedule, schedule.name, schedule.namespace)
        return self._patch(
            found, merge_patch(found.spec, starters.backfilled(found, start, end, parallelism))
        )

    def suspend(self, name: Run | Starter | str) -> Run | Starter:
        """Start no further steps of a run, or runs of a schedule or a sweep."""
        return self._patch(starters.require_support("suspend", self._fresh(name)), {"suspend": True})

    def resume(self, name: Run | Starter | str) -> Run | Starter:
        return self._patch(starters.require_support("resume", self._fresh(name)), {"suspend": None})

    @overload
    def cancel(self, run: str) -> Run: ...
    @overload
    def cancel(self, run: Stored) -> Stored: ...
    def cancel(self, run: Run | Starter | str) -> Run | Starter:
        """Ask for the run or the sweep to stop. One that has ended is left as it is."""
        found = starters.require_support("cancel", self._named(run))
        has_ended = isinstance(found, Run | Sweep) and found.finished and found.phase in ENDED_PHASES
        return found if has_ended else self._patch(found, {"cancel": True})

    def rerun(
        self,
        run: Run | str,
        parameters: Parameters = None,
        *,
        cpu: Quantity | None = None,
        memory: Quantity | None = None,
        gpu: int | None = None,
        profile: str | None = None,
        resources: Mapping[str, object] | None = None,
        steps: Mapping[str, Mapping[str, object]] | None = None,
        cache: bool | None = None,
    ) -> Run:
        """Start another attempt from the beginning, with these parameters and sizes over the run's own."""
        from pipefit.client.submitting import submission

        run = self.get(run)
        given = size_fields(parameters, resources, steps, cpu=cpu, memory=memory, gpu=gpu, profile=profile)
        given |= {} if cache is None else {"cache": cache}
        spec = edited(run.spec, as_json(given) | {"rerunToken": new_token(), "cancel": None})
        if given:
            # A new attempt replaces the steps in status, so a typo must not get that far.
            submission.check(self.cluster, spec, namespace=run.namespace)
        return self._patch(run, merge_patch(run.spec, spec) | {"cancel": None})

    @overload
    def retry(
        self, run: Run | str, parameters: Parameters = None, **changes: Unpack[RetryChanges]
    ) -> Run: ...
    @overload
    def retry(self, run: Sweep, parameters: Parameters = None, **changes: Unpack[RetryChanges]) -> Sweep: ...
    def retry(
        self, run: Run | Sweep | str, parameters: Parameters = None, **changes: Unpack[RetryChanges]
    ) -> Run | Sweep:
        """Carry a failed or cancelled run on, keeping its finished steps. Takes the sizes of `rerun`.

        `retry_from` names succeeded steps that are to run again, and `pipeline` is a mended one.
        For a sweep it carries on the failed runs, a few at once.
        Raises Refusal, and changes nothing, for a run that cannot be carried on.
        """
        from pipefit.client.attempts.carrying_on import retry_edit
        from pipefit.client.attempts.sweeps import retried_sweep

        if isinstance(found := starters.require_support("retry", self._named(run)), Run):
            return self._apply(retry_edit(found, parameters, **changes))
        assert isinstance(found, Sweep)
        return self._patch(
            found, merge_patch(found.spec, retried_sweep(self.cluster, found, parameters, **changes))
        )

    def plan_retry(
        self, run: Run | str, parameters: Parameters = None, **changes: Unpack[RetryChanges]
    ) -> "RetryPlan":
        """What `retry` would keep and what it would run. Changes nothing."""
        from pipefit.client.attempts.carrying_on import plan, retry_edit

        return plan(self.cluster, retry_edit(self.get(run), parameters, **changes))

    def resize(
        self,
        run: Run | str,
        *,
        cpu: Quantity | None = None,
        memory: Quantity | None = None,
        gpu: int | None = None,
        profile: str | None = None,
        resources: Mapping[str, object] | None = None,
        steps: Mapping[str, Mapping[str, object]] | None = None,
    ) -> Run:
        """Lay these sizes over the run's own, under `updatePolicy: KeepProgress`.

        Waits briefly for the operator, and raises Refusal if that does not take them.
        """
        from pipefit.client.attempts.carrying_on import resize_edit

        sizes = size_fields(None, resources, steps, cpu=cpu, memory=memory, gpu=gpu, profile=profile)
        return answer_to_edit(self.cluster, self._apply(resize_edit(self.get(run), sizes)))

    def delete(self, run: Run | Starter | str) -> None:
        """Delete a run with its results, Workflows and ConfigMap, or a schedule or sweep with its runs."""
        found = self._named(run)
        self.cluster.request("DELETE", self.cluster.path(found.kind, found.name, found.namespace))

    def _named(self, name: Run | Starter | str) -> Run | Starter:
        """A bare name is only ever a run's here, so that a slip cannot stop or delete a whole sweep."""
        return self.get(name) if isinstance(name, str) and "/" not in name else self._fresh(name)

    def _apply(self, edit: "Edit") -> Run:
        from pipefit.client.attempts.carrying_on import plan
        from pipefit.client.submitting import submission

        with submission.as_far_as_readable():
            plan(self.cluster, edit)
        if edit.config_map:
            submission.add_config_map(self.cluster, edit.config_map, edit.run.manifest)
        return self._patch(edit.run, merge_patch(edit.run.spec, edit.spec))

    def _patch(self, known: Stored, spec: Json) -> Stored:
        path, patch = (
            self.cluster.path(known.kind, known.name, known.namespace),
            {"metadata": {"uid": known.uid}, "spec": spec},
        )
        return type(known)(self.cluster.request("PATCH", path, patch))
