"""Stand-ins for metrics-server and a kubelet. The rules for resizing a pod are the real API server's."""

import json
import time
from contextlib import contextmanager

from pipefit.api.timestamps import timestamp
from pipefit.sandbox.install import install_definitions
from tests.controller.argo_stand_in import has_node, recorded_pipeline

_GROUP = "metrics.k8s.io"


@contextmanager
def metrics_api_stand_in(cluster):
    """A custom resource at the address of the metrics API, so that a test can write the readings."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"pods.{_GROUP}", "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": _GROUP,
            "scope": "Namespaced",
            "names": {"plural": "pods", "kind": "PodMetrics"},
            "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
        },
    }
    install_definitions(cluster.admin, [definition])
    try:
        yield
    finally:
        cluster.kube.delete("CustomResourceDefinition", f"pods.{_GROUP}")
        cluster.kube.wait_gone("CustomResourceDefinition", f"pods.{_GROUP}")


class RunningStepStandIn:
    """A run whose step `train` has a pod with 32Mi, as in the recording `oom-grown`."""

    def __init__(self, runs, name="run", labels=None, retry=None, **spec):
        pipeline = json.loads(recorded_pipeline("oom-grown")["inline"])
        train = pipeline["spec"]["templates"][-1]
        del train["podSpecPatch"], train["retryStrategy"]
        steps = {"train": {"memory": "32Mi", "oomRetry": {"maxMemory": "512Mi"} | (retry or {})}}
        status = runs.submit(name, pipeline={"inline": json.dumps(pipeline)}, steps=steps, **spec)
        self.argo = runs.argo(status, "oom-grown")
        running = self.argo.recording.first(has_node("train(0)", "Running"))
        pods = next(state.pods for state in self.argo.recording.states if state.workflow == running)
        (pod,) = (pod for pod in pods.values() if pod["status"]["phase"] == "Running")
        pod["metadata"]["labels"] |= labels or {}
        # Argo's own containers were recorded without limits, which a quota would ask for.
        pod["spec"] = {"containers": pod["spec"]["containers"][-1:]}
        self._kube, self._metadata = runs.kube, pod["metadata"]
        self._address = ("Pod", pod["metadata"]["name"], runs.namespace)
        self._namespace, self._read_at = runs.namespace, time.time()
        runs.kube.create(pod, runs.namespace)
        self.put_in_force()
        self.argo.set_status(running["status"])

    def use(self, memory):
        """Each reading is dated 15 s after the one before."""
        self._read_at += 15
        reading = {
            "apiVersion": f"{_GROUP}/v1beta1",
            "kind": "PodMetrics",
            "metadata": {field: self._metadata[field] for field in ("name", "labels")},
            "timestamp": timestamp(self._read_at),
            "containers": [{"name": "main", "usage": {"cpu": "1m", "memory": memory}}],
        }
        self._kube.apply(reading, self._namespace)

    def resources(self):
        return self._kube.get(*self._address)["spec"]["containers"][-1]["resources"]

    def put_in_force(self):
        main = {"name": "main", "resources": self.resources(), "state": {"running": {}}}
        self._kube.patch(
            *self._address, {"status": {"phase": "Running", "containerStatuses": [main]}}, "status"
        )
