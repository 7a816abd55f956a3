"""The runtime with a kind of its own, against a real API server."""

import sys

import pytest

from pipefit.kube.kind import Kind
from pipefit.sandbox.install import install_definitions
from pipefit.sandbox.process import Process
from tests.harness.kube import eventually
from tests.runtime import toy_operator
from tests.runtime.toy_operator import BASKET

VERSION = {
    "name": "v1",
    "served": True,
    "storage": True,
    "subresources": {"status": {}},
    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
}
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"baskets.{BASKET.group}"},
    "spec": {
        "group": BASKET.group,
        "scope": "Namespaced",
        "names": {"kind": "Basket", "plural": "baskets"},
        "versions": [VERSION],
    },
}


@pytest.fixture(scope="module")
def served(bare_control_plane):
    """The cluster, and the twenty namespaces that one toy operator serves."""
    cluster = bare_control_plane
    install_definitions(cluster.admin, [DEFINITION])
    namespaces = [cluster.kube.new_namespace() for _ in range(20)]
    command = [sys.executable, toy_operator.__file__, cluster.kubeconfig, *namespaces]
    process = Process("the toy operator", command, cluster.folder / "toy.log")
    yield cluster.kube, namespaces
    assert process.stop() == 0, process.output()


def basket(kube, namespace, name, **spec):
    manifest = {"apiVersion": f"{BASKET.group}/v1", "kind": "Basket", "metadata": {"name": name}}
    return kube.create(manifest | {"spec": spec}, namespace)


def counted(kube, namespace, name, children):
    return kube.wait_for("Basket", name, namespace, lambda found: found["status"] == {"children": children})


def test_a_change_of_an_owned_object_wakes_its_owner(served):
    kube, (namespace, *_) = served
    owner = basket(kube, namespace, "fruit")
    counted(kube, namespace, "fruit", 0)
    reference = {"apiVersion": owner["apiVersion"], "kind": "Basket", "name": "fruit", "controller": True}
    metadata = {"name": "apple", "ownerReferences": [reference | {"uid": owner["metadata"]["uid"]}]}

    kube.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, namespace)
    counted(kube, namespace, "fruit", 1)
    kube.delete("ConfigMap", "apple", namespace)
    counted(kube, namespace, "fruit", 0)

    def events():
        found = kube.list("Event", namespace, fields="involvedObject.name=fruit,involvedObject.kind=Basket")
        return len(found) == 3 and sorted(event["message"] for event in found)

    assert eventually(events) == ["it has 0", "it has 0", "it has 1"]


def test_every_namespace_is_served_and_a_bug_stays_with_its_object(served):
    kube, namespaces = served
    basket(kube, namespaces[0], "broken", broken=True)
    for namespace in namespaces:
        basket(kube, namespace, "sound")
    for namespace in namespaces:
        counted(kube, namespace, "sound", 0)
    assert "status" not in kube.get("Basket", "broken", namespaces[0])

    kube.patch("Basket", "broken", namespaces[0], {"spec": {"broken": False}})
    counted(kube, namespaces[0], "broken", 0)


@pytest.mark.parametrize("name", ["NetworkPolicy", "Ingress", "LimitRange", "Lease", "StorageClass"])
def test_a_plural_is_the_api_servers(bare_control_plane, name):
    assert bare_control_plane.kube.path(name).rpartition("/")[2] == Kind(name).plural
