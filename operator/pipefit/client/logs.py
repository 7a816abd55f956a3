"""The logs of a run's steps, read from their pods. Unlike results, they go when the pods do."""

import queue
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pipefit.api.names import LAUNCHER_ANNOTATION, ROLE_LABEL, WORKFLOW_LABEL
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ClusterError, NotFoundError
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import Step, UnknownName, parse_time

# Further steps wait their turn. Their logs stay with their pods, so none is lost.
_MOST_STREAMS = 20
_RETRY_SECONDS = 1
_LISTING_SECONDS = 2

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)")
# Argo's executor writes into the step's log: a few lines, and one for each output. Its warnings are kept,
# but for those about the counters of the other cgroup version.
_EXECUTOR_LINE = re.compile(
    r"time=\S+ level=(?:(?i:info|debug) |\w+ (?=.*open /sys/fs/cgroup/\S+ no such file))msg=.* argo=true\b"
)
_MOST_EXECUTOR_LINES = 500


class LogLine(NamedTuple):
    step: str
    text: str
    # The text is not the step's own: it says why there is no log.
    missing: bool = False


# What a thread reports: a line, the run's new state, or a workload's new pod in the form of a Step.
_Report = LogLine | Run | Step


def read_logs(
    cluster: Cluster, run: Run, name: str | None, tail: int | None, replaced: Container[str] = ()
) -> Iterator[LogLine]:
    """What has been written so far, step after step. The `replaced` pods are no longer this attempt's."""
    steps = run.steps if name is None else run.find_steps(name)
    readable = _with_logs(steps, run)
    if not steps:
        yield LogLine(run.name, f"there are no steps{run.gaps()}", missing=True)
    for step in readable or steps:
        if readable and step.pod_name in replaced:
            fate = (
                f"a retry did not keep it, so its pod of attempt {run.attempt} is gone, and its log with it"
            )
            yield LogLine(step.name, fate, missing=True)
        elif readable:
            yield from _log_of(cluster, run, step, tail)
        else:
            yield LogLine(step.name, _why_no_log(step), missing=True)


def follow_logs(
    cluster: Cluster, states: Iterable[Run], name: str | None, tail: int | None
) -> Iterator[LogLine]:
    """Lines as they are written, also of steps and tries that start later, until the run finishes."""
    return _LogStreamer(cluster, name, tail).follow(states)


class _LogStreamer:
    """One thread watches the run and one reads each pod. All report to the caller's thread by a queue."""

    def __init__(self, cluster: Cluster, name: str | None, tail: int | None) -> None:
        self._cluster, self._name, self._tail = cluster, name, tail
        self._reports: queue.Queue[_Report | Exception | None] = queue.Queue(1000)
        self._abandoned = threading.Event()
        self._threads = 0
        self._run: Run | None = None

    def follow(self, states: Iterable[Run]) -> Iterator[LogLine]:
        waiting: dict[object, Step] = {}
        seen: set[object] = set()
        run = None
        self._start(lambda: self._until_done(states))
        try:
            while self._threads:
                report = self._reports.get()
                if isinstance(report, LogLine):
                    yield report
                elif isinstance(report, Exception):
                    raise report
                elif report is None:
                    self._threads -= 1
                elif isinstance(report, Step):
                    waiting[report.name] = report
                else:
                    run = self._run = report
                    pods = {_log_identity(run, step): step for step in _with_logs(self._steps(run), run)}
                    waiting |= {pod: step for pod, step in pods.items() if pod not in seen}
                    seen |= pods.keys()
                while run and waiting and self._threads <= _MOST_STREAMS:
                    self._read(run, waiting.pop(next(iter(waiting))))
            if run and not seen:
                yield from read_logs(self._cluster, run, self._name, self._tail)
        finally:
            self._abandoned.set()

    def _steps(self, run: Run) -> list[Step]:
        if not run.current and run.completion_time:
            return []  # Just after a rerun, these are the steps of the attempt before.
        with suppress(UnknownName):  # It may not have started yet.
            return run.steps if self._name is None else run.find_steps(self._name)
        return []

    def _until_done(self, states: Iterable[Run]) -> Iterator[Run]:
        for run in states:
            yield run
            # One step, named in full, is over when it ends. A loop or a group may still gain members.
            steps = self._steps(run)
            if [step.name for step in steps] == [self._name] and steps[0].completion_time:
                return

    def _read(self, run: Run, step: Step) -> None:
        if step.workload:
            self._start(lambda: self._new_pods(run, step))
        else:
            self._start(lambda: _pod_log(self._cluster, run, step, self._tail, follow=True))

    def _new_pods(self, run: Run, role: Step) -> Iterator[Step]:
        """Until the step has ended. No status tells when its workload makes a pod."""
        seen: set[str] = set()
        while not self._abandoned.is_set():
            latest = self._run or run
            parts = (part for step in latest.steps for part in step.parts if part.name == role.name)
            goes_on = any(
                _log_identity(latest, p) == _log_identity(run, role) and not p.completion_time for p in parts
            )
            for pod in _pods_of(self._cluster, run, role):
                if pod.name not in seen:
                    seen.add(pod.name)
                    yield pod
            if not goes_on or latest.finished:
                return
            time.sleep(_LISTING_SECONDS)

    def _start(self, source: Callable[[], Iterable[_Report]]) -> None:
        def work() -> None:
            try:
                for item in source():
                    if not self._report(item):
                        return
            except Exception as error:
                self._report(error)
            self._report(None)

        self._threads += 1
        threading.Thread(target=work, daemon=True).start()

    def _report(self, item: _Report | Exception | None) -> bool:
        while not self._abandoned.is_set():
            with suppress(queue.Full):
                self._reports.put(item, timeout=_RETRY_SECONDS)
                return True
        return False


