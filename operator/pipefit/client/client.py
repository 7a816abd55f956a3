"""`pipefit.Client`: submit runs, wait for them and read their results.

It talks only to the Kubernetes API server, with the user's own login. Its methods take a run or a run's name,
and return a fresh `Run`.
"""

import builtins
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from pipefit.api.edits import edited, merge_patch
from pipefit.api.model import Json
from pipefit.api.names import history_name
from pipefit.api.problems import Refusal, quote
from pipefit.api.reasons import ENDED_PHASES
from pipefit.api.resource_checks import is_object_name
from pipefit.client.cluster import Cluster
from pipefit.client.edits import new_token, require_mappings, size_fields
from pipefit.client.errors import ClusterError, NotFoundError
from pipefit.client.logs import LogLine, follow_logs, read_logs
from pipefit.client.usage import By, Usage, add_up
from pipefit.client.watching import answer_to_edit, watch_run
from pipefit.kube import kinds
from pipefit.kube.blocking import PAGE_SIZE
from pipefit.results.stored.run import Run, packed_run

if TYPE_CHECKING:
    from pipefit.client.attempts.carrying_on import Edit, RetryPlan
    from pipefit.client.suggestions import Suggestions

Pipeline = str | os.PathLike[str] | bytes | Mapping[str, Any] | Callable[..., Any]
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


