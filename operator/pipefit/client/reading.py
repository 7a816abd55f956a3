"""The half of `pipefit.Client` that changes nothing."""

import builtins
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import chain, takewhile
from operator import attrgetter
from typing import TYPE_CHECKING, Self, overload

from pipefit.api.checks.resources import is_object_name
from pipefit.api.model import Json
from pipefit.api.names import OWNER_LABELS
from pipefit.client import finding, starters
from pipefit.client.cluster import Cluster
from pipefit.client.errors import NotFoundError
from pipefit.client.logs import LogLine, follow_logs, read_logs
from pipefit.client.reports.usage import By, Usage, add_up
from pipefit.client.watching import watch_run
from pipefit.kube import kinds
from pipefit.kube.blocking import PAGE_SIZE
from pipefit.lifecycle.starting.children import child_of
from pipefit.results.stored.run import Run, packed_run
from pipefit.results.stored.starters import Schedule, Starter, Stored, Sweep, Template

if TYPE_CHECKING:
    from pipefit.client.reports.suggestions import Suggestions


class Reader:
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

    def get(self, run: Run | str, *, attempt: int | None = None) -> Run:
        """The run as it is now, or what is left of an earlier `attempt`."""
        if attempt is not None:
            from pipefit.client.attempts.earlier import attempt_of

            return attempt_of(self.cluster, self.get(run), attempt)
        if isinstance(run, str):
            return finding.read(self.cluster, Run, finding.split_kind(run, [Run.kind])[1])
        return finding.read(self.cluster, Run, run.name, run.namespace)

    def find(self, name: str) -> Run | Starter:
        """The run, sweep, schedule or template of this name. `sweep/NAME` and the like say which."""
        return finding.find(self.cluster, name)

    def runs_of(self, owner: Run | Starter | str) -> builtins.list[Run]:
        """A sweep's runs, best first, or those that a schedule or a template keeps, oldest first."""
        found = owner if isinstance(owner, Starter) else self._fresh(owner)
        if isinstance(found, Run):
            return [found]
        if isinstance(found, Template):
            return found.workflows()
        path = self.cluster.path(Run.kind, namespace=found.namespace)
        listed = self.cluster.items(path, f"{OWNER_LABELS[found.kind]}={found.name}")
        runs = [
            packed_run(one) for one in listed if (child := child_of(one)) and child.owner_uid == found.uid
        ]
        return starters.in_order(found, runs)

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
        runs: Iterable[Run | Starter | str] | Run | Starter | str | None = None,
        labels: str | Mapping[str, str] | None = None,
        *,
        all_namespaces: bool = False,
        since: datetime | timedelta | None = None,
        by: By = "step",
    ) -> Usage:
        """What these runs requested, used and wasted. By default, those of `list` and of all templates."""
        if runs is None:
            templates = finding.templates(self.cluster, _selector(labels), all_namespaces)
            chosen = chain(
                map(Run, self._listed(labels, all_namespaces)), *map(Template.workflows, templates)
            )
        elif labels or all_namespaces:
            raise ValueError("pass either runs, or labels and all_namespaces to select them, not both")
        else:
            chosen = chain.from_iterable(
                map(self.runs_of, [runs] if isinstance(runs, Run | Starter | str) else runs)
            )
        start = datetime.now(UTC) - since if isinstance(since, timedelta) else since and since.astimezone(UTC)
        return add_up(chosen, by, start)

    def suggest(self, run_or_key: Run | Starter | str) -> "Suggestions":
        """Sizes from the SizeHistory of a run's pipeline, or of a usage key. A run of that name wins."""
        from pipefit.client.reports.suggestions import suggestions_in

        subject: Run | Starter | str = run_or_key
        if not isinstance(subject, str) or is_object_name(subject) or finding.has_kind(subject):
            try:
                subject = self._fresh(subject)
            except NotFoundError:
                if not isinstance(subject, str):
                    raise
        runs = self.runs_of(subject) if isinstance(subject, Schedule | Sweep) else []
        return suggestions_in(
            self.cluster, starters.as_run(subject, runs) if isinstance(subject, Starter) else subject
        )

    @overload
    def watch(self, run: str, timeout: float | None = None) -> Iterator[Run]: ...
    @overload
    def watch(self, run: Stored, timeout: float | None = None) -> Iterator[Stored]: ...
    def watch(self, run: Run | Starter | str, timeout: float | None = None) -> Iterator[Run | Starter]:
        """The run, sweep or backfill now and after each change, until it has finished."""
        return watch_run(
            self.cluster, self.get(run) if isinstance(run, str) else run, timeout, time.monotonic()
        )

    @overload
    def wait(self, run: str, timeout: float | None = None) -> Run: ...
    @overload
    def wait(self, run: Stored, timeout: float | None = None) -> Stored: ...
    def wait(self, run: Run | Starter | str, timeout: float | None = None) -> Run | Starter:
        """The same once it has finished, whether well or not. Raises WaitTimeout after `timeout` seconds."""
        states: Iterator[Run | Starter] = self.watch(run, timeout)
        return deque(states, maxlen=1)[0]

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

    def close(self) -> None:
        self.cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listed(
        self, labels: str | Mapping[str, str] | None, all_namespaces: bool, page_size: int = PAGE_SIZE
    ) -> Iterator[Json]:
        path = kinds.SIZED_RUN.path() if all_namespaces else self.cluster.path("SizedRun")
        return self.cluster.items(path, _selector(labels), page_size)

    def _known(self, run: Run | str) -> Run:
        return self.get(run) if isinstance(run, str) else run

    def _fresh(self, known: Run | Starter | str) -> Run | Starter:
        if isinstance(known, str):
            return self.find(known)
        if isinstance(known, Run):
            return self.get(known)
        return finding.read(self.cluster, type(known), known.name, known.namespace)


def _selector(labels: str | Mapping[str, str] | None) -> str | None:
    return (
        ",".join(f"{k}={v}" for k, v in labels.items()) if isinstance(labels, Mapping) else labels
    ) or None
