"""The real controller, caches and Argo backend, through any order of edits, crashes and lost replies.

A Workflow is deleted as soon as it ends, since its fixed name would hide a second start.
"""

import asyncio
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from pipefit.api.definition import definition_hash
from pipefit.backends.argo.backend import ArgoBackend, workflow_cache
from pipefit.backends.argo.manifest import UNSAVED_LABEL
from pipefit.backends.choice import Backends
from pipefit.controllers.runs.cache import run_cache
from pipefit.controllers.runs.cluster_reader import ClusterReader
from pipefit.controllers.runs.histories import Histories
from pipefit.controllers.runs.measuring import Measuring
from pipefit.controllers.runs.pod_checks import PodChecks
from pipefit.controllers.runs.prepare import Preparer
from pipefit.controllers.runs.reconcile import RunReconciler
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import SIZED_RUN
from pipefit.monitoring.sampler import Sampler
from pipefit.runtime.cache import Key
from pipefit.runtime.controller import Controller
from pipefit.runtime.events import Events
from tests.controller.argo_stand_in import recorded_pipeline
from tests.lifecycle.stand_ins import ApiServerStandIn, Connection, ReservingStandIn, merged
from tests.recordings.argo import load

KEY = Key("team", "run")
PATH = SIZED_RUN.path(*KEY)
PIPELINE = recorded_pipeline("single")
SUCCEEDED, STOPPED = load("single").last["status"], load("stop").last["status"]

# An edit sets one of these fields, or removes it if it is set, so edits often take earlier ones back.
FIELDS = {
    "rerunToken": "again",
    "kubeflow": {},
    "steps": {"no-such-step": {"cpu": 1}},
    "cancel": True,
    "suspend": True,
    "updatePolicy": "Replace",
}
MISHAPS = ("reply lost", "crash after", "request lost", "crash before")
# What befalls the first three writes of a reconcile.
FAULTS = st.sampled_from(
    [
        *([mishap] for mishap in MISHAPS[:2] * 3),
        [],
        [],
        *([None] * n + [m] for n in range(3) for m in MISHAPS),
    ]
)


class Operator:
    """One process. It starts with empty caches, and fills them from a listing."""

    def __init__(self, server, kubeflow_workflows):
        self.kube = kube = Connection(server)
        self._runs, self._workflows = run_cache(), workflow_cache()
        self._controller = controller = Controller(self._runs, kube, Events(kube))
        controller.owns(self._workflows)
        backends = Backends(
            ArgoBackend(kube, self._workflows, None), ReservingStandIn(kube, kubeflow_workflows)
        )
        manager = SimpleNamespace(kube=kube, watch=lambda cache, **_: cache)
        preparer = Preparer(
            ClusterReader(manager, controller.dependencies, backends, None), controller.dependencies, ()
        )
        measuring = Measuring(Sampler(kube, None, 15, controller.queue.add), Histories(kube), {})
        self._reconciler = RunReconciler(backends, preparer, PodChecks(kube), measuring)
        server.changes[:] = [(server.get(path), True) for path in server.objects]

    async def watch(self, kinds=("SizedRun", "Workflow")):
        """Each kind has a watch of its own, and one may lag behind the other."""
        changes = self.kube.server.changes
        for body, exists in (change for change in changes if change[0]["kind"] in kinds):
            cache = self._runs if body["kind"] == "SizedRun" else self._workflows
            selected = cache is self._runs or UNSAVED_LABEL in body["metadata"]["labels"]
            (cache.put if exists and selected else cache.deleted)(body)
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
        self.loop, self.server, self.kubeflow_workflows = asyncio.Runner(), ApiServerStandIn(), {}
        metadata = {"namespace": KEY.namespace, "name": KEY.name, "uid": "run", "generation": 1}
        self.server.store(PATH, {"kind": "SizedRun", "metadata": metadata, "spec": {"pipeline": PIPELINE}})
        self.edits = 0
        self.restart()

    @property
    def run(self):
        return self.server.objects[PATH]

    def unended(self):
        workflows = [*self.server.objects.values(), *self.kubeflow_workflows.values()]
        return [one for one in workflows if one is not self.run and "status" not in one]

    def restart(self):
        self.operator = Operator(self.server, self.kubeflow_workflows)
        self.loop.run(self.operator.watch())

    @initialize(field=st.sampled_from(["rerunToken", "kubeflow"]), faults=FAULTS)
    def create(self, field, faults):
        self.edit(field, seen=True)
        self.reconcile(faults)

    @rule(field=st.sampled_from(list(FIELDS)), seen=st.booleans(), faults=FAULTS)
    def edit_once(self, field, seen, faults):
        self.edit(field, seen)
        self.reconcile(faults)

    @rule(faults=FAULTS)
    def end_and_catch_up(self, faults):
        self.end_the_workflow()
        self.watch()
        self.reconcile(faults)

    @rule(first=st.sampled_from(list(FIELDS)[:2]), second=st.sampled_from(list(FIELDS)), faults=FAULTS)
    def run_again_and_think_better_of_it(self, first, second, faults):
        self.end_and_catch_up([])
        self.edit_once(first, True, faults)
        self.edit_once(second, True, [])

    def edit(self, field, seen):
        metadata, before = self.run["metadata"], self.run["spec"]
        spec = merged(before, {field: None if field in before else FIELDS[field]})
        self.edits += definition_hash(spec) != definition_hash(before)
        metadata = metadata | {"generation": metadata["generation"] + 1}
        self.server.store(PATH, self.run | {"metadata": metadata, "spec": spec})
        self.watch(["SizedRun"] if seen else [])

    def watch(self, *kinds):
        self.loop.run(self.operator.watch(*kinds))

    def reconcile(self, faults=()):
        self.operator.kube.faults = list(faults)
        self.loop.run(self.operator.reconcile())
        if self.operator.kube.crashed:
            self.restart()

    def end_the_workflow(self):
        for workflow in self.unended():
            workflow["status"] = STOPPED if "shutdown" in workflow["spec"] else SUCCEEDED
            for path in [path for path, one in self.server.objects.items() if one is workflow]:
                self.server.delete(path)

    @invariant()
    def each_attempt_starts_once_in_order_and_alone(self):
        assert self.server.starts == sorted(set(self.server.starts))
        assert len(self.server.starts) <= 1 + self.edits
        # Here Argo first sees a Workflow as it ends it, and starts no step of one that was stopped before.
        unseen = [one for one in self.server.objects.values() if "shutdown" in one["spec"]]
        assert len([one for one in self.unended() if one not in unseen]) <= 1

    def teardown(self):
        """Left in peace, the run comes to rest, and has the result of every attempt that started."""
        with self.loop:
            for _ in range(6):
                self.end_and_catch_up(())
        self.each_attempt_starts_once_in_order_and_alone()
        spec, status = self.run["spec"], self.run["status"]
        attempts = [one for one in (status, *status.get("history", ())) if "startTime" in one]
        assert [one["attempt"] for one in reversed(attempts)] == [
            number for number in self.server.starts if number >= status["attempt"] - 10
        ]
        assert all(one["phase"] in ("Succeeded", "Cancelled") for one in attempts)
        assert status["observedGeneration"] == self.run["metadata"]["generation"]
        if not spec.keys() & {"cancel", "suspend", "steps"}:
            assert status["definitionHash"] == definition_hash(spec)
        assert list(self.server.objects) == [PATH]


TestRun = Run.TestCase
TestRun.settings = settings(
    max_examples=300, stateful_step_count=8, derandomize=True, deadline=None, database=None
)