class Client:
    def __init__(
        self,
        namespace: str | None = None,
        *,
        kubeconfig: str | os.PathLike[str] | None = None,
        context: str | None = None,
        request_timeout: float = 60,
    ) -> None:
        """The cluster and namespace are those that kubectl would use, or in a pod its own."""
        self.cluster = Cluster(namespace, os.fspath(kubeconfig or ""), context, request_timeout)

    @property
    def namespace(self) -> str:
        return self.cluster.namespace

    def submit(
        self,
        pipeline: Pipeline,
        parameters: Mapping[str, object] | None = None,
        *,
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

        `spec` holds any further fields of a SizedRun. Without a `name` one is made from the pipeline's.
        Raises Refusal, and creates nothing, for a mistake that can be found from here.
        """
        from pipefit.client import submission

        require_mappings(labels=labels, spec=spec)
        options = {
            "capture": [capture] if isinstance(capture, str) else capture,
            "serviceAccountName": service_account,
            "kubeflow": None if experiment is None else {"experiment": experiment},
            "cache": cache,
        }
        given = size_fields(parameters, resources, steps, cpu=cpu, memory=memory, gpu=gpu, profile=profile)
        given |= {field: value for field, value in options.items() if value is not None}
        source, stem = submission.read_source(pipeline)
        whole = edited(submission.as_json(spec or {}), submission.as_json(given))
        config_map, run = submission.prepare(source, name or submission.unique_name(stem), whole, labels)
        submission.check(self.cluster, run["spec"], config_map)
        return Run(submission.create(self.cluster, config_map, run))

    def get(self, run: Run | str, *, attempt: int | None = None) -> Run:
        """The run as it is now, or what is left of an earlier `attempt`."""
        if attempt is not None:
            from pipefit.client.attempts.earlier import attempt_of

            return attempt_of(self.cluster, self.get(run), attempt)
        name, namespace = (run, self.namespace) if isinstance(run, str) else (run.name, run.namespace)
        try:
            return Run(self.cluster.get(self.cluster.path("SizedRun", name, namespace)))
        except NotFoundError:
            message = f"there is no run {quote(name)} in namespace {namespace}; see `pipefit list`"
            raise NotFoundError(message, 404) from None

    def list(
        self,
        labels: str | Mapping[str, str] | None = None,
        *,
        all_namespaces: bool = False,
        page_size: int = PAGE_SIZE,
    ) -> builtins.list[Run]:
        """The runs with these labels, or that match this label selector, oldest first."""
        runs = map(packed_run, self._listed(labels, all_namespaces, page_size))
        return sorted(runs, key=attrgetter("creation_time"))

    def usage(
        self,
        runs: Iterable[Run | str] | Run | str | None = None,
        labels: str | Mapping[str, str] | None = None,
        *,
        all_namespaces: bool = False,
        since: datetime | timedelta | None = None,
        by: By = "step",
    ) -> Usage:
        """What these runs, or else those that `list` would give, requested, used and wasted."""
        if runs is None:
            chosen = map(Run, self._listed(labels, all_namespaces))
        elif labels or all_namespaces:
            raise ValueError("pass either runs, or labels and all_namespaces to select them, not both")
        else:
            chosen = map(self.get, [runs] if isinstance(runs, Run | str) else runs)
        start = datetime.now(UTC) - since if isinstance(since, timedelta) else since and since.astimezone(UTC)
        return add_up(chosen, by, start)

    def suggest(self, run_or_key: Run | str) -> "Suggestions":
        """Sizes from the SizeHistory of a run's pipeline, or of a usage key. A run of that name wins."""
        from pipefit.api.history import read_history
        from pipefit.api.parsing import parse_spec
        from pipefit.api.references import NotFound, References
        from pipefit.client.dry_run import render_in
        from pipefit.client.suggestions import suggestions, usage_key

        run = None if isinstance(run_or_key, str) else self.get(run_or_key)
        if isinstance(run_or_key, str) and is_object_name(run_or_key):
            with suppress(NotFoundError):
                run = self.get(run_or_key)
        key = usage_key(run) if run else str(run_or_key)
        name, namespace = history_name(key), (run and run.namespace) or self.namespace
        try:
            history, damage = read_history(
                name, self.cluster.get(self.cluster.path("SizeHistory", name, namespace))
            )
        except NotFoundError:
            absent = f"{'' if run else 'run and no '}history of {quote(key)} in namespace {namespace}"
            advice = "a measured run makes one, and `kubectl get szh` lists those there are"
            raise NotFoundError(f"there is no {absent}; {advice}", 404) from None
        if damage:
            raise ClusterError(damage)
        found = suggestions(key, history, run)
        if run and found.changes:
            # Only the pipeline knows every name by which a key may reach a step.
            try:
                with suppress(ClusterError, NotFound):
                    spec = parse_spec(run.spec | {"steps": found.steps})
                    render_in(self.cluster, namespace, spec, References({}, complete=False))
            except Refusal as refusal:
                found.remarks.append(f"with these sizes run {run.name} would be Rejected: {refusal}")
        return found

    def watch(self, run: Run | str, timeout: float | None = None) -> Iterator[Run]:
        """The run now and after each change, until it has finished."""
        return watch_run(self.cluster, self._known(run), timeout, time.monotonic())

    def wait(self, run: Run | str, timeout: float | None = None) -> Run:
        """The run once it has finished, whether well or not. Raises WaitTimeout after `timeout` seconds."""
        return self.wait_all([run], timeout)[0]

    def wait_all(self, runs: Iterable[Run | str], timeout: float | None = None) -> builtins.list[Run]:
        """As `wait`, with one timeout for them all."""
        # A generator may be what submits them, and they should all run side by side.
        known = [self._known(run) for run in ([runs] if isinstance(runs, Run | str) else runs)]
        started, finished = time.monotonic(), []
        for run in known:
            finished += [state for state in watch_run(self.cluster, run, timeout, started) if state.finished]
        return finished

    def logs(
        self,
        run: Run | str,
        step: str | None = None,
        *,
        follow: bool = False,
        tail: int | None = None,
        attempt: int | None = None,
    ) -> Iterator[LogLine]:
        """The lines that a step, or every step, has written. `tail` keeps the last ones of each."""
        if attempt is not None:
            from pipefit.client.attempts.earlier import attempt_of, replaced_pods

            run = self.get(run)
            if (chosen := attempt_of(self.cluster, run, attempt)).completion_time:
                return read_logs(self.cluster, chosen, step, tail, replaced_pods(self.cluster, run, chosen))
        if follow:
            states = takewhile(lambda state: attempt in (None, state.attempt or 1), self.watch(run))
            return follow_logs(self.cluster, states, step, tail)
        return read_logs(self.cluster, self.get(run), step, tail)

    def cancel(self, run: Run | str) -> Run:
        """Ask for the run to stop. One that has ended is left as it is."""
        run = self.get(run)
        return run if run.finished and run.phase in ENDED_PHASES else self._patch(run, {"cancel": True})

    def rerun(
        self,
        run: Run | str,
        parameters: Mapping[str, object] | None = None,
        *,
        cpu: Quantity | None = None,
        memory: Quantity | None = None,
        gpu: int | None = None,
        profile: str | None = None,
        resources: Mapping[str, object] | None = None,
        steps: Mapping[str, Mapping[str, object]] | None = None,
    ) -> Run:
        """Start another attempt from the beginning, with these parameters and sizes over the run's own."""
        from pipefit.client import submission

        run = self.get(run)
        given = size_fields(parameters, resources, steps, cpu=cpu, memory=memory, gpu=gpu, profile=profile)
        spec = edited(run.spec, submission.as_json(given) | {"rerunToken": new_token(), "cancel": None})
        if given:
            # A new attempt replaces the steps in status, so a typo must not get that far.
            submission.check(self.cluster, spec, namespace=run.namespace)
        return self._patch(run, merge_patch(run.spec, spec) | {"cancel": None})

    def retry(
        self, run: Run | str, parameters: Mapping[str, object] | None = None, **changes: Unpack[RetryChanges]
    ) -> Run:
        """Carry a failed or cancelled run on, keeping its finished steps. Takes the sizes of `rerun`.

        `retry_from` names succeeded steps that are to run again, and `pipeline` is a mended one.
        Raises Refusal, and changes nothing, for a run that cannot be carried on.
        """
        from pipefit.client.attempts.carrying_on import retry_edit

        return self._apply(retry_edit(self.get(run), parameters, **changes))

    def plan_retry(
        self, run: Run | str, parameters: Mapping[str, object] | None = None, **changes: Unpack[RetryChanges]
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

    def delete(self, run: Run | str) -> None:
        """Delete the run, and with it its results, its Workflows and its ConfigMap."""
        run = self.get(run)
        self.cluster.request("DELETE", self.cluster.path("SizedRun", run.name, run.namespace))

    def close(self) -> None:
        self.cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listed(
        self, labels: str | Mapping[str, str] | None, all_namespaces: bool, page_size: int = PAGE_SIZE
    ) -> Iterator[Json]:
        if isinstance(labels, Mapping):
            labels = ",".join(f"{key}={value}" for key, value in labels.items())
        path = kinds.SIZED_RUN.path() if all_namespaces else self.cluster.path("SizedRun")
        return self.cluster.items(path, labels or None, page_size)

    def _known(self, run: Run | str) -> Run:
        return self.get(run) if isinstance(run, str) else run

    def _apply(self, edit: "Edit") -> Run:
        from pipefit.client import submission
        from pipefit.client.attempts.carrying_on import plan

        with submission.as_far_as_readable():
            plan(self.cluster, edit)
        if edit.config_map:
            submission.add_config_map(self.cluster, edit.config_map, edit.run.manifest)
        return self._patch(edit.run, merge_patch(edit.run.spec, edit.spec))

    def _patch(self, run: Run, spec: Json) -> Run:
        path = self.cluster.path("SizedRun", run.name, run.namespace)
        return Run(self.cluster.request("PATCH", path, {"metadata": {"uid": run.uid}, "spec": spec}))
