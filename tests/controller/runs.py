"""SizedRuns in one namespace, as a user handles them."""

import uuid

from tests.controller.argo_stand_in import ArgoStandIn, recorded_pipeline
from tests.harness.kube import eventually
from tests.harness.programs import ROOT

TEMPLATED = (ROOT / "tests/inputs/argo-templated.yaml").read_text()


def manifest(name="run", **spec):
    return {
        "apiVersion": "pipefit.dev/v1alpha1",
        "kind": "SizedRun",
        "metadata": {"name": name},
        "spec": {"pipeline": {"inline": TEMPLATED}, **spec},
    }


def conditions(status):
    return {entry["type"]: entry["status"] for entry in status["conditions"]}


def condition(status, kind):
    return next(entry for entry in status["conditions"] if entry["type"] == kind)


def resources_of(workflow, template):
    (found,) = (entry for entry in workflow["spec"]["templates"] if entry["name"] == template)
    return found["container"].get("resources", {})


class Runs:
    def __init__(self, kube, namespace=None):
        self.kube = kube
        self.namespace = namespace or kube.new_namespace()

    def create(self, name="run", **spec):
        return self.kube.create(manifest(name, **spec), self.namespace)

    def submit(self, name="run", **spec):
        """The status, once the run has been submitted."""
        self.create(name, **spec)
        return self.wait("Submitted", name=name)

    def start(self, scenario, name="run", **spec):
        """Submits the pipeline of a recording, and returns the stand-in that replays it."""
        return self.argo(self.submit(name, pipeline=recorded_pipeline(scenario), **spec), scenario)

    def argo(self, status, scenario):
        return ArgoStandIn(self.kube, self.namespace, status["workflowName"], scenario)

    def edit(self, name="run", **spec):
        self.kube.patch("SizedRun", name, self.namespace, {"spec": spec})

    def get(self, name="run"):
        return self.kube.get("SizedRun", name, self.namespace)

    def wait(self, phase=None, name="run", **fields):
        """The status, once it answers the latest spec with this phase and these fields."""
        wanted = {"phase": phase, **fields} if phase else fields

        def reached(run):
            answered = run["status"]["observedGeneration"] == run["metadata"]["generation"]
            return answered and wanted.items() <= run["status"].items()

        return self.kube.wait_for("SizedRun", name, self.namespace, reached)["status"]

    def workflows(self, name="run"):
        return self.kube.list("Workflow", self.namespace, f"pipefit.dev/run={name}")

    def workflow(self, status):
        return self.kube.get("Workflow", status["workflowName"], self.namespace)

    def wait_for_workflow(self, status, until):
        return self.kube.wait_for("Workflow", status["workflowName"], self.namespace, until)

    def wait_released(self, status):
        """The Workflow, once the operator has saved its result and let go of it."""
        return self.wait_for_workflow(status, lambda workflow: "finalizers" not in workflow["metadata"])

    def events(self, name="run", until=None):
        """Oldest first, once there is one with the reason `until`."""

        def look():
            found = self.kube.list("Event", self.namespace, fields=f"involvedObject.name={name}")
            found.sort(key=lambda event: int(event["metadata"]["resourceVersion"]))
            return found if until in (None, *(event["reason"] for event in found)) else []

        return eventually(look)

    def settle(self):
        """Returns once the operator has dealt with earlier changes of runs, to show that it did nothing."""
        name = f"marker-{uuid.uuid4().hex[:6]}"
        self.submit(name)
        self.events(name, until="Submitted")
