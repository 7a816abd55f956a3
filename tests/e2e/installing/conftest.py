"""These install and remove the CRDs, so they need the cluster to themselves. `make e2e` runs them last."""

import os

import pytest

from tests.e2e.cluster import setting
from tests.harness.programs import ROOT


@pytest.fixture(autouse=True)
def without_pipefit(kube):
    if "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("it needs the cluster to itself; run it without --numprocesses")
    if setting("OWN_NAMESPACES_ONLY"):
        pytest.skip("it would delete everyone's runs, and PIPEFIT_E2E_OWN_NAMESPACES_ONLY is set")
    if not setting("OPERATOR_IMAGE"):
        pytest.skip("PIPEFIT_E2E_OPERATOR_IMAGE is not set")
    kube.kubectl("delete", "-k", ROOT / "deploy", "--ignore-not-found")
