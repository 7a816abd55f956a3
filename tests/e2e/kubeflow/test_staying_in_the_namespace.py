from dataclasses import replace

import pytest

from pipefit.backends.kubeflow.api import V2
from tests.e2e.kubeflow import packages
from tests.e2e.kubeflow.installs import operator_token, unique
from tests.e2e.runs import steps


@pytest.fixture
def elsewhere(kube):
    name = unique("elsewhere")
    kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    yield name
    kube.delete("Namespace", name)


def test_multi_user_runs_in_the_runs_namespace_with_the_current_token(kube, multi_user, serve, tmp_path):
    runs, experiment = serve(multi_user, kubeflow_namespace="kubeflow"), unique("team")
    (tmp_path / "token").write_text("expired")
    runs.submit(packages.v2("single"), kubeflow={"experiment": experiment}, cache=False)
    status = runs.until(lambda status: status["reason"] == "KubeflowUnavailable")
    assert "401" in status["message"]
    (tmp_path / "token").write_text(operator_token(kube))
    status = runs.wait()
    assert kube.get("Pod", steps(status)["square"]["podName"], multi_user.namespace)
    found = multi_user.call("GET", f"{V2}/experiments/{status['kubeflow']['experimentId']}")
    assert (found["display_name"], found["namespace"]) == (experiment, multi_user.namespace)

    runs.submit(packages.v2("trouble"), "second", parameters={"how": "sleep"})
    runs.wait("Running", "second")
    runs.edit("second", cancel=True)
    status = runs.wait("Cancelled", "second")
    kube.delete("SizedRun", "second", multi_user.namespace)
    kube.wait_gone("SizedRun", "second", multi_user.namespace)
    assert multi_user.run(status) is None


def test_multi_user_finds_own_and_shared_uploads_but_no_other_teams(multi_user, serve, elsewhere):
    runs = serve(multi_user)
    owners = {unique("own"): multi_user.namespace, unique("shared"): None, unique("foreign"): elsewhere}
    uploaded = [multi_user.upload(packages.v1(), name, namespace) for name, namespace in owners.items()]
    for name in owners:
        runs.submit({"kubeflowRef": {"name": name}}, name, suspend=True)
    reasons = [runs.wait("Pending", name)["reason"] for name in owners]
    assert reasons == ["Suspended", "Suspended", "PipelineNotFound"]
    for pipeline_id in uploaded:
        multi_user.call("DELETE", f"{V2}/pipelines/{pipeline_id}?cascade=true")


@pytest.mark.parametrize("told_the_truth", [True, False])
def test_single_user_refuses_a_run_from_another_namespace(
    kube, single_user, serve, elsewhere, told_the_truth
):
    told = single_user.namespace if told_the_truth else elsewhere
    runs = serve(replace(single_user, namespace=elsewhere), kubeflow_namespace=told)
    name = unique("stray")
    runs.submit(packages.v2("single"), name)
    words = f'starts every pod in "{told}"' if told_the_truth else "--kubeflow-namespace names; correct"
    assert words in runs.wait("Rejected", name)["message"]
    left = kube.list("Workflow", single_user.namespace)
    assert name not in [one["metadata"]["annotations"].get("pipelines.kubeflow.org/run_name") for one in left]
