"""One run through its attempts, with a count of the pods that each step has had."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.e2e.progress.shapes import BROKEN, STEP_LABEL
from tests.e2e.runs import steps


class Story:
    def __init__(self, kube, namespace, runs):
        self._kube, self._namespace, self._runs = kube, namespace, runs
        self._pods = {}
        self.break_steps("")

    def break_steps(self, names):
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": BROKEN}}
        self._kube.apply(manifest | {"data": {"steps": names}}, self._namespace)

    def fail(self, pipeline, broken, **spec):
        self.break_steps(broken)
        self._runs.submit(pipeline, **spec)
        return self.wait("Failed")

    def retry(self, broken="", **spec):
        self.break_steps(broken)
        self._runs.edit(retryToken=str(self._runs.status()["attempt"]), **spec)

    def wait(self, phase="Succeeded"):
        """A retry deletes pods, so they are counted at the end of each attempt."""
        status = self._runs.wait(phase)
        self._pods |= {pod["metadata"]["uid"]: pod for pod in self._runs.pods().values()}
        return status

    def pod_counts(self):
        return Counter(pod["metadata"]["labels"].get(STEP_LABEL) for pod in self._pods.values())

    def pipefit(self, *arguments, check=True):
        where = (f"--kubeconfig={self._kube.kubeconfig}", f"--namespace={self._namespace}")
        command = [Path(sys.executable).with_name("pipefit"), *arguments, *where]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr


def results(status):
    return {name: (step["phase"], step.get("outputs")) for name, step in steps(status).items()}


def kept(status):
    return {name: step["keptFrom"] for name, step in steps(status).items() if "keptFrom" in step}
