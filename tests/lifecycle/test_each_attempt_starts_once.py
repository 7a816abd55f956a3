"""The real controller, caches and Argo backend, through any order of edits, crashes and lost replies.

Some Workflows are deleted as soon as they end, since a fixed name would hide a second start. Others stay to
be carried on, and a start is then a write that gives one the label of another attempt.
"""

import asyncio
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from pipefit.api.definition import definition_hash
from pipefit.backends.argo.backend import ArgoBackend
from pipefit.backends.caches import restarted_cache, workflow_cache
from pipefit.backends.choice import Backends
from pipefit.backends.workflows import UNSAVED_LABEL, attempt_in, is_stopped
from pipefit.controllers.cluster_reader import ClusterReader, Watched
from pipefit.controllers.histories import Histories
from pipefit.controllers.measuring import Measuring
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.run_cache import run_cache
from pipefit.controllers.runs.growing import Growing
from pipefit.controllers.runs.pod_checks import PodChecks
from pipefit.controllers.runs.reconcile import RunReconciler
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import SIZED_RUN, WORKFLOW
from pipefit.monitoring.sampler import Sampler
from pipefit.runtime.cache import Key
from pipefit.runtime.controller import Controller
from pipefit.runtime.events import Events
from tests.controller.argo_stand_in import has_node, recorded_pipeline
from tests.lifecycle.stand_ins import ApiServerStandIn, Connection, ReservingStandIn, merged
from tests.recordings.argo import load

KEY = Key("team", "run")
PATH = SIZED_RUN.path(*KEY)
PIPELINE = recorded_pipeline("failure")

# An edit sets one of these fields, or removes it if it is so, so edits often take earlier ones back.
EDITS = [
    ("rerunToken", "again"),
    ("kubeflow", {}),
    ("retryToken", "1"),
    ("retryToken", "2"),
    ("resources", {"memory": "1Gi"}),
    ("steps", {"no-such-step": {"cpu": 1}}),
    ("cancel", True),
    ("suspend", True),
    ("updatePolicy", "Replace"),
    ("updatePolicy", "KeepProgress"),
]
RERUN, KUBEFLOW, RETRY, RETRY_AGAIN, RESIZE, _, CANCEL, *_, KEEP_PROGRESS = EDITS
MISHAPS = ("reply lost", "crash after", "request lost", "crash before")
# What befalls the first six writes of a reconcile.
FAULTS = st.sampled_from(
    [
        *([mishap] for mishap in MISHAPS[:2] * 3),
        [],
        [],
        *([None] * n + [m] for n in range(6) for m in MISHAPS),
    ]
)


@cache
def recorded(phase, name):
    recording = load("success" if phase == "Succeeded" else "failure", name=name)
    return (recording.first(has_node("train", phase)) if phase == "Running" else recording.last)["status"]


def phase_of(workflow):
    return workflow.get("status", {}).get("phase")


