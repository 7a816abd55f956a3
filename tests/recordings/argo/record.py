"""Records scenarios on the cluster of the end-to-end tests, with their settings. It needs no operator.

    python -m tests.recordings.argo.record [SCENARIO...]

The default is all of them. PIPEFIT_E2E_ARGO_VERSION says which Argo it is. `strict` also needs a controller
in Strict mode (PIPEFIT_E2E_STRICT_INSTANCE_ID), and `image-pull` an image on a server of yours that cannot be
pulled (PIPEFIT_E2E_MISSING_IMAGE). `sampled` needs metrics-server and PIPEFIT_E2E_PROMETHEUS.
"""

import json
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.references import References
from pipefit.monitoring.metrics_api import metrics_path
from pipefit.monitoring.prometheus import query
from pipefit.pipelines.render import render
from tests.e2e import cluster
from tests.e2e.runs import PATIENCE, Runs
from tests.e2e.usage.prometheus import ask, prometheus
from tests.recordings.argo import FOLDER, changes
from tests.recordings.argo.scenarios import SCENARIOS

_POD_FIELDS = ("name", "labels", "annotations", "creationTimestamp", "deletionTimestamp")
_CONDITIONS = ("PodScheduled", "DisruptionTarget")
_POD_SPEC_FIELDS = ("nodeName", "nodeSelector", "tolerations", "serviceAccountName", "activeDeadlineSeconds")


class Take:
    """One Workflow, and all that has been seen of it. A scenario's script drives it."""

    def __init__(self, kube, namespace, manifest):
        self._kube, self._namespace, self._manifest = kube, namespace, manifest
        self._answers = {}
        self._name = manifest["metadata"]["name"]
        self.start()

    def start(self):
        self.states = []
        self._note(self._kube.create(self._manifest, self._namespace))

    def start_over(self):
        self._kube.kubectl("delete", "workflow", self._name, "-n", self._namespace, "--cascade=foreground")
        self.start()

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds(self.states[-1]):
            assert time.monotonic() < deadline, self.states[-1]["workflow"].get("status")
            time.sleep(0.3)
            self._note(self._kube.get("Workflow", self._name, self._namespace))

    def until_ended(self):
        self.until(lambda state: state["workflow"].get("status", {}).get("finishedAt"))

    def until_node(self, display_name, phase=None, saying=""):
        def matches(node):
            found = node["displayName"] == display_name and saying in node.get("message", "")
            return found and phase in (None, node.get("phase"))

        self.until(
            lambda state: any(map(matches, state["workflow"].get("status", {}).get("nodes", {}).values()))
        )

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda _: time.monotonic() > end)

    def patch(self, **spec):
        self._note(self._kube.patch("Workflow", self._name, self._namespace, {"spec": spec}))

    def delete(self, kind, name, at_once=False):
        grace = "?gracePeriodSeconds=0" if at_once else ""
        self._kube.request("DELETE", self._kube.path(kind, name, self._namespace) + grace)

    def evict(self, name):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        self._kube.request("POST", self._kube.path("Pod", name, self._namespace, "eviction"), eviction)

    def sample(self, readings):
        """Until metrics-server has had so many readings, and then Prometheus, as the operator asks them."""
        times, path = set(), metrics_path(self._namespace)
        with TemporaryDirectory() as folder, prometheus(self._kube, self._namespace, Path(folder)) as url:
            while len(times) < readings:
                self.wait(2)
                answer = self._kube.request("GET", path)
                if fresh := {pod["timestamp"] for pod in answer["items"]} - times:
                    times |= fresh
                    self._answers = {"metrics": answer}
            self.wait(2)
            self._answers = self._answers | {
                "prometheus": ask(url, query(self._namespace, [self._name], 600))
            }

    def running_pods(self):
        return [pod for pod in self.states[-1]["pods"].values() if pod["status"]["phase"] == "Running"]

    def release(self):
        for pod in self.running_pods():
            Runs(self._kube, self._namespace).release_pod(pod)

    def _note(self, workflow):
        for noise in ("managedFields", "resourceVersion", "generation"):
            workflow["metadata"].pop(noise, None)
        pods = {pod["metadata"]["name"]: _essentials(pod) for pod in self._kube.list("Pod", self._namespace)}
        state = {"workflow": workflow, "pods": pods} | ({"answers": self._answers} if self._answers else {})
        if state not in self.states[-1:]:
            self.states.append(state)


def _essentials(pod):
    spec, status = _only(pod["spec"], _POD_SPEC_FIELDS), _only(pod["status"], ("phase", "reason", "message"))
    for group in ("containers", "initContainers"):
        spec[group] = [_only(each, ("name", "image", "resources")) for each in pod["spec"].get(group, [])]
    status["conditions"] = [
        each for each in pod["status"].get("conditions", []) if each["type"] in _CONDITIONS
    ]
    status["containerStatuses"] = [
        {"name": each["name"], "state": {kind: _without_id(state) for kind, state in each["state"].items()}}
        for each in pod["status"].get("containerStatuses", [])
    ]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": _only(pod["metadata"], _POD_FIELDS)} | {
        "spec": spec,
        "status": status,
    }


def _only(mapping, keys):
    return {key: mapping[key] for key in keys if key in mapping}


def _without_id(state):
    return {key: value for key, value in state.items() if key != "containerID"}


def _manifest(name, scenario):
    workflow = scenario.workflow
    if scenario.run is not None:
        spec = parse_spec({"pipeline": {"inline": json.dumps(workflow)}, **scenario.run})
        workflow = render(spec, References(), {}).documents[0]
    instance_id = cluster.setting(scenario.instance_setting)
    labels = workflow["metadata"].get("labels", {}) | (
        {cluster.INSTANCE_LABEL: instance_id} if instance_id else {}
    )
    annotations = workflow["metadata"].get("annotations", {})
    return workflow | {"metadata": {"name": f"rec-{name}", "labels": labels, "annotations": annotations}}


def record(kube, name):
    scenario = SCENARIOS[name]
    if scenario.needs and not cluster.setting(scenario.needs):
        return f"{name}: skipped, since PIPEFIT_E2E_{scenario.needs} is not set"
    namespace = cluster.open_namespace(kube, f"recording-{uuid.uuid4().hex[:8]}")
    try:
        for manifest in scenario.objects:
            kube.create(manifest, namespace)
        take = Take(kube, namespace, _manifest(name, scenario))
        scenario.script(take)
        take.until_ended()
    finally:
        kube.delete("Namespace", namespace)
    versions = {
        "argo": cluster.setting("ARGO_VERSION"),
        "kubernetes": kube.request("GET", "/version")["gitVersion"],
    }
    lines = [versions | {"run": scenario.run}, *map(changes, [{}, *take.states], take.states)]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    (FOLDER / f"{name}.jsonl").write_text(text.replace(namespace, "recorded"))
    status = take.states[-1]["workflow"]["status"]
    return f"{name}: {len(take.states)} states, {status['phase']} {status.get('message', '')}"


def main(names):
    if unknown := set(names) - set(SCENARIOS):
        sys.exit(f"no scenario {', '.join(unknown)}; there are: {', '.join(SCENARIOS)}")
    try:
        kube = cluster.connect()
    except cluster.NoCluster as error:
        sys.exit(str(error))
    if not cluster.setting("ARGO_VERSION"):
        sys.exit(
            "set PIPEFIT_E2E_ARGO_VERSION to the version of Argo's controller, which each recording states"
        )
    with ThreadPoolExecutor(4) as pool:
        for summary in pool.map(lambda name: record(kube, name), names or SCENARIOS):
            print(summary, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
