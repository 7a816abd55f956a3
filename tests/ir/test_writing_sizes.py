import pytest

from tests.ir.sized_ir import (
    containers,
    one_step,
    placeholder,
    platform,
    refused,
    resources,
    sample,
    settings,
    sized,
    task,
)


def gpus(count, device="nvidia.com/gpu"):
    return {"type": device, "count": str(count), "resourceType": device, "resourceCount": str(count)}


def test_the_old_and_the_new_field_are_both_written():
    (found,) = resources(sized(sample("kfp2-fixed"), resources={"limits": {"memory": "8Gi"}})).values()
    assert (found["resourceMemoryLimit"], found["memoryLimit"]) == ("8Gi", 8.589934592)
    (before,) = containers(sample("kfp2-fixed")).values()
    assert found == before["resources"] | {"resourceMemoryLimit": "8Gi", "memoryLimit": 8.589934592}


def test_an_integer_parameter_becomes_a_concrete_count():
    rendered = sized(sample("kfp2-parameters"), parameters={"gpu": 2})
    assert resources(rendered)["train-model"] == {
        "accelerator": gpus(2),
        "cpuRequest": 2,
        "cpuLimit": 2,
        "resourceCpuRequest": "2",
        "resourceCpuLimit": "2",
        "memoryRequest": 4.294967296,
        "memoryLimit": 4.294967296,
        "resourceMemoryRequest": "4Gi",
        "resourceMemoryLimit": "4Gi",
    }
    assert rendered.parameters == {"gpu": 2}


def test_a_count_without_a_type_gets_one_and_a_warning():
    rendered = sized(sample("kfp2-gpu-without-type"))
    assert resources(rendered)["train-model"] == {"accelerator": gpus(2)}
    (warning,) = rendered.warnings
    assert "train-model" in warning
    assert "nvidia.com/gpu" in warning


def test_a_path_picks_one_of_three_tasks_with_one_name():
    before = resources(sized(sample("kfp2-nested")))
    after = resources(sized(sample("kfp2-nested"), steps={"inner-2/train": {"memory": "2Gi"}}))
    assert [path for path in before if before[path] != after[path]] == ["inner-2/train"]
    assert after["inner-2/train"] == {
        "memoryRequest": 2.147483648,
        "memoryLimit": 2.147483648,
        "resourceMemoryRequest": "2Gi",
        "resourceMemoryLimit": "2Gi",
    }


@pytest.mark.parametrize("name", ["kfp2-fixed", "kfp2-nested"])
def test_a_run_that_sets_nothing_changes_nothing(name):
    assert sized(sample(name)).documents == [sample(name)]


def test_a_limit_in_the_old_field_alone_rises_with_the_request():
    found = resources(sized(one_step({"cpuLimit": 0.5, "memoryLimit": 8}), resources={"cpu": 2}))["train"]
    cpu = {"cpuRequest": 2, "cpuLimit": 2, "resourceCpuRequest": "2", "resourceCpuLimit": "2"}
    assert found == cpu | {"memoryLimit": 8}


def test_no_gpu_clears_both_forms_and_hides_the_nodes():
    rendered = sized(
        one_step({"accelerator": gpus(1)}, env=[{"name": "A", "value": "b"}]), resources={"gpu": 0}
    )
    assert containers(rendered.documents[0])["train"] == {
        "image": "x",
        "env": [{"name": "A", "value": "b"}, {"name": "NVIDIA_VISIBLE_DEVICES", "value": "none"}],
    }


def test_a_parameter_of_zero_removes_the_accelerator():
    assert (
        "accelerator" not in resources(sized(sample("kfp2-parameters"), parameters={"gpu": 0}))["train-model"]
    )


@pytest.mark.parametrize(
    ("compiled", "size", "expected"),
    [
        (gpus(1, "amd.com/gpu"), {"gpu": 4}, gpus(4, "amd.com/gpu")),
        (gpus(2), {"gpuResource": "nvidia.com/mig-1g.5gb"}, gpus(2, "nvidia.com/mig-1g.5gb")),
        (gpus(1, "NVIDIA_TESLA_T4"), {}, gpus(1)),
        ({}, {"limits": {"google.com/tpu": 8}}, gpus(8, "google.com/tpu")),
        ({}, {"requests": {"nvidia.com/gpu": 2}}, gpus(2)),
    ],
)
def test_the_kind_of_device(compiled, size, expected):
    assert resources(sized(one_step({"accelerator": compiled}), resources=size))["train"] == {
        "accelerator": expected
    }