class Operator:
    """One process. It starts with empty caches, and fills them from a listing."""

    def __init__(self, server, kubeflow_workflows):
        self.kube = kube = Connection(server)
        self._runs, self._workflows, self._restarted = run_cache(), workflow_cache(), restarted_cache()
        self._controller = controller = Controller(self._runs, kube, Events(kube))
        controller.owns(self._workflows)
        backends = Backends(
            ArgoBackend(kube, self._workflows, self._restarted, None, lambda *_: {}),
            ReservingStandIn(kube, kubeflow_workflows),
        )
        manager = SimpleNamespace(kube=kube, watch=lambda cache, **_: cache)
        preparer = Preparer(
            ClusterReader(Watched(manager), controller.dependencies, backends, None),
            controller.dependencies,
            (),
        )
        sampler = Sampler(kube, None, 15, controller.queue.add)
        measuring = Measuring(sampler, Histories(kube), {})
        self._reconciler = RunReconciler(
            backends, preparer, PodChecks(kube), measuring, Growing(kube, sampler)
        )
        server.changes[:] = [(server.get(path), True) for path in server.objects]

    async def watch(self, kinds=("SizedRun", "Workflow")):
        """Each kind has a watch of its own, and one may lag behind the other."""
        changes = self.kube.server.changes
        for body, exists in (change for change in changes if change[0]["kind"] in kinds):
            selected = {self._runs: True}
            if body["kind"] == "Workflow":
                unsaved = UNSAVED_LABEL in body["metadata"]["labels"]
                selected = {
                    self._workflows: unsaved,
                    self._restarted: not unsaved and phase_of(body) == "Running",
                }
            for watched, is_selected in selected.items():
                (watched.put if exists and is_selected else watched.deleted)(body)
        changes[:] = [change for change in changes if change[0]["kind"] not in kinds]

    async def reconcile(self):
        bugs = []

        async def once(request):
            try:
                return await self._reconciler.reconcile(request)
            except Exception as error:
                bugs.extend([] if isinstance(error, ApiError) else [error])
                raise

        self._controller.queue.add(KEY)
        worker = asyncio.create_task(self._controller.run(once, slow=False))
        await asyncio.sleep(0)
        worker.cancel()
        await self._controller.drained()
        assert bugs == []


