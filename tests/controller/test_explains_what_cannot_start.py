import json

import pytest
import yaml

from tests.controller.runs import TEMPLATED, Runs, conditions, manifest
from tests.harness.kube import eventually


def config_map(**data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "train"}, "data": data}


@pytest.mark.parametrize(
    ("spec", "reason", "words"),
    [
        ({"steps": {"trian": {"cpu": 1}}}, "UnknownStep", 'did you mean "train"?'),
        ({"parameters": {"cpu_reqest": 1}}, "UnknownParameter", 'did you mean "cpu_request"?'),
        ({"parameters": {"memory_request": "32GB"}}, "InvalidParameter", "did you mean 32G or 32Gi?"),
        ({"pipeline": {"inline": "a: ["}}, "InvalidPipeline", "spec.pipeline"),
    ],
)
def test_a_bad_run_is_rejected_and_disturbs_no_other(runs, spec, reason, words):
    runs.create(**spec)
    runs.submit("healthy")
    status = runs.wait("Rejected", reason=reason)
    assert words in status["message"]
    assert conditions(status) == {"Stalled": "True", "Finished": "True", "Succeeded": "False"}
    assert [event["type"] for event in runs.events(until=reason)] == ["Warning"]
    assert runs.workflows() == []


def test_a_corrected_run_goes_ahead_as_its_first_attempt(runs):
    runs.create(steps={"trian": {"cpu": 1}})
    runs.wait("Rejected")
    runs.edit(steps={"trian": None, "train": {"cpu": 1}})
    assert "history" not in runs.wait("Submitted", attempt=1)


def test_a_run_follows_its_config_map_until_it_can_start(runs):
    runs.create(pipeline={"configMapRef": {"name": "train", "key": "pipeline.yaml"}})
    waiting = runs.wait("Pending", reason="PipelineNotFound")
    assert '"train"' in waiting["message"]
    assert conditions(waiting)["Reconciling"] == "True"

    runs.kube.apply(config_map(**{"pipeline.yaml": "password: [hunter2"}), runs.namespace)
    assert "hunter2" not in runs.wait("Rejected", reason="InvalidPipeline")["message"]

    runs.kube.apply(config_map(**{"pipeline.yaml": TEMPLATED}), runs.namespace)
    runs.wait("Submitted", attempt=1)


def test_a_run_waits_for_its_workflow_template(runs):
    runs.create(pipeline={"workflowTemplateRef": {"name": runs.namespace, "clusterScope": True}})
    runs.wait("Pending", reason="PipelineNotFound")
    template = {"kind": "ClusterWorkflowTemplate", "metadata": {"name": runs.namespace}}
    runs.kube.create(yaml.safe_load(TEMPLATED) | template)
    runs.wait("Submitted")


def test_a_run_for_kubeflow_says_which_setting_the_operator_lacks(runs):
    runs.create(kubeflow={"experiment": "taxi"})
    assert "--kubeflow-endpoint" in runs.wait("Pending", reason="KubeflowUnavailable")["message"]
    assert runs.workflows() == []


def test_without_the_admission_policy_the_operator_refuses_the_same_sizes(own_runs, serve):
    serve()
    own_runs.create(resources={"memory": "32GB", "gpu": 0.5})
    message = own_runs.wait("Rejected", reason="InvalidResources")["message"]
    assert 'spec.resources.memory: "32GB" is not a Kubernetes quantity; did you mean 32G or 32Gi?' in message
    assert 'spec.resources.gpu: "0.5" is not a whole number' in message


def test_a_run_waits_until_argo_is_installed_and_is_followed_from_then_on(
    start_control_plane, start_operator
):
    cluster = start_control_plane(argo=False, policy=False)
    operator = start_operator(cluster, wait=False)
    runs = Runs(cluster.kube)
    runs.create()
    runs.wait("Pending", reason="ArgoNotInstalled")
    assert operator.probe("/healthz") == 200

    cluster.install_argo()
    status = runs.wait("Submitted")
    cluster.kube.delete("Workflow", status["workflowName"], runs.namespace)
    runs.wait("Failed", reason="WorkflowDeleted")


@pytest.mark.parametrize("name", ["50%", "gpu/large", ".."])
def test_a_profile_that_cannot_exist_is_simply_not_found(runs, name):
    runs.create(resources={"profile": name})
    assert f'no SizeProfile "{name}"' in runs.wait("Pending", reason="ProfileNotFound")["message"]


def test_a_deeply_nested_run_breaks_neither_the_listing_nor_the_watch(own_runs, serve, tmp_path):
    def create_nested(name, depth):
        """As text, which Python's own JSON could not write."""
        text = json.dumps(manifest(name, parameters={"x": "DEEP"})).replace(
            '"DEEP"', "[" * depth + '"]"' + "]" * depth
        )
        (tmp_path / name).write_text(text)
        path = own_runs.kube.path("SizedRun", namespace=own_runs.namespace)
        own_runs.kube.kubectl("create", "--raw", path, "-f", tmp_path / name)

    def reasons():
        template = "-o=jsonpath={.items[*].status.reason}"
        return own_runs.kube.kubectl("get", "szr", "-n", own_runs.namespace, template).stdout.split()

    create_nested("listed", 3000)
    serve()
    for depth in (70, 300, 990, 3000):
        create_nested(f"watched-{depth}", depth)
    own_runs.submit("z-healthy")
    eventually(lambda: reasons() == ["InvalidParameter"] * 5 + ["WaitingForArgo"], describe=reasons)
