"""What a device's name says about it. Kubernetes has no convention, so these are the vendors' own names."""

import re

from pipefit.api.checks.resources import is_extended

# A part of a GPU, in the units of the scheduler that shares it out.
_SHARE = re.compile(
    r"volcano[.]sh/v?gpu-(memory.*|cores)|aliyun[.]com/gpu-(mem|core).*|nvidia[.]com/gpu(mem.*|cores)"
    r"|gpu[.]intel[.]com/(millicores|memory[.]max|tiles)|tencent[.]com/vcuda-.+|koordinator[.]sh/gpu-.+"
)
# NVIDIA's device plugin can rename its resource to anything, such as nvidia.com/a100.
_GPU = re.compile(
    r"[^/]+/v?gpu([.]shared)?|nvidia[.]com/.+|gpu[.]intel[.]com/(i915|xe)|nvidia|amd|habana[.]ai/gaudi"
    r"|volcano[.]sh/v?gpu-number|aliyun[.]com/gpu-count|google[.]com/tpu|huawei[.]com/Ascend.+"
    r"|aws[.]amazon[.]com/neuron(core|device)?"
)
_NO_ACCELERATOR = re.compile(
    r"rdma|sriov|roce|infiniband|mlnx|hostdev|imex|compute-domain|smarter-devices|kubevirt|kubernetes[.]io/"
    r"|(?<![a-z])(efa|eni|nic|net|network|ib|vf|fuse|kvm|tun|priority)(?![a-z])"
)
_GPU_WORD = re.compile(r"gpu|nvidia|gaudi|cuda|accelerator|(?<![a-z])(tpu|mig|[abhlv]\d{2,3}|[lt]4)(?![a-z])")


def is_share(resource: str) -> bool:
    return _SHARE.fullmatch(resource) is not None


def is_gpu(resource: str) -> bool:
    """Counted in whole devices. A name left to run time counts: pipelines do that only for the vendor."""
    if "{{" in resource:
        return True
    return _GPU.fullmatch(resource) is not None and not (
        is_share(resource) or _NO_ACCELERATOR.search(resource)
    )


def is_gpu_or_share(resource: str) -> bool:
    return is_gpu(resource) or is_share(resource)


def may_be_gpu(resource: str) -> bool:
    """A device that pipefit does not know."""
    return is_extended(resource) and not (is_gpu_or_share(resource) or _NO_ACCELERATOR.search(resource))


def claims_gpu(claim: str) -> bool:
    """By the names of a DRA claim and of its template. What it really asks for is in another object."""
    return _GPU_WORD.search(claim.lower()) is not None and not _NO_ACCELERATOR.search(claim.lower())
