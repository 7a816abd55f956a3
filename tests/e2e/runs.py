"""What a user does with the SizedRuns of one namespace, and what they can see of them."""

import json
import re

from pipefit.api.names import API_VERSION, RUN_NAME_LABEL
from tests.harness.kube import eventually

PATIENCE = 300
_ENDED = ("Succeeded", "Failed", "Cancelled")


class Runs:
    def __init__(self, kube, namespace):
        self._kube, self._namespace = kube, namespace

    def submit(self, pipeline, name="run", **spec):
        """`pipeline` is a manifest, its text, or a value of spec.pipeline."""
        if isinstance(pipeline, str) or "kind" in pipeline:
            pipeline = {"inline": pipeline if isinstance(pipeline, str) else json.dumps(pipeline)}
        run = {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": name}}
        return self._kube.create(run | {"spec": {"pipeline": pipeline, **spec}}, self._namespace)

    def edit(self, name="run", **spec):
        return self._kube.patch("SizedRun", name, self._namespace, {"spec": spec})

    def status(self, name="run"):
        return self._kube.get("SizedRun", name, self._namespace).get("status", {})

    def until(self, holds, name="run"):
        """The status, once it answers the latest spec and `holds(status)`. Fails at once if it never can."""

        def reached(run):
            status = run["status"]
            if status["observedGeneration"] != run["metadata"]["generation"]:
                return False
            try:
                held = holds(status)
            except LookupError:
                held = False
            assert held or status["phase"] not in _ENDED, f"{name} ended otherwise: {status}"
            assert held or status["phase"] != "Rejected", f"{name} was rejected: {status['message']}"
            return held

        return self._kube.wait_for("SizedRun", name, self._namespace, reached, PATIENCE)["status"]

    def wait(self, phase="Succeeded", name="run"):
        return self.until(lambda status: status["phase"] == phase, name)

    def workflows(self, name="run"):
        return self._kube.list("Workflow", self._namespace, labels=f"{RUN_NAME_LABEL}={name}")

    def every_pod(self, name="run"):
        """Those of the current attempt."""
        workflow = self.status(name).get("workflowName")
        return self._kube.list("Pod", self._namespace, labels=f"workflows.argoproj.io/workflow={workflow}")

    def pods(self, name="run"):
        """Those of the current attempt, by the name of their task or step. A retry is `train(1)`."""
        workflow = self.status(name).get("workflowName")
        pods = self._kube.list("Pod", self._namespace, labels=f"workflows.argoproj.io/workflow={workflow}")
        pods = [pod for pod in pods if "-artgc-" not in pod["metadata"]["name"]]
        found = pods and self._kube.get("Workflow", workflow, self._namespace)
        return {task_name(pod, found or {"metadata": {"name": workflow}}): pod for pod in pods}

    def running_pod(self, task, name="run"):
        def look():
            self.until(lambda status: status["phase"] not in _ENDED, name)
            pod = self.pods(name).get(task, {})
            states = pod.get("status", {}).get("containerStatuses", [])
            return pod if any(c["name"] == "main" and "running" in c["state"] for c in states) else None

        return eventually(look, PATIENCE, lambda: f"{task} is not running: {self.status(name)}")

    def until_no_pod_runs(self, name="run"):
        def running():
            return [task for task, pod in self.pods(name).items() if pod["status"]["phase"] == "Running"]

        eventually(lambda: not running(), PATIENCE, running)

    def release(self, task, name="run"):
        """Lets a step that runs `pipelines.HOLD` end."""
        self.release_pod(self.running_pod(task, name))

    def release_pod(self, pod):
        # The step may end, and take this command with it, before the command has reported success.
        self._kubectl("exec", pod, "--", "touch", "/tmp/go", check=False)

    def logs(self, pod):
        """What the step printed, without the executor's own lines."""
        lines = self._kubectl("logs", pod).stdout.splitlines()
        return [line for line in lines if "argo=true" not in line]

    def _kubectl(self, verb, pod, *rest, check=True):
        target = (f"--namespace={self._namespace}", pod["metadata"]["name"], "--container=main")
        return self._kube.kubectl(verb, *target, *rest, check=check)


def task_name(pod, workflow):
    """The node `wf[0].inner.train` is `inner/train`, `wf.onExit` is `onExit`, and a lone step is `main`.

    Under a default retryStrategy everything is a try. Only a step's own first try keeps its `(0)`.
    """
    node = pod["metadata"]["annotations"]["workflows.argoproj.io/node-name"]
    path = re.sub(r"\(\d+\)(?=.)", "", node.removeprefix(workflow["metadata"]["name"]))
    retried = [t["name"] for t in workflow.get("spec", {}).get("templates", ()) if "retryStrategy" in t]
    template = pod["metadata"]["name"].removeprefix(f"{workflow['metadata']['name']}-").rpartition("-")[0]
    parts = [
        part.split("[")[0] for part in (path if template in retried else path.removesuffix("(0)")).split(".")
    ]
    return "/".join(filter(None, parts)) or "main"


def container(pod, name="main"):
    everything = pod["spec"]["containers"] + pod["spec"].get("initContainers", [])
    return {each["name"]: each for each in everything}[name]


def resources(pod, name="main"):
    return container(pod, name)["resources"]


def steps(status):
    return {step["name"]: step for step in status.get("steps", [])}


def conditions(status):
    return {condition["type"]: condition["status"] for condition in status["conditions"]}