class Run(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop, self.server, self.kubeflow_workflows = asyncio.new_event_loop(), ApiServerStandIn(), {}
        metadata = {"namespace": KEY.namespace, "name": KEY.name, "uid": "run", "generation": 1}
        self.server.store(PATH, {"kind": "SizedRun", "metadata": metadata, "spec": {"pipeline": PIPELINE}})
        # How many attempts have been asked for, and how each one that started has ended.
        self.wishes, self.ends = 1, {}
        self.restart()

    @property
    def run(self):
        return self.server.objects[PATH]

    def workflows(self):
        """By path, or by the id of their Kubeflow run."""
        return {
            key: one for key, one in (self.server.objects | self.kubeflow_workflows).items() if key != PATH
        }

    def unended(self):
        return {key: one for key, one in self.workflows().items() if phase_of(one) in (None, "Running")}

    def restart(self):
        self.operator = Operator(self.server, self.kubeflow_workflows)
        self.loop.run_until_complete(self.operator.watch())

    @initialize(edit=st.sampled_from([RERUN, KEEP_PROGRESS, KUBEFLOW]), faults=FAULTS)
    def create(self, edit, faults):
        self.edit_once(edit, True, faults)

    @rule(edit=st.sampled_from(EDITS), seen=st.booleans(), faults=FAULTS)
    def edit_once(self, edit, seen, faults):
        self.edit(*edit, seen)
        self.reconcile(faults)

    @rule(phase=st.sampled_from(["Succeeded", "Failed", "Running"]), stays=st.booleans(), faults=FAULTS)
    def go_on_and_catch_up(self, phase, stays, faults):
        self.play_argo(phase, stays)
        self.watch()
        self.reconcile(faults)

    @rule(first=st.sampled_from([RERUN, KUBEFLOW]), second=st.sampled_from(EDITS), faults=FAULTS)
    def run_again_and_think_better_of_it(self, first, second, faults):
        self.go_on_and_catch_up("Succeeded", False, [])
        self.edit_once(first, True, faults)
        self.edit_once(second, True, [])

    @rule(edit=st.sampled_from([RETRY, RETRY_AGAIN, RESIZE]), is_saved=st.booleans(), faults=FAULTS)
    def fail_and_retry(self, edit, is_saved, faults):
        self.play_argo("Failed", stays=True)
        self.watch()
        if is_saved:
            self.reconcile()
        self.edit_once(edit, True, faults)

    @rule(faults=FAULTS)
    def fail_and_use_argo_retry(self, faults):
        self.go_on_and_catch_up("Failed", True, [])
        self.argo_retry()
        self.watch()
        self.reconcile(faults)

    def edit(self, field, value, seen):
        metadata, before = self.run["metadata"], self.run["spec"]
        spec = merged(before, {field: None if before.get(field) == value else value})
        self.wishes += definition_hash(spec) != definition_hash(before)
        metadata = metadata | {"generation": metadata["generation"] + 1}
        self.server.store(PATH, self.run | {"metadata": metadata, "spec": spec})
        self.watch(["SizedRun"] if seen else [])

    def watch(self, *kinds):
        self.loop.run_until_complete(self.operator.watch(*kinds))

    def reconcile(self, faults=()):
        self.operator.kube.faults = list(faults)
        self.loop.run_until_complete(self.operator.reconcile())
        if self.operator.kube.crashed:
            self.restart()

    def play_argo(self, wanted, stays):
        for key, workflow in self.unended().items():
            phase = "Failed" if is_stopped(workflow) else wanted
            workflow["status"] = recorded(phase, workflow["metadata"]["name"])
            if phase != "Running":
                self.ends.setdefault(attempt_in(workflow)[1], "Cancelled" if is_stopped(workflow) else phase)
            if key in self.server.objects:
                self.server.store(key, workflow)
                if phase != "Running" and not stays:
                    self.server.delete(key)

    def argo_retry(self):
        status = self.run.get("status", {})
        path = WORKFLOW.path(KEY.namespace, status.get("workflowName", "none"))
        if status.get("phase") == "Failed" and path in self.server.objects:
            self.wishes += 1
            workflow = merged(self.server.objects[path], {"spec": {"shutdown": None}})
            self.server.store(path, workflow | {"status": recorded("Running", status["workflowName"])})

    @invariant()
    def each_attempt_starts_once_in_order_and_alone(self):
        assert self.server.starts == sorted(set(self.server.starts))
        assert len(self.server.starts) <= self.wishes
        # Argo starts no step of a Workflow that was stopped before it saw it.
        unseen = [key for key, one in self.server.objects.items() if is_stopped(one) and not phase_of(one)]
        assert len(self.unended().keys() - unseen) <= 1

    def teardown(self):
        """Left in peace, the run comes to rest, and has the result of every attempt that started."""
        with closing(self.loop):
            for _ in range(6):
                self.go_on_and_catch_up("Succeeded", False, ())
        self.each_attempt_starts_once_in_order_and_alone()
        spec, status = self.run["spec"], self.run["status"]
        attempts = [one for one in (status, *status.get("history", ())) if "startTime" in one]
        # One that was stopped before Argo saw it may have been carried on without ever ending.
        assert [(one["attempt"], one["phase"]) for one in reversed(attempts)] == [
            (number, self.ends.get(number, "Cancelled"))
            for number in self.server.starts
            if number >= status["attempt"] - 10
        ]
        assert status["observedGeneration"] == self.run["metadata"]["generation"]
        if not spec.keys() & {"cancel", "suspend", "steps"} and status["reason"] != "CannotRetry":
            assert status["definitionHash"] == definition_hash(spec)
        assert not any(one["metadata"].get("finalizers") for one in self.workflows().values())


def test_a_rerun_waits_for_an_argo_retry_that_no_watch_has_shown_yet():
    run = Run()
    run.reconcile()
    run.go_on_and_catch_up("Failed", True, [])
    run.argo_retry()
    run.edit_once(RERUN, True, [])
    run.each_attempt_starts_once_in_order_and_alone()
    run.teardown()
    assert run.server.starts == [1, 2, 3]


@pytest.mark.parametrize("then", [RERUN, RETRY, CANCEL], ids=lambda edit: edit[0])
@pytest.mark.parametrize("mishap", MISHAPS[:2])
def test_a_retry_that_is_cut_off_after_any_write_and_then_edited(mishap, then):
    for writes in range(5):
        run = Run()
        run.reconcile()
        run.fail_and_retry(RETRY, False, [*[None] * writes, mishap])
        run.edit_once(then, True, [])
        run.each_attempt_starts_once_in_order_and_alone()
        run.teardown()


TestRun = Run.TestCase
TestRun.settings = settings(
    max_examples=300, stateful_step_count=8, derandomize=True, deadline=None, database=None
)
