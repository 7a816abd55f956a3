"""Each rule of sizing, judged by the Pod that Argo made. Amounts are small, so that any node will do."""

import json

import pytest

from tests.e2e.runs import container, resources, steps
from tests.harness.pipelines import IMAGES, arguments, dag, inputs, step, task, workflow
from tests.harness.programs import ROOT

MI = 2**20
# From cgroup v2, or else v1.
PRINT_MEMORY_LIMIT = "cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes"
PRINT_CPU_QUOTA = "cd /sys/fs/cgroup; cut -d' ' -f1 cpu.max 2>/dev/null || cat cpu/cpu.cfs_quota_us"


def compiled(**sections):
    return {"resources": sections}


def patch(**sections):
    return json.dumps({"containers": [{"name": "main", "resources": sections}]})


def finished_pods(runs, pipeline, **spec):
    runs.submit(pipeline, **spec)
    runs.wait("Succeeded")
    return runs.pods()


def requests(pods):
    return {name: resources(pod).get("requests") for name, pod in pods.items()}


def test_exact_keys_beat_globs_which_beat_the_run_which_beats_the_pipeline(runs):
    own = compiled(
        requests={"cpu": "5m", "memory": "20Mi", "ephemeral-storage": "{{workflow.parameters.disk}}"}
    )
    names = ("load", "train-a", "train-b")
    pipeline = workflow(
        dag("main", *map(task, names)),
        *(step(name, container=own) for name in names),
        arguments=arguments(disk="1Mi"),
    )
    pods = finished_pods(
        runs,
        pipeline,
        parameters={"disk": "70Mi"},
        resources={"cpu": 0.01},
        steps={"train-*": {"cpu": "20m", "memory": "40Mi"}, "train-b": {"cpu": "30m"}},
    )
    assert requests(pods) == {
        "load": {"cpu": "10m", "memory": "20Mi", "ephemeral-storage": "70Mi"},
        "train-a": {"cpu": "20m", "memory": "40Mi", "ephemeral-storage": "70Mi"},
        "train-b": {"cpu": "30m", "memory": "40Mi", "ephemeral-storage": "70Mi"},
    }
    assert {name: step["resources"]["requests"] for name, step in steps(runs.status()).items()} == requests(
        pods
    )


def test_tasks_that_share_a_template_are_sized_apart_by_group_and_by_path(runs):
    pipeline = workflow(
        dag("main", task("train", "work"), task("inner")),
        dag("inner", task("train", "work"), task("check", "work")),
        step("work"),
    )
    pods = finished_pods(runs, pipeline, steps={"inner": {"memory": "30Mi"}, "inner/train": {"cpu": "20m"}})
    assert requests(pods) == {
        "train": None,
        "inner/check": {"memory": "30Mi"},
        "inner/train": {"cpu": "20m", "memory": "30Mi"},
    }


def test_a_rejected_run_starts_nothing_until_it_is_corrected(runs):
    display_name = {"annotations": {"pipelines.kubeflow.org/task_display_name": "Big training"}}
    pipeline = workflow(dag("main", task("fit")), step("fit", metadata=display_name))
    runs.submit(pipeline, steps={"Big traning": {"cpu": "20m"}})
    status = runs.wait("Rejected")
    assert status["reason"] == "UnknownStep"
    assert "Big training" in status["message"]
    assert runs.workflows() == []

    runs.edit(steps={"Big traning": None, "Big training": {"cpu": "20m"}})
    assert runs.wait("Succeeded")["attempt"] == 1
    assert requests(runs.pods()) == {"fit": {"cpu": "20m"}}


def test_an_inherited_limit_rises_and_an_inherited_request_falls(runs):
    own = compiled(requests={"cpu": "50m", "memory": "500Mi"}, limits={"cpu": "100m", "memory": "1Gi"})
    pods = finished_pods(
        runs, workflow(step("main", container=own)), resources={"cpu": "200m", "limits": {"memory": "96Mi"}}
    )
    size = {"cpu": "200m", "memory": "96Mi"}
    assert resources(pods["main"]) == {"requests": size, "limits": size}


def test_a_step_reads_its_size_from_the_kernel(runs):
    script = f"{PRINT_MEMORY_LIMIT}; {PRINT_CPU_QUOTA}; df -k /dev/shm | awk 'END {{print $2}}'"
    size = {"cpu": "10m", "limits": {"cpu": "750m", "memory": "200Mi"}, "sharedMemory": "100Mi"}
    pods = finished_pods(runs, workflow(step("main", script)), resources=size)
    assert runs.logs(pods["main"]) == [str(200 * MI), "75000", str(100 * 1024)]


def test_only_the_main_container_is_sized(runs):
    helper = step("helper")["container"] | compiled(requests={"cpu": "7m"})
    members = [helper | {"name": "fetch"}, helper | {"name": "convert"}]
    pipeline = workflow(
        dag("main", task("train"), task("pair")),
        step("train", initContainers=[helper | {"name": "before"}], sidecars=[helper | {"name": "beside"}]),
        {"name": "pair", "containerSet": {"containers": members}},
    )
    pods = finished_pods(runs, pipeline, resources={"cpu": "21m"}, steps={"pair/convert": {"cpu": "33m"}})

    def cpu(task, *names):
        return [resources(pods[task], name).get("requests", {}).get("cpu") for name in names]

    assert cpu("train", "main", "before", "beside") == ["21m", "7m", "7m"]
    assert cpu("pair", "fetch", "convert") == ["7m", "33m"]
    assert "21m" not in cpu("train", "init", "wait")
    assert any("pair" in warning for warning in runs.status()["warnings"])


