"""How Argo CD and Flux read each kind, in every state that the real operator leaves it in."""

import json
import re

import pytest

from pipefit.api.reasons import Phase
from tests.controller.argo_stand_in import ArgoStandIn, recorded_pipeline
from tests.controller.runs import Runs
from tests.harness.cluster import Operator
from tests.harness.programs import ROOT
from tests.starting.objects import answered, manifest, schedule, sweep, template

# By the run's name: Argo CD's health, and kstatus's.
VERDICTS = {
    "unseen": ("Progressing", "InProgress"),
    "pending": ("Progressing", "InProgress"),
    "suspended": ("Suspended", "InProgress"),
    "submitted": ("Progressing", "InProgress"),
    "running": ("Progressing", "InProgress"),
    "succeeded": ("Healthy", "Current"),
    "edited-after-success": ("Progressing", "InProgress"),
    "edited-after-failure": ("Progressing", "InProgress"),
    "rejected": ("Degraded", "Failed"),
    "failed": ("Degraded", "Failed"),
    "cancelled": ("Degraded", "Failed"),
}
_WRONG, _ABSENT = {"steps": {"absent": {"cpu": 1}}}, {"pipeline": {"configMapRef": {"name": "absent"}}}
_ONE = {"matrix": {"parameters": {"rate": [1]}}}
STARTERS = [
    (template("sized"), "Healthy", "Current"),
    (template("waiting-template", **_ABSENT), "Progressing", "InProgress"),
    (template("wrong-template", **_WRONG), "Degraded", "Failed"),
    (schedule("scheduled"), "Healthy", "Current"),
    (schedule("suspended-schedule", suspend=True), "Suspended", "Current"),
    (schedule("waiting-schedule", _ABSENT), "Progressing", "InProgress"),
    (schedule("wrong-schedule", _WRONG), "Degraded", "Failed"),
    (sweep("working-sweep", **_ONE), "Progressing", "InProgress"),
    (sweep("succeeded-sweep", maxFailures=1, **_ONE), "Healthy", "Current"),
    (sweep("failed-sweep", **_ONE), "Degraded", "Failed"),
]
KIND = dict.fromkeys(VERDICTS, "SizedRun") | {made["metadata"]["name"]: made["kind"] for made, *_ in STARTERS}
VERDICTS |= {made["metadata"]["name"]: tuple(verdicts) for made, *verdicts in STARTERS}


def replay(runs, name, scenario):
    status = runs.submit(name, pipeline=recorded_pipeline(scenario))
    return ArgoStandIn(runs.kube, runs.namespace, status["workflowName"], scenario)


@pytest.fixture(scope="module")
def runs(bare_control_plane):
    runs = Runs(bare_control_plane.kube)
    with Operator(bare_control_plane, "-n", runs.namespace):
        for name, phase, spec in [
            ("pending", "Pending", {"pipeline": {"configMapRef": {"name": "absent"}}}),
            ("suspended", "Pending", {"suspend": True}),
            ("submitted", "Submitted", {}),
            ("rejected", "Rejected", {"steps": {"absent": {"cpu": 1}}}),
            ("cancelled", "Cancelled", {"cancel": True, "suspend": True}),
        ]:
            runs.create(name, **spec)
            runs.wait(phase, name)
        replay(runs, "running", "success").show(lambda workflow: workflow["status"]["phase"] == "Running")
        runs.wait("Running", "running")
        for name, scenario, phase in [
            ("succeeded", "success", "Succeeded"),
            ("edited-after-success", "success", "Succeeded"),
            ("failed", "failure", "Failed"),
            ("edited-after-failure", "failure", "Failed"),
        ]:
            replay(runs, name, scenario).finish()
            runs.wait(phase, name)
        for made, *_ in STARTERS:
            answered(runs.kube, runs.namespace, runs.kube.create(made, runs.namespace))
        for made, *_ in STARTERS[-2:]:
            (run,) = runs.kube.list(
                "SizedRun", runs.namespace, f"pipefit.dev/sweep={made['metadata']['name']}"
            )
            runs.edit(run["metadata"]["name"], cancel=True)
            answered(runs.kube, runs.namespace, made, failed=1)
    assert {run["status"]["phase"] for run in runs.kube.list("SizedRun", runs.namespace)} == set(Phase)
    runs.create("unseen")
    runs.edit("edited-after-success", rerunToken="2")
    runs.edit("edited-after-failure", rerunToken="2")
    return runs


@pytest.mark.parametrize("name", VERDICTS)
def test_argo_cd(runs, programs, tmp_path, name):
    run = runs.kube.get(KIND[name], name, runs.namespace)
    (tmp_path / "run.json").write_text(json.dumps(run))
    settings = f"--argocd-cm-path={ROOT / 'deploy/components/argocd-health/argocd-cm.yaml'}"
    command = ["admin", "settings", "resource-overrides", "health", tmp_path / "run.json", settings]
    answer = programs.run("argocd", *command).stdout
    assert f"STATUS: {VERDICTS[name][0]}\n" in answer
    if run["status"]["observedGeneration"] == run["metadata"]["generation"]:
        assert f"MESSAGE: {run['status']['reason']}" in answer
        assert run["status"].get("message", "") in answer
    else:
        assert "MESSAGE: Waiting for the pipefit operator" in answer


def test_flux(runs, programs, tmp_path):
    """Helm 4 waits with Flux's kstatus library, and names the status of each object that is not Current."""
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "runs", "version": "1.0.0"}))
    (tmp_path / "templates/runs.yaml").write_text('{{ .Files.Get "runs.yaml" }}')
    before = {name: runs.kube.get(kind, name, runs.namespace) for name, kind in KIND.items()}
    documents = [json.dumps(manifest(KIND[name], name, **run["spec"])) for name, run in before.items()]
    (tmp_path / "runs.yaml").write_text("\n---\n".join(documents))

    place = [f"--kubeconfig={runs.kube.kubeconfig}", f"--namespace={runs.namespace}"]
    waiting = ["--take-ownership", "--wait=watcher", "--timeout=3s"]
    errors = programs.run("helm", "install", "runs", tmp_path, *place, *waiting, check=False).stderr
    named = dict(re.findall(r"Sized\w+/[^/]+/(\S+) not ready\. status: (\w+)", errors))
    assert {name: named.get(name, "Current") for name in VERDICTS} == {
        n: v[1] for n, v in VERDICTS.items()
    }, errors
    for name, run in before.items():
        assert (
            runs.kube.get(KIND[name], name, runs.namespace)["metadata"]["generation"]
            == run["metadata"]["generation"]
        )
