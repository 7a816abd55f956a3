"""Fixtures that every area shares. Under pytest-xdist each worker has servers of its own."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness import ambient
from tests.harness.cluster import Cluster, Operator
from tests.harness.programs import PINNED


def pytest_configure(config):
    folder = Path(tempfile.mkdtemp(prefix="pipefit-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    ambient.shut_out(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        values = getattr(item, "funcargs", {}).values()
        operators = [value for value in values if isinstance(value, Operator)]
        for operator in operators + item.stash.get(_STARTED, []):
            if operator.log.exists():
                report.sections.append((operator.log.name, operator.output()[-6000:]))
    return report


_STARTED = pytest.StashKey()


@pytest.fixture(scope="session")
def programs():
    return PINNED


@pytest.fixture(scope="session")
def control_plane():
    """Everything installed. Once any test has asked for `operator`, that acts on all runs here."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def bare_control_plane():
    """No admission policy and no standing operator: tests start their own, each for its own namespace."""
    with Cluster(policy=False) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def kube(control_plane):
    return control_plane.kube


@pytest.fixture
def namespace(kube):
    return kube.new_namespace()


@pytest.fixture(scope="session")
def operator(control_plane):
    with Operator(control_plane) as process:
        yield process


@pytest.fixture
def start_control_plane():
    """Starts a private `Cluster` for this test. That takes seconds, so prefer a shared one."""
    with ExitStack() as stack:
        yield lambda *flags, **parts: stack.enter_context(Cluster(*flags, **parts))


@pytest.fixture
def start_operator(request):
    """Starts an `Operator` for this test."""
    started = request.node.stash.setdefault(_STARTED, [])

    def start(cluster, *flags, wait=True, **options):
        started.append(Operator(cluster, *flags, **options))
        if wait:
            started[-1].wait_ready()
        return started[-1]

    yield start
    for process in started:
        process.kill()
