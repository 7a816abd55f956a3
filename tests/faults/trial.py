"""Runs in a namespace of their own, and the verdict that ends every fault test.

A Workflow's fixed name would hide a second submission for as long as the first one exists. So each
Workflow is deleted as soon as it has ended, as a `ttlStrategy` of 0 would have it, and every one is noted.
"""

import itertools
import os
from collections import defaultdict

from pipefit.api.names import API_VERSION, ATTEMPT_LABEL, RUN_UID_LABEL
from tests.controller.argo_stand_in import ArgoStandIn, recorded_pipeline
from tests.harness.cluster import SYSTEM_NAMESPACE
from tests.harness.kube import eventually

LONG = os.environ.get("PIPEFIT_LONG_FAULTS") == "1"
ELECTED = f"--lease-namespace={SYSTEM_NAMESPACE}"

# The operator's writes, as the proxy names requests.
CREATE = ("POST", "/workflows$")
STATUS = ("PATCH", "/sizedruns/.*/status$")
RELEASE = ("PATCH", "/workflows/")
WRITE = ("POST|PUT|PATCH|DELETE", "/workflows|/sizedruns")

_RECORDINGS = {"Succeeded": "success", "Failed": "failure"}


class Trial:
    def __init__(self, cluster, proxy, start_operator):
        self.cluster, self.kube, self.proxy = cluster, cluster.kube, proxy
        self.namespace = self.kube.new_namespace()
        self._start_operator = start_operator
        self._serial = itertools.count()
        self._uids = {}
        # By the run's uid and the attempt's number: the phase it must end in, and the Workflows it had.
        self._expected = {}
        self._seen = defaultdict(set)
        self.add_pipeline("train", data={"workflow.json": recorded_pipeline("success")["inline"]})

    def start_operator(self, *flags, kubeconfig=None, **options):
        kubeconfig = kubeconfig or self.cluster.account_kubeconfig(server=self.proxy.server)
        flags = (f"--namespace={self.namespace}", *flags)
        return self._start_operator(self.cluster, *flags, kubeconfig=kubeconfig, **options)

    def add_pipeline(self, name, **content):
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, **content}
        self.kube.create(manifest, self.namespace)

    def add_run(self, name, ends="Succeeded", pipeline="train"):
        """`ends=None` for a run that must get no Workflow."""
        spec = {"pipeline": {"configMapRef": {"name": pipeline}}, "resources": {"cpu": "2"}}
        manifest = {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": name}, "spec": spec}
        uid = self.kube.create(manifest, self.namespace)["metadata"]["uid"]
        if ends:
            self._uids[name] = uid
            self._expected[uid, 1] = ends
        return name

    def add_runs(self, count):
        """Every third one fails."""
        numbers = itertools.islice(self._serial, count)
        return [self.add_run(f"run-{n}", "Failed" if n % 3 == 1 else "Succeeded") for n in numbers]

    def rerun(self, name):
        """The next attempt ends the other way, so that the two results cannot be mistaken for each other."""
        *_, last = phases = self._phases(name)
        self.kube.patch("SizedRun", name, self.namespace, {"spec": {"rerunToken": str(len(phases))}})
        self._expected[self._uids[name], len(phases) + 1] = "Failed" if last == "Succeeded" else "Succeeded"

    def delete_run(self, name):
        """Also does what the garbage collector would, since the control plane has none."""
        self.kube.delete("SizedRun", name, self.namespace)
        for workflow in self.workflows(self._uids.pop(name)):
            self.kube.delete("Workflow", workflow["metadata"]["name"], self.namespace)

    def force_out_workflow(self, name):
        """As someone does who removes finalizers by hand."""
        (workflow,) = self.workflows(self._uids[name])
        address = ("Workflow", workflow["metadata"]["name"], self.namespace)
        self.kube.patch(*address, {"metadata": {"finalizers": None}})
        self.kube.delete(*address)
        self._expected[_attempt_of(workflow)] = "Failed"

    def status(self, name):
        return self.kube.get("SizedRun", name, self.namespace).get("status", {})

    def submitted(self, names):
        for name in names:
            self.kube.wait_for_phase(name, self.namespace, "Submitted")
        return names

    def saved_runs(self):
        """Those whose status shows the right end of every attempt."""
        return sorted(self._uids.keys() - self._unsettled_runs().keys())

    def workflows(self, run_uid=None):
        found = self.kube.list("Workflow", self.namespace, f"{RUN_UID_LABEL}={run_uid}" if run_uid else "")
        for workflow in found:
            self._seen[_attempt_of(workflow)].add((workflow["metadata"]["name"], workflow["metadata"]["uid"]))
        return found

    def advance_workflows(self):
        """Moves each Workflow on: a new one to Running, a running one to its end."""
        live = [w for w in self.workflows() if "deletionTimestamp" not in w["metadata"]]
        for workflow in live:
            name = workflow["metadata"]["name"]
            assert _attempt_of(workflow) in self._expected, f"no attempt is due for {name}"
            argo = ArgoStandIn(
                self.kube, self.namespace, name, _RECORDINGS[self._expected[_attempt_of(workflow)]]
            )
            if "status" in workflow:
                argo.finish()
                self.kube.delete("Workflow", name, self.namespace)
            else:
                argo.show(lambda state: state["status"]["phase"] == "Running")

    def end_workflows(self):
        self.advance_workflows()
        self.advance_workflows()

    def settle(self, timeout=60):
        """Lets everything end: then each attempt has had exactly one Workflow, and has the right status."""

        def settled():
            self.advance_workflows()
            return not self._unsettled_runs() and not self.workflows()

        def describe():
            return self._unsettled_runs(), [w["metadata"]["name"] for w in self.workflows()]

        eventually(settled, timeout, describe)
        for attempt in self._expected:
            assert len(self._seen[attempt]) == 1, f"the Workflows of {attempt} were {self._seen[attempt]}"
        assert self._seen.keys() == self._expected.keys()

    def _phases(self, name):
        return [phase for (uid, _), phase in self._expected.items() if uid == self._uids[name]]

    def _unsettled_runs(self):
        runs = {run["metadata"]["name"]: run for run in self.kube.list("SizedRun", self.namespace)}
        unsettled = {}
        for name in self._uids:
            status = runs[name].get("status", {})
            phases = [attempt.get("phase") for attempt in (*reversed(status.get("history", [])), status)]
            current = status.get("observedGeneration") == runs[name]["metadata"]["generation"]
            if not current or phases != self._phases(name):
                unsettled[name] = f"{phases} ({status.get('message')}), not {self._phases(name)}"
        return unsettled


def _attempt_of(workflow):
    labels = workflow["metadata"]["labels"]
    return labels[RUN_UID_LABEL], int(labels[ATTEMPT_LABEL])
