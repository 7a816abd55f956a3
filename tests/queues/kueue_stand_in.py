"""A stand-in for Kueue: schemaless CRDs under its names, and the Workloads that the real one wrote."""

import json

from pipefit.kube.kinds import KUEUE_WORKLOAD, LOCAL_QUEUE, PRIORITY_CLASS
from pipefit.sandbox.install import answers, schemaless_definition
from tests.harness.kube import eventually
from tests.recordings.kueue import load

API_VERSION = "kueue.x-k8s.io/v1beta2"


class KueueStandIn:
    def __init__(self, cluster, namespace):
        self._kube, self._namespace = cluster.kube, namespace
        kinds = (KUEUE_WORKLOAD, LOCAL_QUEUE, PRIORITY_CLASS)
        for kind in kinds:
            self._kube.apply(schemaless_definition(kind))
        eventually(lambda: answers(cluster.admin, *(kind.path() for kind in kinds)))

    def add(self, kind, name):
        self._kube.apply(
            {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}}, self._namespace
        )

    def hold(self, status, situation):
        """The run's only step, whose pod has the Workflow's name, waits as the recorded one did."""
        workflow, workload = load(situation)
        own, name = workflow["metadata"]["name"], status["workflowName"]
        (node,) = (one for one in workflow["status"]["nodes"].values() if one["type"] == "Pod")
        alone = node | {"id": name, "name": name, "displayName": name, "boundaryID": None}
        patch = {"status": {"phase": "Running", "nodes": {name: alone}}}
        self._kube.patch("Workflow", name, self._namespace, patch)
        spec = json.loads(json.dumps(workload["spec"]).replace(json.dumps(own), json.dumps(name)))
        owner = workload["metadata"]["ownerReferences"][0] | {"name": name}
        metadata = {"name": "held", "ownerReferences": [owner]}
        self._kube.apply(workload | {"metadata": metadata, "spec": spec}, self._namespace)
