"""The fit check and profiles, against the pods that Argo really makes and what the quota counts for them."""

import json
import re

from pipefit.api.quantity import parse_quantity
from tests.e2e.runs import conditions, resources
from tests.fit.objects import limit_range
from tests.fit.runs import profile, status_once
from tests.harness.pipelines import HOLD, IMAGES, dag, step, task, workflow

DEFAULTS = {"default": {"cpu": "200m", "memory": "512Mi"}, "defaultRequest": {"cpu": "7m", "memory": "16Mi"}}


def beside(name, script, **requests):
    return {
        "name": name,
        "image": IMAGES.shell,
        "command": ["sh", "-c", script],
        "resources": {"requests": requests},
    }


def test_the_check_counts_exactly_what_the_quota_counts_for_argos_pod(kube, namespace, runs, operator):
    runs.submit(workflow(step("main", HOLD)), "probe")
    executor = resources(runs.running_pod("main", "probe"), "wait")
    runs.release("main", "probe")
    runs.wait("Succeeded", "probe")
    kube.create(limit_range(DEFAULTS), namespace)
    # Only a pod with a deadline is in this scope, and Argo gives it the run's.
    hard = {"requests.cpu": "1m", "requests.memory": "1Mi", "limits.cpu": "1m", "limits.memory": "1Mi"}
    spec = {"hard": hard, "scopes": ["Terminating"]}
    kube.create({"kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": spec}, namespace)
    operator.restart(executor_resources=json.dumps(executor))

    others = {
        "sidecars": [beside("logs", HOLD, cpu="11m")],
        "initContainers": [beside("fetch", "true", cpu="90m")],
    }
    pipeline = workflow(dag("main", task("train")), step("train", HOLD, **others))
    runs.submit(pipeline, steps={"train": {"cpu": "20m", "memory": "640Mi"}}, activeDeadlineSeconds=900)
    message = runs.wait("Rejected")["message"]
    needs = {
        f"{'requests' if verb == 'needs' else 'limits'}.{'cpu' if noun == 'CPU' else 'memory'}": amount
        for verb, amount, noun in re.findall(r"train (needs|has limits of) (\S+) (CPU|of memory)", message)
    }
    assert needs.keys() == hard.keys(), message

    kube.patch("ResourceQuota", "team", namespace, {"spec": {"hard": needs}})
    status_once(kube, namespace, lambda status: status["phase"] != "Rejected")
    pod = runs.running_pod("train")
    used = kube.get("ResourceQuota", "team", namespace)["status"]["used"]
    assert {key: parse_quantity(used[key]) for key in hard} == {
        key: parse_quantity(needs[key]) for key in hard
    }
    # The LimitRange's 512Mi would have had the pod refused.
    assert resources(pod)["limits"] == {"cpu": "200m", "memory": "640Mi"}
    runs.release("train")
    assert conditions(runs.wait("Succeeded"))["ResourcesAsRequested"] == "True"


def test_a_run_waits_for_its_profile_and_the_pod_gets_all_of_it(kube, namespace, runs):
    runs.submit(workflow(step("train", "df -k /dev/shm")), resources={"profile": namespace, "cpu": "30m"})
    runs.until(lambda status: status["reason"] == "ProfileNotFound")
    placement = {
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"key": "example.com/pool", "operator": "Exists"}],
    }
    kube.create(profile(namespace, cpu="20m", memory="48Mi", sharedMemory="8Mi", **placement))
    try:
        runs.wait("Succeeded")
    finally:
        kube.delete("SizeProfile", namespace)
    pod = runs.pods()["main"]
    assert resources(pod)["requests"] == {"cpu": "30m", "memory": "48Mi"}
    assert pod["spec"]["nodeSelector"] == placement["nodeSelector"]
    assert placement["tolerations"][0] in pod["spec"]["tolerations"]
    assert runs.logs(pod)[-1].split()[1] == "8192"
