"""`gpu` on the devices of other vendors, on shares of a GPU, and on DRA claims."""

import pytest

from pipefit.sizing.largest import largest_step
from tests.sizing.workflows import GPU, container, dag, rendered, step, workflow


def sizing(limits, size, claim=None):
    """The limits of `train` and of a step beside it, and the warnings."""
    train = step("train", limits=limits)
    if claim:
        claims = {"resourceClaims": [{"name": "card", "resourceClaimTemplateName": claim}]}
        train |= claims | {"container": container(resources={"claims": [{"name": "card"}]})}
    result = rendered(workflow(dag("main", "train", "echo"), train, step("echo")), resources=size)
    return *(one.sized.limits for one in result.steps), " ".join(result.warnings)


@pytest.mark.parametrize(
    "name",
    [
        *("habana.ai/gaudi", "volcano.sh/vgpu-number", "volcano.sh/gpu-number", "aliyun.com/gpu-count"),
        *("nvidia.com/a100", "nvidia.com/GA102GL_A10", "google.com/tpu", "aws.amazon.com/neuroncore"),
    ],
)
def test_gpu_counts_the_device_that_the_step_has(name):
    assert sizing({name: "1"}, {"gpu": 2}) == ({name: "2"}, {}, "")
    assert sizing({name: "1"}, {"gpu": 0}) == ({}, {}, "")


@pytest.mark.parametrize(
    "name", ["rdma/hca", "nvidia.com/hostdev", "vpc.amazonaws.com/efa", "nvidia.com/roce_1"]
)
def test_a_network_device_is_no_gpu(name):
    assert sizing({name: "4", GPU: "1"}, {"gpu": 2}) == ({name: "4", GPU: "2"}, {}, "")
    assert largest_step(rendered(workflow(step("train", limits={name: "4"}))).steps) == {}


def test_a_share_goes_with_its_gpus():
    shared = {"volcano.sh/vgpu-number": "1", "volcano.sh/vgpu-memory": "4000"}
    assert sizing(shared, {"gpu": 0}) == ({}, {}, "")
    assert sizing(shared, {"gpu": 1, "gpuResource": GPU}) == ({GPU: "1"}, {}, "")
    train, echo, warnings = sizing({"aliyun.com/gpu-mem": "8"}, {"gpu": 1})
    assert (train, echo) == ({GPU: "1"}, {}) and 'replaces its share "aliyun.com/gpu-mem"' in warnings


@pytest.mark.parametrize("count", [0, 1])
def test_an_unknown_device_is_named(count):
    warnings = sizing({"example.com/npu": "1"}, {"gpu": count})[2]
    assert '"example.com/npu" alone; if that is its GPU, name it in gpuResource' in warnings
    assert sizing({"example.com/npu": "1"}, {"gpu": 2, "gpuResource": "example.com/npu"})[2] == ""


@pytest.mark.parametrize(
    ("claim", "count", "gets"), [("one-h100", 2, {}), ("one-gpu", 0, {}), ("imex-channel", 2, {GPU: "2"})]
)
def test_a_claim_is_never_changed_without_a_word(claim, count, gets):
    train, echo, warnings = sizing(None, {"gpu": count}, claim)
    assert train == echo == gets and 'does not change its resource claim "card"' in warnings
