"""The operator as deploy/ installs it. Every other test here uses that same pod."""

import pytest

from tests.e2e.cluster import setting
from tests.harness.cluster import SYSTEM_NAMESPACE
from tests.harness.pipelines import step, workflow

pytestmark = pytest.mark.skipif(not setting("OPERATOR_IMAGE"), reason="PIPEFIT_E2E_OPERATOR_IMAGE is not set")


def test_the_pod_holds_the_lease_and_has_never_restarted(runs, kube, serving_operator):
    runs.submit(workflow(step("main")))
    runs.wait("Succeeded")
    [pod] = serving_operator.pods()
    [state] = pod["status"]["containerStatuses"]
    assert (state["ready"], state["restartCount"]) == (True, 0)
    assert kube.get("Lease", "pipefit", SYSTEM_NAMESPACE)["spec"]["holderIdentity"].startswith(
        pod["metadata"]["name"]
    )
