"""Follows one run, sweep or backfill by watch until it finishes.

Each round lists the run and watches from there, so an expired watch, a dropped connection and a restarted API
server all recover the same way.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress

from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Phase, Reason
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ClusterError, NotFoundError, UnreachableError, WaitTimeout
from pipefit.kube.decoding import read_json
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Stored

_ROUND_SECONDS = 240
_GRACE_SECONDS = 5
_ANSWER_SECONDS = 10
_LONGEST_OUTAGE_SECONDS = 300


def watch_run(cluster: Cluster, run: Stored, timeout: float | None, started: float) -> Iterator[Stored]:
    """The run as it is now and after each change. The last one has finished."""
    deadline = math.inf if timeout is None else started + timeout
    seen, outage_began, failures = None, math.inf, 0
    while True:
        try:
            for run in _round(cluster, run, deadline):  # noqa: B020
                outage_began, failures = math.inf, 0
                if (version := run.manifest["metadata"]["resourceVersion"]) != seen:
                    seen = version
                    yield run
                if run.finished:
                    return
        except UnreachableError:
            outage_began, failures = min(outage_began, time.monotonic()), failures + 1
            if time.monotonic() >= min(deadline, outage_began + _LONGEST_OUTAGE_SECONDS) and failures > 1:
                raise
        if time.monotonic() >= deadline:
            raise WaitTimeout(
                f"{run.noun} {run.name} has not finished after {timeout:g}s; it is {run.state}", run
            )
        time.sleep(min(0.2 * 2 ** min(failures, 5), max(deadline - time.monotonic(), 0)))


def once_observed(cluster: Cluster, known: Stored, seconds: float) -> Stored | None:
    """The object once the operator has seen its spec. None if that takes longer, or cannot be read."""
    with suppress(ClusterError, WaitTimeout):
        return next(
            (now for now in watch_run(cluster, known, seconds, time.monotonic()) if now.observed), None
        )
    return None


def answer_to_edit(cluster: Cluster, run: Run) -> Run:
    """The run once the operator has seen the edit, or as it is if that takes long.

    Raises Refusal if the operator does not take it.
    """
    run = once_observed(cluster, run, _ANSWER_SECONDS) or run
    objections = [run.status] if run.phase == Phase.REJECTED else []
    pending = (one for one in run.status.get("conditions", ()) if one["type"] == "UpdatePending")
    # With that as its reason too, the edit only waits for the attempt to end.
    objections += [one for one in pending if one["reason"] != "UpdatePending"]
    if run.observed and objections:
        reason = next((known for known in Reason if known == objections[0]["reason"]), Reason.UNSUPPORTED)
        stays = "The edit stays in the spec until you correct or undo it"
        raise Refusal(Problem(reason, f"{objections[0]['message']}. {stays}"))
    return run


def _round(cluster: Cluster, known: Stored, deadline: float) -> Iterator[Stored]:
    path = cluster.path(known.kind, namespace=known.namespace)
    selector = {"fieldSelector": f"metadata.name={known.name}"}
    deleted = NotFoundError(f"{known.noun} {known.name} was deleted before it finished")
    listed = cluster.get(path, selector)
    if not listed["items"] or listed["items"][0]["metadata"]["uid"] != known.uid:
        raise deleted
    yield type(known)(listed["items"][0])
    if (left := deadline - time.monotonic()) <= 0:
        return
    seconds = math.ceil(min(left, _ROUND_SECONDS))
    query = {
        "watch": "true",
        "resourceVersion": listed["metadata"]["resourceVersion"],
        "timeoutSeconds": seconds,
    }
    for line in cluster.lines(path, selector | query, seconds + _GRACE_SECONDS):
        try:
            event = read_json(line)
        except ValueError:  # A line that a proxy cut short.
            return
        if event["type"] == "DELETED":
            raise deleted
        if event["type"] == "ERROR":
            return
        yield type(known)(event["object"])