def _log_identity(run: Run, step: Step) -> object:
    """After a retry or a preemption, a new pod has the name of the old one."""
    return (
        step.kept_from or run.attempt,
        step.tries,
        step.pod_name,
        step.container,
        step.workload and step.name,
    )


def _with_logs(steps: list[Step], run: Run) -> list[Step]:
    """Those that have started a container. A containerSet stands for its members, which share its pod."""
    pods = {step.name: step.pod_name for step in run.steps if step.pod_name}
    sets = {name: group for name, pod in pods.items() if pods.get(group := name.rpartition("/")[0]) == pod}
    wanted = {step.name for step in steps}
    wanted |= {member for member, group in sets.items() if group in wanted}
    wanted -= set(sets.values())
    wanted |= {part.name for step in steps for part in step.parts if part.workload or part.oom_killed}
    return [
        one
        for step in run.steps
        if step.pod_name and (step.phase != "Pending" or "exitCode" in step.outputs)
        for one in (step, *step.parts)
        if one.name in wanted
    ]


def _pods_of(cluster: Cluster, run: Run, role: Step) -> list[Step]:
    """Those that a role of a workload has now, each as a step."""
    selector = f"{WORKFLOW_LABEL}={run.workflow_name},{ROLE_LABEL}={role.short_name}"
    pods = []
    for pod in cluster.items(cluster.path("Pod", None, run.namespace), selector):
        metadata = pod["metadata"]
        launcher = metadata.get("annotations", {}).get(LAUNCHER_ANNOTATION)
        # After a retry, the step's new pod has the name of the one that launched an earlier workload.
        created = parse_time(metadata.get("creationTimestamp"))
        is_earlier = created and role.start_time and created < role.start_time
        if launcher is None or (launcher == role.pod_name and not is_earlier):
            entry = {"podName": metadata["name"], "container": role.container, "phase": role.phase}
            pods.append(Step(entry | {"name": f"{role.name}/{metadata['name']}"}))
    return pods


def _log_of(cluster: Cluster, run: Run, step: Step, tail: int | None) -> Iterator[LogLine]:
    pods = _pods_of(cluster, run, step) if step.workload else [step]
    if not pods and step.replicas != 0:
        yield LogLine(step.name, f"its {step.workload} has no such pods yet, or no longer", missing=True)
    for pod in pods:
        yield from _pod_log(cluster, run, pod, tail, follow=False)


def _why_no_log(step: Step) -> str:
    if step.cached:
        return "it was taken from the cache, so nothing ran"
    if step.phase == "Pending":
        return f"it has not started{': ' if step.message else ''}{step.message}"
    return "it was skipped" if step.phase == "Skipped" else "it runs no pod"


def _pod_log(cluster: Cluster, run: Run, step: Step, tail: int | None, follow: bool) -> Iterator[LogLine]:
    pod = cluster.path("Pod", step.pod_name, run.namespace)
    log, ended = _Log(cluster, pod, step.container), not follow
    while True:
        problem = None
        try:
            if tail is None:
                yield from (LogLine(step.name, text) for text in log.read(follow=follow))
            else:
                last = deque(log.read(most=tail + _MOST_EXECUTOR_LINES), maxlen=tail)
                yield from (LogLine(step.name, text) for text in last)
                tail = None
        except NotFoundError:
            if not log.latest:
                archived = step.artifacts.get(f"{step.container}-logs")
                fate = f"; Argo archived its log at {archived}" if archived else ", and its log with it"
                yield LogLine(step.name, f"its pod {step.pod_name} is gone{fate}", missing=True)
            return
        except ClusterError as error:
            if error.status in (401, 403) or not (follow or error.status):
                raise
            problem = str(error)
        if ended:
            if problem:
                yield LogLine(step.name, problem, missing=True)
            return
        # A stream also ends when a proxy or the kubelet finds it idle, and fails until the container starts.
        # So it is opened again, and once more after the container's end for whatever came in between.
        ended = _has_ended(cluster, pod, step.container)
        time.sleep(0 if ended else _RETRY_SECONDS)


class _Log:
    """One container's log. Each read goes on where the last one stopped."""

    def __init__(self, cluster: Cluster, pod: str, container: str) -> None:
        self._cluster, self._path, self._container = cluster, f"{pod}/log", container
        self.latest = ""

    def read(self, *, follow: bool = False, most: int | None = None) -> Iterator[str]:
        # The kubelet's times have a fixed width, so they compare as text. It takes only whole seconds.
        known = self.latest
        query = {
            "container": self._container,
            "timestamps": True,
            "follow": follow or None,
            "tailLines": most,
            "sinceTime": f"{known[:19]}{known[29:]}" or None,
        }
        for line in self._cluster.lines(self._path, query, None if follow else 60):
            stamp, _, text = line.decode(errors="replace").partition(" ")
            if not _STAMP.fullmatch(stamp):  # The rest of a very long line, or the kubelet's own complaint.
                stamp, text = self.latest, line.decode(errors="replace")
            if stamp > known or not known:
                self.latest, known = stamp, ""
                if not _EXECUTOR_LINE.match(text):
                    yield text


def _has_ended(cluster: Cluster, pod: str, container: str) -> bool:
    try:
        status = cluster.get(pod).get("status", {})
    except ClusterError as error:
        return error.status in (401, 403, 404)
    entries = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
    states = [entry["state"] for entry in entries if entry["name"] == container]
    return status.get("phase") in ("Succeeded", "Failed") or any("terminated" in state for state in states)
