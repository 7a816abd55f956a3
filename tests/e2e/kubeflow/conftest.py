"""The real Kubeflow Pipelines, beside the real Argo. docs/explanation/testing.md lists the settings."""

import fcntl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import pipefit
from tests.e2e.cluster import setting
from tests.e2e.kubeflow import installs
from tests.e2e.runs import Runs


def _or_skip(find, *arguments):
    try:
        return find(*arguments)
    except installs.NoKubeflow as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def single_user(kube):
    return _or_skip(installs.single_user)


@pytest.fixture(scope="session")
def kubernetes_native(kube):
    return _or_skip(installs.kubernetes_native)


@pytest.fixture(scope="session")
def multi_user(kube):
    return _or_skip(installs.multi_user, kube)


@pytest.fixture
def serve(kube, tmp_path, tmp_path_factory):
    """`serve(install, **settings)` starts an operator, and gives the runs of the install's namespace."""
    if setting("OPERATOR_IMAGE") and not setting("OWN_NAMESPACES_ONLY"):
        pytest.skip("these start an operator of their own; run them without PIPEFIT_E2E_OPERATOR_IMAGE")

    def start(install, **settings):
        # An install has one namespace, so pytest's workers take turns.
        lock = tmp_path_factory.getbasetemp().parent / f"{install.namespace}.lock"
        fcntl.flock(stack.enter_context(lock.open("a")), fcntl.LOCK_EX)
        runs = Runs(kube, install.namespace)
        runs.operator = stack.enter_context(installs.operator_for(kube, install, tmp_path, **settings))
        return runs

    with ExitStack() as stack:
        yield start


@pytest.fixture
def client(kube, single_user):
    with pipefit.Client(single_user.namespace, kubeconfig=kube.kubeconfig) as client:
        yield client


@pytest.fixture
def pipefit_command(kube, single_user):
    """Gives all that it printed."""

    def run(*arguments):
        target = (f"--namespace={single_user.namespace}", f"--kubeconfig={kube.kubeconfig}")
        command = (Path(sys.executable).with_name("pipefit"), *arguments, *target)
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run