def shared_twice(**arguments):
    """Tasks `a` and `b` run one sub-pipeline, whose `train` takes its CPUs from the input `cpu`."""
    ir = one_step({"resourceCpuRequest": placeholder("cpu")}, {"cpu": {"componentInputParameter": "cpu"}})
    ir["components"]["comp-inner"] = ir["root"]
    ir["root"] = {"dag": {"tasks": {key: task("comp-inner", cpu=cpu) for key, cpu in arguments.items()}}}
    return ir


def constant(value):
    return {"runtimeValue": {"constant": value}}


def test_what_is_shared_is_copied_only_where_it_now_differs():
    ir = shared_twice(a=constant("1"), b=constant("1"), c=constant(3))
    rendered = sized(ir, platform(imagePullPolicy="Always"), steps={"b": {"cpu": 2}})
    requests = {path: found["resourceCpuRequest"] for path, found in resources(rendered).items()}
    assert requests == {"a/train": "1", "b/train": "2", "c/train": "3"}
    assert list(settings(rendered).values()) == [{"imagePullPolicy": "Always"}] * 3
    assert len(sized(ir, resources={"cpu": 2}).documents[0]["deploymentSpec"]["executors"]) == 1


def from_an_earlier_step(parameter_type):
    source = {"taskOutputParameter": {"producerTask": "plan", "outputParameterKey": "cpu"}}
    ir = one_step({"resourceCpuRequest": placeholder("cpu")}, {"cpu": source})
    ir["root"]["dag"]["tasks"]["plan"] = task("comp-plan")
    outputs = {"parameters": {"cpu": {"parameterType": parameter_type}}}
    ir["components"]["comp-plan"] = {"executorLabel": "exec-plan", "outputDefinitions": outputs}
    ir["deploymentSpec"]["executors"]["exec-plan"] = {"container": {"image": "x"}}
    return ir


def test_an_earlier_steps_output_is_left_to_kfp_unless_the_run_decides():
    ir = from_an_earlier_step("STRING")
    assert resources(sized(ir))["train"] == {"resourceCpuRequest": placeholder("cpu")}
    assert resources(sized(ir, resources={"cpu": 4}))["train"] == {"resourceCpuRequest": "4", "cpuRequest": 4}


def test_a_numeric_output_that_kfp_would_read_as_empty_is_refused():
    assert "make that value a str" in str(refused(from_an_earlier_step("NUMBER_INTEGER")))


def test_a_display_name_is_a_key():
    ir = sample("kfp2-nested")
    ir["root"]["dag"]["tasks"]["inner"]["taskInfo"]["name"] = "Big training"
    found = resources(sized(ir, steps={"Big training": {"gpu": 1}}))
    assert [path for path, block in found.items() if "accelerator" in (block or {})] == ["inner/train"]


def test_placement_and_shared_memory_go_into_the_platform_document():
    toleration = {"key": "gpu", "operator": "Exists"}
    compiled = platform(nodeSelector={"labels": {"zone": "a", "pool": "cpu"}}, tolerations=[{"key": "spot"}])
    size = {"nodeSelector": {"pool": "gpu"}, "tolerations": [toleration], "sharedMemory": "2Gi"}
    mount = {"volumeName": "pipefit-shm", "mountPath": "/dev/shm", "medium": "Memory", "sizeLimit": "2Gi"}
    assert settings(sized(one_step(), compiled, resources=size))["exec-train"] == {
        "nodeSelector": {"labels": {"zone": "a", "pool": "gpu"}},
        "tolerations": [{"key": "spot"}, toleration],
        "emptyDirMounts": [mount],
    }
    assert settings(sized(one_step(), resources={"sharedMemory": "2Gi"})) == {
        "exec-train": {"emptyDirMounts": [mount]}
    }


def test_sizing_twice_changes_nothing():
    size = {"cpu": 3, "gpu": 0, "sharedMemory": "1Gi", "tolerations": [{"key": "a", "operator": "Exists"}]}
    spec = {"resources": size, "steps": {"b": {"memory": "2Gi", "gpu": 1}}, "cache": False}
    once = sized(shared_twice(a=constant("1"), b=constant("1")), **spec).documents
    assert sized(*once, **spec).documents == once


@pytest.mark.parametrize("cache", [True, False])
def test_the_cache_is_set_on_each_task(cache):
    (ir,) = sized(one_step(), cache=cache).documents
    assert ir["root"]["dag"]["tasks"]["train"]["cachingOptions"] == {"enableCache": cache}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda ir, more: {"pipeline_spec": ir, "platform_spec": more},
        lambda ir, more: {"kind": "PipelineVersion", "spec": {"pipelineSpec": ir, "platformSpec": more}},
    ],
    ids=["KFP's API", "PipelineVersion"],
)
def test_a_wrapped_ir_is_unwrapped(wrap):
    documents = [one_step(), platform(imagePullPolicy="Always")]
    assert sized(wrap(*documents)).documents == documents
