"""A status entry against a Pod that the real API server has defaulted and respelled."""

import pytest

from pipefit.api.status.run import SubmittedSize
from pipefit.results.pod_check import asked_for, difference
from tests.fit.objects import container, limit_range
from tests.harness.kube import eventually

ASKED = {"requests": {"cpu": "0.5", "memory": "1024Mi"}, "limits": {"cpu": "1000m", "nvidia.com/gpu": "1"}}


@pytest.fixture(scope="module")
def admitted(bare_control_plane):
    kube = bare_control_plane.kube
    namespace = kube.new_namespace()
    kube.create(
        limit_range({"default": {"cpu": "2", "memory": "2Gi", "ephemeral-storage": "1Gi"}}), namespace
    )

    def admit(*containers):
        spec = {"containers": [given | {"image": "none"} for given in (container("wait"), *containers)]}
        return kube.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec}, namespace, True
        )

    eventually(lambda: admit()["metadata"].get("annotations"))
    return admit


def test_defaults_and_respellings_are_no_difference(admitted):
    pod = admitted(container(**ASKED))
    assert pod["spec"]["containers"][1]["resources"]["limits"]["memory"] == "2Gi"
    assert difference({"name": "train", "resources": ASKED}, pod) is None


@pytest.mark.parametrize(
    ("actual", "says"),
    [
        (ASKED | {"requests": {"cpu": "250m", "memory": "1Gi"}}, "requests.cpu 250m instead of 0.5"),
        (ASKED | {"limits": {"cpu": "1"}}, "no limits.nvidia.com/gpu instead of 1"),
        (ASKED | {"limits": ASKED["limits"] | {"memory": "1Gi"}}, "limits.memory 1Gi instead of none"),
        (ASKED | {"limits": ASKED["limits"] | {"amd.com/gpu": "1"}}, "limits.amd.com/gpu 1 instead of none"),
    ],
)
def test_a_changed_dropped_or_added_value_is_named(admitted, actual, says):
    step = {"name": "train", "resources": ASKED}
    assert difference(step, admitted(container(**actual))) == f"the pod p of train has {says}"


def test_a_member_of_a_container_set_is_compared_with_its_own_container(admitted):
    pod = admitted(container("a", {"cpu": "1"}), container("b", {"cpu": "2"}))
    asked = {"resources": {"requests": {"cpu": "1"}}}
    assert difference({"name": "set/a", "container": "a"} | asked, pod) is None
    assert "requests.cpu 2 instead of 1" in difference({"name": "set/b", "container": "b"} | asked, pod)


def test_what_is_not_known_is_not_compared(admitted):
    pod = admitted(container(**ASKED))
    later = {"requests": {"cpu": "{{item}}"}, "limits": {"{{item}}": "1", "amd.com/gpu": "0"}}
    assert difference({"name": "train", "resources": later}, pod) is None
    assert difference({"name": "train"}, pod) is None


@pytest.mark.parametrize(
    "live", [{"resources": {"requests": {"cpu": "500m"}}}, {}], ids=["default", "dropped"]
)
def test_the_pod_is_held_to_what_was_submitted_and_not_to_the_live_workflow(admitted, live):
    submitted = SubmittedSize(steps=["train"], resources={"requests": {"cpu": "1", "memory": "{{item}}"}})
    pod = admitted(container(requests={"cpu": "500m"}))
    assert difference({"name": "train"} | live, pod) is None
    says = difference(asked_for({"name": "train"} | live, submitted), pod)
    assert says == "the pod p of train has requests.cpu 500m instead of 1"
