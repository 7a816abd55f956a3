"""Real Argo and real pods, on the cluster that PIPEFIT_E2E_KUBECONFIG names: see docs/explanation/testing.md.

Each of pytest's workers has one namespace, which is emptied after every test.
"""

import os
import uuid

import pytest
import yaml

from pipefit import Client
from tests.e2e import cluster
from tests.e2e.cluster import GPU, setting
from tests.e2e.operators import PodOperator, ProcessOperator
from tests.e2e.runs import Runs
from tests.e2e.taxi import installed

_SESSION = os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)[:6]
_WORKER = os.environ.get("PYTEST_XDIST_WORKER")
_NAMESPACES = [f"e2e-{_SESSION}-{n}" for n in range(int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))]


def pytest_sessionstart():
    try:
        cluster.connect()
    except cluster.NoCluster as error:
        raise pytest.UsageError(str(error)) from None


def pytest_collection_modifyitems(items):
    for item in items:
        if "real_cluster" in item.fixturenames and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(1200))
    # Those that have the operator to themselves go last, where they hold up nobody.
    items.sort(key=lambda item: "real_cluster" in item.fixturenames and "operator" in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    values = getattr(item, "funcargs", None) or {}
    if report.failed and call.when == "call" and "serving_operator" in values:
        for kind in ("SizedRun", "Workflow"):
            found = values["kube"].list(kind, values["namespace"])
            states = {each["metadata"]["name"]: each.get("status") for each in found}
            report.sections.append((f"{kind}s", yaml.safe_dump(states)[:6000]))
        report.sections.append(("operator", values["serving_operator"].output()[-4000:]))
    return report


@pytest.fixture(scope="session")
def real_cluster():
    try:
        return cluster.connect()
    except cluster.NoCluster as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def kube(real_cluster):
    return real_cluster


@pytest.fixture(scope="session")
def worker_namespace(kube):
    name = cluster.open_namespace(kube, _NAMESPACES[int((_WORKER or "gw0").removeprefix("gw"))])
    yield name
    cluster.close_namespace(kube, name)


@pytest.fixture(scope="session")
def serving_operator(kube, worker_namespace, tmp_path_factory):
    folder, instance_id = tmp_path_factory.getbasetemp(), setting("INSTANCE_ID")
    if image := setting("OPERATOR_IMAGE"):
        served = ",".join(_NAMESPACES) if setting("OWN_NAMESPACES_ONLY") else None
        common = folder.parent if _WORKER else folder
        operator = PodOperator(kube, common, image, instance_id=instance_id, namespace=served)
    else:
        operator = ProcessOperator(kube, folder, instance_id=instance_id, namespace=worker_namespace)
    with operator:
        yield operator


@pytest.fixture
def namespace(request, kube, worker_namespace, serving_operator):
    """Empty, ready for steps, and served by the operator."""
    alone = "operator" in request.fixturenames
    with serving_operator.in_use(alone):
        yield worker_namespace
        if alone:
            serving_operator.restart()
        cluster.empty_namespace(kube, worker_namespace)


@pytest.fixture
def operator(namespace, serving_operator):
    """For a test that calls `stop()`, `start(**settings)` or `restart(**settings)`. It is put back after."""
    return serving_operator


@pytest.fixture
def runs(kube, namespace):
    return Runs(kube, namespace)


@pytest.fixture
def metrics_server(kube):
    if not kube.get("APIService", "v1beta1.metrics.k8s.io"):
        pytest.skip("the cluster does not serve metrics.k8s.io")


@pytest.fixture
def gpus(kube):
    """The name of a node that has GPUs, and how many."""
    for node in kube.list("Node"):
        if count := int(node["status"]["allocatable"].get(GPU, 0)):
            return node["metadata"]["name"], count
    pytest.skip(f"no node advertises {GPU}")


@pytest.fixture
def taxi(kube, namespace, tmp_path):
    """The namespace, with the taxi example's ConfigMap, claim and generated data."""
    with installed(kube, namespace, tmp_path):
        yield namespace


@pytest.fixture
def client(kube, namespace):
    with Client(namespace, kubeconfig=kube.kubeconfig) as client:
        yield client
