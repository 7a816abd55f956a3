"""Sidecars, init containers, Argo's own containers and placement, with real pods."""

import re
import shlex

import pytest

from tests.e2e.runs import conditions, resources, steps
from tests.harness.pipelines import IMAGES, dag, step, task, workflow

HUNGRY = "dd if=/dev/zero of=/dev/null bs=100M count=1"


def helper(name, script="true", **fields):
    return {"name": name, "image": IMAGES.shell, "command": ["sh", "-c", script], **fields}


def test_each_container_of_a_pod_gets_its_own_size(runs, pipefit):
    starters = [helper("fetch", "echo fetched"), helper("unpack")]
    train = step("train", sidecars=[helper("proxy")], initContainers=starters)
    memory = {"proxy": "70Mi", "unpack": "71Mi", "fetch": "72Mi", "init": "173Mi", "wait": "174Mi"}
    sizes = {
        f"train/{name}": {"memory": amount, "limits": {"memory": amount}} for name, amount in memory.items()
    }
    runs.submit(workflow(dag("main", task("train")), train), steps=sizes)
    status, pod = runs.wait(), runs.pods()["train"]

    assert {name: resources(pod, name)["limits"]["memory"] for name in memory} == memory
    assert [one["name"] for one in pod["spec"]["initContainers"]] == ["init", "fetch", "unpack"]
    assert "memory" not in resources(pod).get("limits", {})
    parts = steps(status)["train"]["parts"]
    assert {one["name"]: one["resources"]["requests"]["memory"] for one in parts} == memory
    assert conditions(status)["ResourcesAsRequested"] == "True"
    assert pipefit("logs", "run", "train/fetch") == "fetched\n"


@pytest.mark.parametrize("field", ["initContainers", "sidecars"])
def test_the_advice_after_a_kill_carries_the_run_on(field, runs, pipefit):
    mounts = {"volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}
    hungry = helper(
        "fetch", f"{HUNGRY} && touch /shared/done", resources={"limits": {"memory": "80Mi"}}, **mounts
    )
    waiting = "for n in $(seq 15); do [ -e /shared/done ] && exit; sleep 1; done; false"
    train = step("train", waiting, mounts, volumes=[{"name": "shared", "emptyDir": {}}], **{field: [hungry]})
    runs.submit(workflow(dag("main", task("train")), train))
    failed = runs.wait("Failed")
    assert failed["reason"] == "OOMKilled", failed["message"]
    assert 'the container "fetch" of step "train" ran out of memory at 80Mi' in failed["message"]

    pipefit(*shlex.split(re.search("`pipefit (retry .*)`", failed["message"])[1]))
    assert runs.wait()["attempt"] == 2
    assert resources(runs.pods()["train"], "fetch")["limits"]["memory"] == "160Mi"


@pytest.mark.parametrize("selector", [{}, {"kubernetes.io/os": "linux"}])
def test_a_step_leaves_a_pool_that_does_not_exist(selector, runs):
    term = {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}
    affinity = {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    }
    train = step("train", affinity=affinity, tolerations=[{"key": "gpu", "operator": "Exists"}])
    size = {"gpu": 0, "inheritPlacement": False, "nodeSelector": selector}
    runs.submit(
        workflow(dag("main", task("train")), train, nodeSelector={"pool": "gpu"}), steps={"train": size}
    )
    runs.wait()
    pod = runs.pods()["train"]["spec"]
    assert pod.get("nodeSelector", {}) == selector
    assert "gpu" not in [one.get("key") for one in pod.get("tolerations", ())]
