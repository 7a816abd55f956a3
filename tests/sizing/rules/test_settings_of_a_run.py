"""entrypoint, serviceAccountName, activeDeadlineSeconds, cache and capture; and the accounts that result."""

import pytest

from pipefit.pipelines.argo.read.accounts import UNKNOWABLE, service_accounts
from tests.sizing.hard_pods import X, loop
from tests.sizing.workflows import (
    INPUTS,
    dag,
    library,
    patch,
    references,
    refusal,
    rendered,
    sized,
    sizes,
    step,
    task,
    templates,
    workflow,
)

KUBEFLOW = "pipelines.kubeflow.org/"
PIPELINE = workflow(
    dag("main", "train", "deploy"), step("train"), step("deploy", serviceAccountName="deployer")
)


def test_another_entrypoint_has_its_own_steps():
    assert sizes(PIPELINE, entrypoint="train", resources={"cpu": 2}) == {"train": {"requests.cpu": "2"}}
    (problem,) = refusal(PIPELINE, entrypoint="trian").problems
    assert str(problem) == 'spec.entrypoint: the pipeline has no template "trian"; did you mean "train"?'


def test_the_account_and_the_deadline_are_the_workflows():
    result = rendered(PIPELINE, serviceAccountName="runner", activeDeadlineSeconds=60, measure=False)
    assert result.documents[0]["spec"] == PIPELINE["spec"] | {
        "serviceAccountName": "runner",
        "activeDeadlineSeconds": 60,
    }
    assert [each.pod["serviceAccountName"] for each in result.steps] == ["runner", "deployer"]
    assert result.warnings == [
        'step "deploy": its template names a service account, which wins over the run\'s'
    ]


def test_cache_false_removes_memoization_also_from_a_library():
    memoized = step("train", memoize={"key": "a", "cache": {"configMap": {"name": "a"}}})
    pipeline = workflow(dag("main", task("train", templateRef={"name": "lib", "template": "train"})))
    assert templates(sized(pipeline, [library("lib", memoized)], cache=False, measure=False))[
        "train"
    ] == step("train")
    assert templates(sized(workflow(memoized), cache=True, measure=False))["train"] == memoized


def test_cache_switches_kfp_v1s_off_and_on_again():
    off = sized((INPUTS / "kfp1-parameters.yaml").read_text(), cache=False)
    metadata = templates(off)["train-model"]["metadata"]
    assert metadata["annotations"][f"{KUBEFLOW}max_cache_staleness"] == "P0D"
    assert metadata["labels"][f"{KUBEFLOW}enable_caching"] == "false"
    metadata = templates(sized(off, cache=True))["train-model"]["metadata"]
    assert f"{KUBEFLOW}max_cache_staleness" not in metadata["annotations"]
    assert metadata["labels"][f"{KUBEFLOW}cache_enabled"] == "true"


def test_capture_reaches_a_librarys_template_and_kfps_own_artifacts_become_optional():
    files = [{"name": name, "path": f"/{name}"} for name in ("score", "mlpipeline-ui-metadata")]
    cluster = [library("lib", step("train", outputs={"artifacts": files}))]
    pipeline = workflow(dag("main", task("train", templateRef={"name": "lib", "template": "train"})))
    outputs = templates(sized(pipeline, cluster, capture=["score"], measure=False))["train"]["outputs"]
    assert [parameter["valueFrom"]["path"] for parameter in outputs["parameters"]] == ["/score"]
    assert outputs["artifacts"][1]["optional"] is True
    assert "optional" not in files[1]


@pytest.mark.parametrize(
    ("pipeline", "accounts"),
    [
        (PIPELINE, {"default", "deployer"}),
        (workflow(step("train", executor={"serviceAccountName": "b"}), serviceAccountName="a"), {"a", "b"}),
        (workflow(step("train"), templateDefaults={"serviceAccountName": "a"}), {"a"}),
        (workflow(dag("main", task("a", inline=step(None, serviceAccountName="a")))), {"a"}),
        (workflow(step("train", serviceAccountName=X, inputs=["x"]), given={"x": "a"}), {"a"}),
        (workflow(step("train", podSpecPatch="ServiceAccount: b"), serviceAccountName="a"), {"a", "b"}),
        (
            workflow(step("train"), serviceAccountName="a", podSpecPatch=patch(serviceAccountName=None)),
            {"a", "default"},
        ),
        (workflow(step("train"), serviceAccountName="a", artifactGC={"serviceAccountName": "b"}), {"a", "b"}),
        (
            workflow(
                {"name": "call", "http": {"url": "a"}, "serviceAccountName": "b"}, serviceAccountName="a"
            ),
            {"a"},
        ),
        (loop(step("train", serviceAccountName=X, inputs=["x"]), "a"), {UNKNOWABLE}),
        (loop(step("train", {"cpu": X}, inputs=["x"]), "1"), {"default", UNKNOWABLE}),
    ],
)
def test_every_account_that_a_pod_could_get_is_found(pipeline, accounts):
    assert service_accounts(sized(pipeline)) == accounts


def test_growing_memory_hides_no_account():
    for own in ({}, {"retryStrategy": {"limit": 1}}):
        result = sized(
            workflow(step("train", **own)), resources={"memory": "1Gi", "oomRetry": {"maxMemory": "4Gi"}}
        )
        assert service_accounts(result) == {"default"}


def test_the_accounts_behind_a_reference_are_known_only_with_its_template():
    cluster = [PIPELINE | {"kind": "WorkflowTemplate"}]
    result = sized({"workflowTemplateRef": {"name": "demo"}}, cluster)
    assert service_accounts(result, references(cluster)) == {"default", "deployer"}
    assert service_accounts(result) == {UNKNOWABLE}
