"""The operator as a pod: the first release, the upgrade with runs at work, and uninstalling."""

import json
import os
import re
import shlex
import subprocess
import uuid

import pytest

from tests.client.commands import Commands
from tests.controller.stored import released_manifests
from tests.e2e import cluster
from tests.e2e.cluster import setting
from tests.e2e.runs import PATIENCE, Runs, steps
from tests.harness.cluster import SYSTEM_NAMESPACE
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, dag, step, task, workflow
from tests.harness.programs import PINNED, ROOT
from tests.starting.objects import answered, schedule, sweep, template

pytestmark = pytest.mark.skipif(not setting("RELEASED_IMAGE"), reason="PIPEFIT_E2E_RELEASED_IMAGE is not set")
PIPELINE = workflow(dag("main", task("hold"), task("last", after=["hold"])), step("hold", HOLD), step("last"))
QUICK = {"inline": json.dumps(workflow(step("main", "echo {{workflow.parameters.rate}}")))}


def by_kustomize(kube, source, image, folder):
    name, _, tag = image.rpartition(":")
    (site := folder / f"site-{tag}").mkdir()
    images = [{"name": "pipefit", "newName": name, "newTag": tag}]
    (site / "kustomization.yaml").write_text(
        json.dumps({"resources": [os.path.relpath(source / "deploy", site)], "images": images})
    )
    kube.kubectl("apply", "-k", site)


def by_helm(kube, source, image, folder):
    name, _, tag = image.rpartition(":")
    place = (f"--kubeconfig={kube.kubeconfig}", f"--namespace={SYSTEM_NAMESPACE}", "--create-namespace")
    values = f"--set=image.repository={name},image.tag={tag}"
    PINNED.run("helm", "upgrade", "--install", "pipefit", source / "deploy/helm/pipefit", *place, values)


def uninstall(kube, install):
    """The commands are read from the manual."""
    section = (ROOT / "docs/how-to/upgrade.md").read_text().partition("## Uninstalling")[2]
    blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    for line in (blocks[0] + blocks[1 if install is by_kustomize else 2]).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        command = [PINNED[program], *arguments, f"--kubeconfig={kube.kubeconfig}"]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr


@pytest.fixture
def namespace(kube):
    name = cluster.open_namespace(kube, f"e2e-{uuid.uuid4().hex[:6]}")
    yield name
    kube.delete("Namespace", name)


def rolled_out(kube):
    kube.kubectl("rollout", "status", "deployment/pipefit", f"--namespace={SYSTEM_NAMESPACE}")
    eventually(lambda: len(kube.list("Pod", SYSTEM_NAMESPACE)) == 1, PATIENCE)


@pytest.mark.parametrize("install", [by_kustomize, by_helm])
def test_upgrading_starts_nothing_again_and_uninstalling_leaves_nothing(
    kube, namespace, install, tmp_path, capsys
):
    runs, pipefit = Runs(kube, namespace), Commands(capsys, kube.kubeconfig, namespace)
    install(kube, released_manifests(tmp_path / "released"), setting("RELEASED_IMAGE"), tmp_path)
    rolled_out(kube)
    runs.submit(workflow(step("main")), "ended")
    for name in ("working", "edited", "left"):
        runs.submit(PIPELINE, name, steps={"last": {"cpu": "10m"}})
    ended = runs.wait(name="ended")
    pods = {name: runs.running_pod("hold", name)["metadata"]["uid"] for name in ("working", "edited", "left")}
    runs.edit("edited", steps={"last": {"cpu": "20m"}})

    install(kube, ROOT, setting("OPERATOR_IMAGE"), tmp_path)
    rolled_out(kube)
    assert {name: runs.running_pod("hold", name)["metadata"]["uid"] for name in pods} == pods
    for name in ("working", "edited"):
        runs.release("hold", name)
    assert (runs.wait(name="working")["attempt"], runs.status("ended")) == (1, ended)
    kube.wait_for("SizedRun", "edited", namespace, lambda run: run["status"]["attempt"] == 2, PATIENCE)
    runs.release("hold", "edited")
    assert steps(runs.wait(name="edited"))["last"]["usage"]["peakMemory"], "the new CRD keeps the new fields"
    assert [len(runs.workflows(name)) for name in ("ended", "working", "edited", "left")] == [1, 1, 2, 1]

    made = sweep(run={"pipeline": QUICK}, matrix={"parameters": {"rate": [1]}})
    answered(kube, namespace, kube.create(made, namespace), timeout=PATIENCE, phase="Succeeded")
    answered(kube, namespace, kube.create(template(pipeline=QUICK), namespace), reason="Sized")
    # The image has no zone files but those of its Python packages.
    answered(kube, namespace, kube.create(schedule(timeZone="Asia/Tokyo"), namespace), reason="Scheduled")
    report = pipefit("doctor")
    with capsys.disabled():
        print(f"\n{report.out}")
    assert report.status == 0 and ["operator's", "rights", "ok"] in [row[:3] for row in report.rows]
    (pod,) = kube.list("Pod", SYSTEM_NAMESPACE)
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0

    uninstall(kube, install)
    eventually(
        lambda: not any(kube.list(kind, namespace) for kind in ("Workflow", "WorkflowTemplate", "Pod")),
        PATIENCE,
    )
    kinds = (
        "CustomResourceDefinition",
        "ClusterRole",
        "ClusterRoleBinding",
        "ValidatingAdmissionPolicy",
        "Namespace",
    )
    assert [
        one["metadata"]["name"]
        for kind in kinds
        for one in kube.list(kind)
        if "pipefit" in one["metadata"]["name"]
    ] == []