def test_a_size_can_come_from_an_earlier_step_or_a_loop_item(runs):
    estimate = {"parameters": [{"name": "memory", "valueFrom": {"path": "/tmp/memory"}}]}
    pipeline = workflow(
        dag(
            "main",
            task("estimate"),
            task("train", after=["estimate"], memory="{{tasks.estimate.outputs.parameters.memory}}"),
            task("sweep", "train", memory="{{item}}") | {"withItems": ["72Mi"]},
        ),
        step("estimate", "echo $((11 * 8))Mi >/tmp/memory", outputs=estimate),
        step(
            "train",
            PRINT_MEMORY_LIMIT,
            compiled(limits={"memory": "{{inputs.parameters.memory}}"}),
            inputs=inputs("memory"),
        ),
    )
    pods = finished_pods(runs, pipeline, resources={"cpu": "10m"})
    for name, mebibytes in (("train", 88), ("sweep(0:72Mi)", 72)):
        memory = {"memory": f"{mebibytes}Mi"}
        assert resources(pods[name]) == {"limits": memory, "requests": {"cpu": "10m", **memory}}
        assert runs.logs(pods[name]) == [str(mebibytes * MI)]
        assert steps(runs.status())[name]["resources"]["limits"] == memory


def test_patches_and_defaults_neither_undo_the_size_nor_are_lost(runs):
    defaults = compiled(requests={"cpu": "3m", "ephemeral-storage": "50Mi"})
    pipeline = workflow(
        dag("main", task("plain"), task("patched")),
        step("plain"),
        step("patched", podSpecPatch=patch(requests={"cpu": "5m"}, limits={"memory": "90Mi"})),
        podSpecPatch=patch(requests={"cpu": "4m", "memory": "24Mi"}),
        templateDefaults={"container": {"image": IMAGES.shell, **defaults}},
    )
    pods = finished_pods(runs, pipeline, resources={"cpu": "25m"})
    expected = {"cpu": "25m", "memory": "24Mi", "ephemeral-storage": "50Mi"}
    assert resources(pods["plain"]) == {"requests": expected}
    assert resources(pods["patched"]) == {"requests": expected, "limits": {"memory": "90Mi"}}


def test_placement_adds_to_what_the_workflow_gave_the_step(runs, kube):
    architecture = {"kubernetes.io/arch": kube.list("Node")[0]["metadata"]["labels"]["kubernetes.io/arch"]}
    linux = {"kubernetes.io/os": "linux"}
    spot, fast = ({"key": key, "operator": "Exists"} for key in ("spot", "fast"))
    pipeline = workflow(step("main"), nodeSelector=linux, tolerations=[spot])
    pod = finished_pods(runs, pipeline, resources={"nodeSelector": architecture, "tolerations": [fast]})[
        "main"
    ]
    assert pod["spec"]["nodeSelector"] == linux | architecture
    assert spot in pod["spec"]["tolerations"]
    assert fast in pod["spec"]["tolerations"]


def test_steps_of_workflow_templates_are_sized(runs, kube, namespace):
    borrowed = {"name": "train", "templateRef": {"name": "library", "template": "work"}}
    templates = {
        "library": workflow(step("work", container=compiled(requests={"memory": "22Mi"}))),
        "pipeline": workflow(dag("main", task("load"), borrowed), step("load")),
    }
    for name, manifest in templates.items():
        kube.create(manifest | {"kind": "WorkflowTemplate", "metadata": {"name": name}}, namespace)
    source = {"workflowTemplateRef": {"name": "pipeline"}}
    pods = finished_pods(runs, source, resources={"cpu": "10m"}, steps={"train": {"cpu": "20m"}})
    assert requests(pods) == {"load": {"cpu": "10m"}, "train": {"cpu": "20m", "memory": "22Mi"}}


def test_kfp_v1s_parameterised_size_gives_way_and_gpu_0_hides_the_gpus(runs):
    text = (ROOT / "tests/inputs/kfp1-parameters.yaml").read_text().replace("python:3.11", IMAGES.python)
    pods = finished_pods(
        runs, text, parameters={"cpu": "200m", "mem": "64Mi"}, resources={"memory": "128Mi", "gpu": 0}
    )
    size = {"cpu": "200m", "memory": "128Mi"}
    assert resources(pods["train-model"]) == {"requests": size, "limits": size}
    environment = {each["name"]: each.get("value") for each in container(pods["train-model"])["env"]}
    assert environment["NVIDIA_VISIBLE_DEVICES"] in ("void", "none")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("kfp1-request-above-limit", "InvalidResources"), ("hera-bad-unit-in-patch", "InvalidResources")],
)
def test_a_pipeline_whose_pod_could_not_exist_never_reaches_argo(runs, name, reason):
    runs.submit((ROOT / f"tests/inputs/{name}.yaml").read_text())
    assert runs.wait("Rejected")["reason"] == reason
    assert runs.workflows() == []
