import base64
import gzip
import json
import random

from pipefit import Client
from tests.controller.argo_stand_in import has_node, recorded_pipeline
from tests.controller.runs import resources_of
from tests.fit.objects import admit_quota, grant, quota
from tests.fit.runs import dry_run
from tests.harness.cluster import shipped
from tests.harness.kube import eventually
from tests.harness.proxy import Proxy
from tests.sizing.workflows import dag, step, workflow
from tests.usage.histories import history

AUTO = {"resources": {"memory": "auto"}}
SMALL = {
    "inline": json.dumps(workflow(dag("main", "a", "b"), *(step(n, limits={"memory": "1Gi"}) for n in "ab")))
}


def learnt(runs, name="recorded"):
    return runs.kube.get("SizeHistory", name, runs.namespace)


def test_a_run_shows_its_usage_and_the_next_one_is_sized_by_it(runs, operator):
    argo = runs.start("measured")
    argo.show(has_node("write", "Succeeded"))
    assert runs.wait("Running")["usage"]["tries"] == 2
    assert learnt(runs) is None
    assert operator.metric("pipefit_used_hours_total", namespace=runs.namespace) == 0
    argo.finish()
    status = runs.wait("Failed")
    assert [step["usage"]["peakMemory"] for step in status["steps"]] == ["230Mi", "321Mi", "170Mi", "121Mi"]
    hours = status["usage"]["memoryGiBHours"]
    assert (
        operator.metric("pipefit_used_hours_total", namespace=runs.namespace, resource="memory")
        == hours["used"]
    )
    with Client(runs.namespace, kubeconfig=runs.kube.kubeconfig) as client:
        assert client.usage().total.hours["memory"].wasted == hours["wasted"]

    runs.edit(**AUTO)
    second = runs.wait("Submitted", attempt=2)
    assert resources_of(runs.workflow(second), "load")["limits"]["memory"] == "324Mi"
    counts = {name: size["auto"]["memory"] for size in second["sizes"] for name in size["steps"]}
    assert counts == {"load": 1, "write": 1, "train": 2, "check": 0}

    runs.kube.delete("SizeHistory", "recorded", runs.namespace)
    runs.edit(usageKey="other", measure=False)
    assert runs.wait("Submitted", attempt=2)["usageKey"] == "recorded"


def test_an_unmeasured_run_leaves_no_trace(runs):
    runs.start("measured", measure=False).finish()
    assert "usage" not in json.dumps(runs.wait("Failed"))
    assert learnt(runs) is None


def test_runs_that_end_together_all_count_and_replace_a_damaged_history(runs):
    runs.kube.create(history("recorded", load="lots"), runs.namespace)
    for argo in [runs.start("measured", f"run-{number}") for number in range(6)]:
        argo.finish()
    for number in range(6):
        runs.wait("Failed", f"run-{number}")
    status = learnt(runs)["status"]
    assert (status["attempts"], len(status["steps"][0]["measurements"])) == (6, 6)


def test_a_try_counts_once_through_lost_replies_and_a_failed_final_write(bare_control_plane, own_runs, serve):
    with Proxy(bare_control_plane) as proxy:
        serve(kubeconfig=bare_control_plane.account_kubeconfig(server=proxy.server))
        argo = own_runs.start("measured")
        faults = [
            proxy.inject("POST", "sizehistories", "reset", times=1, delivered=True),
            proxy.inject("PATCH", "sizedruns/run/status", 500, times=2),
        ]
        argo.finish()
        own_runs.wait("Failed")
        assert ([fault.hits for fault in faults], learnt(own_runs)["status"]["attempts"]) == ([1, 2], 1)

        argo = own_runs.start("measured", "second")
        proxy.inject("PUT", "sizehistories", 503)
        argo.finish()
        own_runs.wait("Failed", "second")
        proxy.heal()
        eventually(lambda: learnt(own_runs)["status"]["attempts"] == 2)


def test_a_size_that_the_quota_would_refuse_gives_way_to_the_compiled_one(runs):
    admit_quota(runs.kube, runs.namespace, quota({"limits.memory": "2Gi"}))
    runs.kube.create(history(a="100Mi", b="2Gi"), runs.namespace)
    status = runs.submit(pipeline=SMALL, **AUTO)
    assert [resources_of(runs.workflow(status), name)["limits"]["memory"] for name in "ab"] == [
        "134Mi",
        "1Gi",
    ]
    assert status["warnings"][0] == 'step "b": its automatic size might never fit, so it starts as compiled'
    assert {size["maxMemory"] for size in status["sizes"]} == {"4Gi"}
    preview = dry_run(runs.kube.kubeconfig, runs.namespace, runs.get(), None)
    assert (preview.verdict.problems, preview.rendered.warnings) == ([], status["warnings"][:1])


def test_without_the_new_rights_runs_go_on_and_a_message_names_them(bare_control_plane, own_runs, serve):
    rules = shipped("deploy/rbac/operator.yaml")[0]["rules"]
    released = [
        rule
        for rule in rules
        if "sizehistories" not in rule["resources"] and rule["apiGroups"] != ["metrics.k8s.io"]
    ]
    grant(own_runs.kube, own_runs.namespace, "released", released)
    operator = serve(
        "--sample-seconds=0.1",
        "--prices=memory=3600",
        kubeconfig=bare_control_plane.account_kubeconfig("default", own_runs.namespace),
    )
    status = own_runs.submit(pipeline=recorded_pipeline("measured"), **AUTO)
    assert (
        "auto has no history: the operator may not read SizeHistories; let it get sizehistories"
        in status["warnings"]
    )
    argo = own_runs.argo(status, "measured")
    argo.show(has_node("load", "Running"))
    eventually(lambda: "let the operator list pods in metrics.k8s.io" in operator.output())
    argo.finish()
    assert own_runs.wait("Failed")["usage"]["steps"][0]["cost"] == 6
    assert "let the operator get, create and update sizehistories" in operator.output()


def test_a_working_workflow_with_very_many_nodes_loses_its_counters(runs):
    argo = runs.start("measured")
    status = argo.recording.first(has_node("load", "Running"))["status"]
    nodes = status.pop("nodes")
    # Text that does not compress stands in for thousands of nodes.
    next(iter(nodes.values()))["padding"] = random.Random(0).randbytes(150_000).hex()
    packed = base64.b64encode(gzip.compress(json.dumps(nodes).encode())).decode()
    assert "/sys/fs/cgroup" in json.dumps(runs.workflows()[0]["spec"])
    argo.set_status(status | {"compressedNodes": packed})
    runs.wait_for_workflow(
        runs.wait("Running"), lambda found: "/sys/fs/cgroup" not in json.dumps(found["spec"])
    )
