"""The operator's parts, put together."""

from concurrent.futures import Executor

from pipefit.controller import kinds, metrics
from pipefit.controller.backends.argo import ArgoBackend
from pipefit.controller.backends.argo_manifest import UNSAVED_LABEL
from pipefit.controller.backends.choice import Backends, KubeflowService
from pipefit.controller.cleanup import Cleanup
from pipefit.controller.events import Events
from pipefit.controller.following import Follower
from pipefit.controller.kube import Kube
from pipefit.controller.lease import Leadership
from pipefit.controller.lookups import Lookups
from pipefit.controller.pod_checks import PodChecks
from pipefit.controller.preparation import Preparation
from pipefit.controller.queue import RunQueue
from pipefit.controller.reconcile import Reconciler
from pipefit.controller.run_store import RunStore
from pipefit.controller.settings import Settings
from pipefit.controller.starting import Starter
from pipefit.controller.status_writer import StatusWriter
from pipefit.controller.surroundings import WATCHED_BY_NAME, Surroundings
from pipefit.controller.watch import Listener, Watch
from pipefit.controller.workers import Workers
from pipefit.controller.workflow_store import WorkflowStore


class Assembly:
    def __init__(self, settings: Settings, kube: Kube, leadership: Leadership, threads: Executor) -> None:
        self._settings = settings
        self._queue = queue = RunQueue()
        self._runs = runs = RunStore(kube, queue)
        self._workflows = workflows = WorkflowStore(queue)
        self.events = Events(kube, lambda: len(queue) > 0)
        argo = ArgoBackend(kube, workflows, threads, settings.instance_id)
        self.backends = Backends(argo, _kubeflow(settings, kube))
        surroundings = Surroundings(
            Lookups(kube), queue, self.backends.fetch_pipeline, settings.executor_resources
        )
        preparation = Preparation(surroundings, threads, settings.allowed_service_accounts)
        writer = StatusWriter(kube, runs, self.events)
        pods = PodChecks(kube)
        reconciler = Reconciler(
            runs=runs,
            workflows=workflows,
            dependencies=surroundings.dependencies,
            argo=argo,
            starter=Starter(preparation, self.backends, writer),
            follower=Follower(preparation, self.backends, pods),
            cleanup=Cleanup(self.backends, writer, self.events),
            pods=pods,
            writer=writer,
        )
        self.workers = Workers(queue, reconciler, leadership)

        self.watches = [
            *self._watch(kinds.SIZED_RUN, runs),
            *self._watch(kinds.WORKFLOW, workflows, UNSAVED_LABEL),
        ]
        for kind, mirror in surroundings.mirrors.items():
            mirror.watches = {watch.namespace: watch for watch in self._watch(kind, mirror)}
            self.watches += mirror.watches.values()

        metrics.report_runs(runs.phases, runs.working)
        metrics.QUEUE_DEPTH.set_function(lambda: len(queue) if leadership.held() else 0)
        metrics.LEADER.set_function(leadership.held)

    def start_over(self) -> None:
        """For a new leader, whose watches may lag behind the last writes of the old one."""
        for key in (*self._runs.unfinished(), *self._workflows.runs()):
            self._runs.distrust(key)
            self._queue.add(key)

    def _watch(self, kind: kinds.Kind, listener: Listener, label: str | None = None) -> list[Watch]:
        scopes = self._settings.namespaces if kind.namespaced else ()
        return [
            Watch(
                kind,
                namespace,
                listener,
                timeout=self._settings.watch_timeout,
                metadata_only=kind in WATCHED_BY_NAME,
                label_selector=label,
            )
            for namespace in scopes or (None,)
        ]


def _kubeflow(settings: Settings, kube: Kube) -> KubeflowService | None:
    if not settings.kubeflow_endpoint:
        return None
    from pipefit.controller.backends.kubeflow.backend import KubeflowBackend

    return KubeflowBackend(settings, kube)
