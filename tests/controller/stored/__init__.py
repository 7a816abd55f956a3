"""What earlier releases left in a cluster, and a way to put it into another.

A release that changes what is stored adds a file here, and never edits one. Each line is a Kubernetes object
as that release's operator stored it, beside the stand-ins for Argo and Kubeflow, or else one of these:

    KubeflowRun, KubeflowExperiment    what the stand-in for Kubeflow held
    Ending                             what that operator made of a working run once its recording had ended
"""

import gzip
import json
import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pipefit.api.names import workflow_name

RELEASES = sorted(Path(__file__).parent.glob("*.jsonl*"))


class Restored:
    """The API server hands out new UIDs and creation times, so what derives from them is replaced."""

    def __init__(self, release, runs, kubeflow):
        data = release.read_bytes()
        self._text = (gzip.decompress(data) if release.suffix == ".gz" else data).decode()
        self._read()
        kube, namespace = runs.kube, runs.namespace
        swaps = {}
        for run in self.all("SizedRun"):
            old = run["metadata"]
            kept = {key: old[key] for key in ("name", "finalizers") if key in old}
            uid = kube.create(run | {"metadata": kept}, namespace)["metadata"]["uid"]
            swaps |= {old["uid"]: uid, old.get("namespace", namespace): namespace}
            for attempt in range(1, run["status"]["attempt"] + 1):
                swaps[workflow_name(old["name"], old["uid"], attempt)] = workflow_name(
                    old["name"], uid, attempt
                )
        self._text = re.sub("|".join(map(re.escape, swaps)), lambda match: swaps[match[0]], self._text)
        self._read()

        for found in self.all("SizeProfile") + self.all("ResourceQuota"):
            kube.apply(found | {"metadata": {"name": found["metadata"]["name"]}}, namespace)
        created = {
            found["metadata"]["name"]: kube.create(found, namespace)["metadata"]["creationTimestamp"]
            for found in self.all("Workflow")
        }
        kubeflow.experiments = [found["experiment"] for found in self.all("KubeflowExperiment")]
        for found in self.all("KubeflowRun"):
            run = kubeflow.runs[found["id"]] = found["run"]
            time = created.get(run["workflow"]["metadata"]["name"], run["created"])
            run["sent"] = {"run_id": found["id"], "created_at": time}

        self.statuses = {run["metadata"]["name"]: run["status"] for run in self.all("SizedRun")}
        for name, status in self.statuses.items():
            _adapt(status, created)
            kube.patch("SizedRun", name, namespace, {"status": status}, "status")

    def all(self, kind):
        return [found for found in self._lines if found["kind"] == kind]

    def _read(self):
        self._lines = [json.loads(line) for line in self._text.splitlines()]


def _adapt(status, created):
    for entry in (status, *status["conditions"]):
        entry["observedGeneration"] = 1
    for attempt in (status, *status.get("history", [])):
        if attempt.get("workflowName") in created:
            attempt["startTime"] = created[attempt["workflowName"]]
    if "kubeflow" in status:
        # Long enough ago, by any clock, that the request is no longer under way.
        status["kubeflow"]["requestedTime"] = f"{datetime.now(UTC) - timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"


def released_manifests(folder):
    """Unpacks crds/ and deploy/ as the first release shipped them."""
    shutil.unpack_archive(Path(__file__).with_name("7ed3ab7-deploy.tar.gz"), folder, filter="data")
    return folder
