"""The operator's parts, put together."""

import asyncio
import math
from collections.abc import Callable
from functools import partial

from pipefit.backends.argo.backend import ArgoBackend
from pipefit.backends.caches import Progress, coalescing_seconds, restarted_cache, workflow_cache
from pipefit.backends.choice import Backends
from pipefit.backends.protocol import Backend
from pipefit.controllers.cluster_reader import ClusterReader, Watched
from pipefit.controllers.histories import Histories
from pipefit.controllers.measuring import Measuring
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.run_cache import run_cache
from pipefit.controllers.runs.growing import Growing
from pipefit.controllers.runs.pod_checks import PodChecks
from pipefit.controllers.runs.reconcile import RunReconciler
from pipefit.controllers.self_check import report_what_is_lacking
from pipefit.controllers.settings import Settings
from pipefit.controllers.starting import template_workflows
from pipefit.controllers.starting.children import Children
from pipefit.controllers.starting.schedules import ScheduleReconciler
from pipefit.controllers.starting.sweeps import SweepReconciler
from pipefit.controllers.starting.templates import TemplateReconciler
from pipefit.kube import kinds
from pipefit.monitoring.kueue import Kueue
from pipefit.monitoring.prometheus import Prometheus
from pipefit.monitoring.sampler import Sampler
from pipefit.runtime.cache import Key, ObjectCache
from pipefit.runtime.controller import Controller, Reconcile
from pipefit.runtime.manager import Manager, run_manager

_KUEUE_COALESCING_SECONDS = 2


def run_operator(settings: Settings) -> None:
    run_manager(settings, lambda manager: _Wiring(settings, manager).control_all())


class _Wiring:
    _backends: Backends

    def __init__(self, settings: Settings, manager: Manager) -> None:
        self._settings, self._manager, self._kube = settings, manager, manager.kube
        self._runs, self._watched, self._histories = run_cache(), Watched(manager), Histories(manager.kube)
        self._prometheus = Prometheus(settings.prometheus_url) if settings.prometheus_url else None
        if self._prometheus:
            manager.closing.push_async_callback(self._prometheus.close)

    def control_all(self) -> None:
        self._manager.tasks.append(partial(report_what_is_lacking, self._kube, self._settings.namespaces))
        # First, since it makes the backends that the others use.
        self._manager.control(self._runs, self._of_runs)
        # Runs are served also where the CRDs or the roles are from before these kinds.
        self._manager.control(ObjectCache(kinds.SIZED_TEMPLATE), self._of_templates, required=False)
        self._manager.control(ObjectCache(kinds.SCHEDULE), self._of_schedules, required=False)
        self._manager.control(ObjectCache(kinds.SWEEP), self._of_sweeps, required=False)

    def _of_runs(self, controller: Controller) -> Reconcile:
        settings, manager, kube = self._settings, self._manager, self._kube
        workflows = manager.watch(workflow_cache(), required=True)
        controller.owns(workflows, coalescing_seconds)
        controller.owns(restarted := manager.watch(restarted_cache()))
        kueue = Kueue(lambda run: controller.queue.add_after(run, _KUEUE_COALESCING_SECONDS))
        manager.watch(kueue.workloads, awaited=False, after=kueue.is_needed)
        argo = ArgoBackend(kube, workflows, restarted, settings.instance_id, kueue.waits)
        self._backends = Backends(argo, _kubeflow(settings, manager, workflows, kueue))
        sampler = self._sampler(controller.queue.add)
        measuring = Measuring(sampler, self._histories, settings.prices)
        parts = (self._preparer(controller), PodChecks(kube), measuring, Growing(kube, sampler))
        return RunReconciler(self._backends, *parts).reconcile

    def _of_templates(self, controller: Controller) -> Reconcile:
        watch = partial(self._manager.watch, awaited=False, after=(is_needed := asyncio.Event()))
        controller.owns(
            cache := watch(template_workflows.workflow_cache()), template_workflows.coalescing_seconds
        )
        histories: ObjectCache[None] = ObjectCache(
            kinds.SIZE_HISTORY, idle_until=lambda _: math.inf, metadata_only=True
        )
        controller.dependencies.watch(watch(histories), lambda *_: True)
        # No status shows the samples of a Workflow that still works, so they wake nobody.
        measuring = Measuring(self._sampler(lambda _: None), self._histories, self._settings.prices)
        workflows = template_workflows.TemplateWorkflows(self._kube, cache, measuring)
        parts = (self._preparer(controller), controller.dependencies, workflows, self._settings.instance_id)
        return TemplateReconciler(self._kube, *parts, is_needed).reconcile

    def _of_schedules(self, controller: Controller) -> Reconcile:
        children = Children(self._kube, self._runs, kinds.SCHEDULE, controller.queue)
        return ScheduleReconciler(children, self._preparer(controller)).reconcile

    def _of_sweeps(self, controller: Controller) -> Reconcile:
        children = Children(self._kube, self._runs, kinds.SWEEP, controller.queue)
        return SweepReconciler(children, self._preparer(controller)).reconcile

    def _preparer(self, controller: Controller) -> Preparer:
        settings, dependencies = self._settings, controller.dependencies
        reader = ClusterReader(self._watched, dependencies, self._backends, settings.executor_resources)
        return Preparer(reader, dependencies, settings.allowed_service_accounts)

    def _sampler(self, wake: Callable[[Key], None]) -> Sampler:
        sampler = Sampler(self._kube, self._prometheus, self._settings.sample_seconds, wake)
        self._manager.tasks.append(sampler.run)
        return sampler


def _kubeflow(
    settings: Settings, manager: Manager, workflows: ObjectCache[Progress], kueue: Kueue
) -> Backend | None:
    if not settings.kubeflow_endpoint:
        return None
    from pipefit.backends.kubeflow.api import KubeflowApi
    from pipefit.backends.kubeflow.backend import KubeflowBackend
    from pipefit.backends.kubeflow.strays import unclaimed_cache

    api = KubeflowApi(settings.kubeflow_endpoint, settings.kubeflow_token_file, settings.request_timeout)
    backend = KubeflowBackend(
        manager.kube,
        api,
        workflows,
        kueue.waits,
        settings.kubeflow_namespace,
        settings.kubeflow_metadata_address,
    )
    manager.closing.push_async_callback(backend.close)
    manager.control(unclaimed_cache(), lambda _: backend.strays.reconcile, required=False)
    return backend
