"""The profiles in examples/profiles, on the example run: a pipeline compiled for one NVIDIA GPU."""

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.references import Reference, References
from pipefit.pipelines.render import render
from tests.fit.objects import node, verdict
from tests.harness.cluster import shipped

PROFILES = shipped(*(f"examples/profiles/{vendor}.yaml" for vendor in ("nvidia", "mig", "amd")))
[RUN] = shipped("examples/profiles/run.yaml")
DEVICES = {
    "a100-large": {"nvidia.com/gpu": "4"},
    "t4-small": {"nvidia.com/gpu": "1"},
    "mig-1g-10gb": {"nvidia.com/mig-1g.10gb": "1"},
    "amd-large": {"amd.com/gpu": "1"},
}


def sized(spec):
    references = References({Reference("SizeProfile", p["metadata"]["name"]): p for p in PROFILES})
    [train] = render(parse_spec(spec), references).steps
    return train


@pytest.mark.parametrize("manifest", [*PROFILES, RUN], ids=lambda found: found["metadata"]["name"])
def test_the_api_server_takes_each_example_whole(kube, manifest):
    assert kube.create(manifest, "default", dry_run=True)["spec"] == manifest["spec"]


@pytest.mark.parametrize("profile", PROFILES, ids=lambda found: found["metadata"]["name"])
def test_a_profile_puts_the_step_on_a_tainted_node_of_its_kind_and_on_no_other(profile):
    name, size = profile["metadata"]["name"], profile["spec"]
    train = sized(RUN["spec"] | {"steps": {"train": {"profile": name}}})
    assert train.sized.limits == DEVICES[name]
    assert (train.sized.requests["cpu"], train.sized.requests["memory"]) == (str(size["cpu"]), size["memory"])
    assert {"medium": "Memory", "sizeLimit": size["sharedMemory"]} in [
        volume.get("emptyDir") for volume in train.pod["volumes"]
    ]

    for other in PROFILES:
        kind = other["metadata"]["name"]
        taint = {"key": "amd.com/gpu" if "amd" in kind else "nvidia.com/gpu", "effect": "NoSchedule"}
        only = node(labels=other["spec"].get("nodeSelector"), taints=[taint], **DEVICES[kind])
        assert bool(verdict(train, nodes=[only]).warnings) == (kind != name), kind


def test_a_field_beside_the_profile_wins():
    assert sized(RUN["spec"]).sized.requests == {"cpu": "2", "memory": "24Gi"}
