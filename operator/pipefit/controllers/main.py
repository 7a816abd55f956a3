"""The operator's parts, put together."""

from pipefit.backends.argo.backend import ArgoBackend
from pipefit.backends.argo.caches import coalescing_seconds, restarted_cache, workflow_cache
from pipefit.backends.choice import Backends
from pipefit.backends.protocol import Backend
from pipefit.controllers.cluster_reader import ClusterReader
from pipefit.controllers.histories import Histories
from pipefit.controllers.measuring import Measuring
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.run_cache import run_cache
from pipefit.controllers.runs.growing import Growing
from pipefit.controllers.runs.pod_checks import PodChecks
from pipefit.controllers.runs.reconcile import RunReconciler
from pipefit.controllers.settings import Settings
from pipefit.monitoring.kueue import Kueue
from pipefit.monitoring.prometheus import Prometheus
from pipefit.monitoring.sampler import Sampler
from pipefit.runtime.controller import Controller, Reconcile
from pipefit.runtime.manager import Manager, run_manager

_KUEUE_COALESCING_SECONDS = 2


def run_operator(settings: Settings) -> None:
    def wire(manager: Manager) -> None:
        manager.control(run_cache(), lambda controller: _runs(settings, manager, controller))

    run_manager(settings, wire)


def _runs(settings: Settings, manager: Manager, controller: Controller) -> Reconcile:
    workflows = manager.watch(workflow_cache(), required=True)
    controller.owns(workflows, coalescing_seconds)
    controller.owns(restarted := manager.watch(restarted_cache()))
    kueue = Kueue(lambda run: controller.queue.add_after(run, _KUEUE_COALESCING_SECONDS))
    manager.watch(kueue.workloads, awaited=False, after=kueue.is_needed)
    argo = ArgoBackend(manager.kube, workflows, restarted, settings.instance_id, kueue.waits)
    backends = Backends(argo, _kubeflow(settings, manager))
    reader = ClusterReader(manager, controller.dependencies, backends, settings.executor_resources)
    preparer = Preparer(reader, controller.dependencies, settings.allowed_service_accounts)
    kube, sampler = manager.kube, _sampler(settings, manager, controller)
    measuring = Measuring(sampler, Histories(kube), settings.prices)
    return RunReconciler(backends, preparer, PodChecks(kube), measuring, Growing(kube, sampler)).reconcile


def _sampler(settings: Settings, manager: Manager, controller: Controller) -> Sampler:
    if prometheus := Prometheus(settings.prometheus_url) if settings.prometheus_url else None:
        manager.closing.push_async_callback(prometheus.close)
    sampler = Sampler(manager.kube, prometheus, settings.sample_seconds, controller.queue.add)
    manager.tasks.append(sampler.run)
    return sampler


def _kubeflow(settings: Settings, manager: Manager) -> Backend | None:
    if not settings.kubeflow_endpoint:
        return None
    from pipefit.backends.kubeflow.api import KubeflowApi
    from pipefit.backends.kubeflow.backend import KubeflowBackend

    api = KubeflowApi(settings.kubeflow_endpoint, settings.kubeflow_token_file, settings.request_timeout)
    backend = KubeflowBackend(
        manager.kube, api, settings.kubeflow_namespace, settings.kubeflow_metadata_address
    )
    manager.closing.push_async_callback(backend.close)
    return backend
