"""Playing `decide` against a script, and the answers that scripts are made of."""

import math

from pipefit.api.definition import definition_hash, part_hashes
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound
from pipefit.api.status.run import KubeflowStatus
from pipefit.api.timestamps import timestamp
from pipefit.lifecycle.decide import decide
from pipefit.lifecycle.facts import Facts, Observation, Prepared, Verb, Waiting
from pipefit.lifecycle.resolved import resolve
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.results.argo.workflow import read_workflow
from tests.controller.argo_stand_in import has_node
from tests.recordings.argo import load

NOW = 1_800_000_000
SPEC = {"pipeline": {"inline": "first"}}
EDIT = {"rerunToken": "again"}
HASH = definition_hash(SPEC)
RESERVATION = KubeflowStatus(run_id="id")

READY = Prepared(resolve("sha256:0", [], []).replace(definition_hash=HASH), needs_reservation=False)
READY_FOR_KUBEFLOW = READY._replace(needs_reservation=True)
INVALID = Refusal(Problem(Reason.INVALID_SPEC, "invalid"))
REFUSED = Refusal(Problem(Reason.SUBMISSION_REFUSED, "refused"))
MISSING = NotFound(Problem(Reason.PIPELINE_NOT_FOUND, "missing"))
DOWN = Waiting(Reason.KUBEFLOW_UNAVAILABLE, "down")


def seen(scenario, state=None, **flags):
    recording = load(scenario)
    workflow = recording.first(state) if state else recording.last
    return Observation(read_workflow(workflow), "workflow", timestamp(NOW - 60), **flags)


def new(**flags):
    return seen("success", lambda workflow: "status" not in workflow, **flags)


def working(**flags):
    return seen("success", has_node("train", "Running"), **flags)


NEW, WORKING, SUCCEEDED, FAILED = new(resolved=READY.resolved), working(), seen("success"), seen("failure")
STOPPING, STOPPED = working(stopped=True), seen("stop", stopped=True)
WAITS_FOR_ROOM = seen("unschedulable", has_node("train", "Pending", "Unschedulable"))

CANCEL, SUSPEND = {"cancel": True}, {"suspend": True}
KEEP, REPLACE = {"updatePolicy": "KeepProgress"}, {"updatePolicy": "Replace"}
SIZE, RETRY = {"resources": {"memory": "2Gi"}}, {"retryToken": "1"}


def play(status, spec, script, started=(), restarted=(), **metadata):
    """The last decision, if `decide` asks for exactly the actions of the script. Pods are never there."""
    metadata = {"namespace": "team", "name": "run", "uid": "1", "generation": 1, **metadata}
    run = StoredSizedRun({"metadata": metadata, "spec": SPEC | spec, "status": status})
    facts, script = Facts(frozenset(started), frozenset(restarted)), list(script)
    while (decision := decide(run, facts, NOW)).action:
        assert decision.action not in facts.answers
        verb, answer = ("CHECK_PODS", None) if decision.action.verb is Verb.CHECK_PODS else script.pop(0)
        assert decision.action.verb.name == verb
        facts.answers[decision.action] = answer
    assert script == []
    return decision


def described(decision):
    status = decision.status
    words = [
        f"{status.attempt} {status.phase} {status.reason}",
        *(f"+{condition.reason}" for condition in status.conditions),
        status.history and f"after {status.history[0].reason}",
        status.kubeflow and "reserved",
        status.workflow_removed and "removed",
        decision.retry and "retry",
        decision.requeue_in < math.inf and f"in {decision.requeue_in:g}",
    ]
    return " ".join(filter(None, words))


def resolved(spec):
    spec = SPEC | spec
    return READY.resolved.replace(definition_hash=definition_hash(spec), part_hashes=part_hashes(spec))


def stored(observation, spec=None):
    """The status of attempt 1, which was submitted with this in its spec."""
    submitted = {"attempt": 1, "startTime": timestamp(NOW - 60)} | resolved(spec or {}).manifest()
    spec = (spec or {}) | (CANCEL if observation.stopped else {})
    return play(submitted, spec, [("OBSERVE", observation)]).status.manifest()


def of_the_first_release(status):
    return {name: value for name, value in status.items() if name not in ("partHashes", "cause")}


def refused(obstacle):
    return [("PREPARE", READY), ("SUBMIT", obstacle), ("OBSERVE", None)]


def resized(spec):
    return working(resolved=resolved(spec), is_revised=True)
