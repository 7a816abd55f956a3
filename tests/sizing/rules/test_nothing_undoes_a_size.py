"""Rule 7: the truth is the pod."""

import pytest

from tests.sizing.argo_stand_in import gets, pods_of
from tests.sizing.hard_pods import CASES, X, facts, loop
from tests.sizing.workflows import GPU, dag, patch, refusal, rendered, sized, step, templates, workflow


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_pod_gets_its_size(case):
    pods = pods_of(sized(case.pipeline, case.cluster, **case.run), case.cluster)
    assert {name: facts(pod) for name, pod in pods.items()} == case.pods


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_sizing_again_changes_nothing(case):
    once = sized(case.pipeline, case.cluster, **case.run)
    assert sized(once, case.cluster, **case.run) == once


def test_a_patch_that_the_run_has_no_business_with_keeps_its_text():
    written = "# for the proxy\ncontainers:\n  - name: main\n    resources: {limits: {memory: 1Gi}}\n"
    pipeline = workflow(dag("main", "load", "train"), step("load"), step("train", podSpecPatch=written))
    assert templates(sized(pipeline, steps={"load": {"cpu": 2}}))["train"]["podSpecPatch"] == written


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ({"cpu": 4, "memory": "8Gi"}, {"requests.cpu": "4", "requests.memory": "8Gi"}),
        (
            {"limits": {"cpu": 4}, "gpu": 0},
            {"limits.cpu": "4", "requests.memory": "1Mi", "limits.memory": "2Mi"},
        ),
    ],
)
def test_a_size_beats_a_patch_that_argo_merges_in_from_its_defaults(size, expected):
    document = sized(workflow(step("train")), resources=size)
    gpu = {GPU: "1"} if "gpu" in size else {}
    limits = {"cpu": "500m", "memory": "2Mi"} | gpu
    document["spec"]["podSpecPatch"] = patch({"cpu": "100m", "memory": "1Mi"}, limits)
    assert gets(pods_of(document)["train"]) == expected


def test_a_limit_that_may_come_in_a_run_time_block_is_warned_of():
    case = CASES["a whole resources block at run time"]
    (warning,) = rendered(case.pipeline, **case.run).warnings
    assert "the limit for cpu, and the other is known only at run time; set both" in warning


@pytest.mark.parametrize(
    "written",
    [
        f"# größer 大\ncontainers:\n  - name: main  # é\n    resources: {X}\n# end\nhostname: a\n",
        f"---\r\ncontainers:\r\n- name: main\r\n  resources: {X}\r\nnodeSelector: {{}}\r\n...\r\n",
        f"  containers:\n  - resources: {X}\n    name: main\n    args:\n    - |\n      a",
        f'{{"hostname": "大", "containers": [\n {{"name": "main", "resources": {X}}},\n]}}',
    ],
)
def test_a_size_is_appended_to_a_run_time_patch_however_that_is_laid_out(written):
    pipeline = loop(step("train", inputs=["x"], podSpecPatch=written), {"requests": {"cpu": 1}})
    (pod,) = pods_of(sized(pipeline, resources={"cpu": 2, "nodeSelector": {"pool": "big"}})).values()
    assert facts(pod).items() >= {"requests.cpu": "2", "node.pool": "big"}.items()


def test_an_expression_with_quotes_reaches_argo_as_written():
    expression = '{{=sprig.trunc(3, inputs.parameters["x"])}}'
    written = f"containers:\n- name: main\n  resources:\n    limits: {{cpu: 1, memory: {expression} }}\n"
    result = sized(loop(step("train", inputs=["x"], podSpecPatch=written), "1Gib"), resources={"cpu": 2})
    assert f'"memory": "{expression}"' in templates(result)["train"]["podSpecPatch"]


@pytest.mark.parametrize("written", [X, f"containers: {X}", '{"containers": [{"name": "main"} ' + X + "]}"])
def test_a_patch_made_wholly_at_run_time_cannot_be_sized_but_can_be_run(written):
    pipeline = loop(step("train", inputs=["x"], podSpecPatch=written), "{}")
    assert templates(sized(pipeline))["train"]["podSpecPatch"] == written
    refused = refusal(pipeline, resources={"cpu": 2})
    assert refused.reason == "Unsupported"
    assert 'step "train": its podSpecPatch is built at run time' in str(refused)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("containers: [", "is neither YAML nor JSON"),
        ("- main", "is not a mapping"),
        ("containers: {name: main}", "has the wrong type for containers"),
        (patch(limits={"memory": "1GB"}, name="wait"), "did you mean 1G or 1Gi?"),
        (patch(initContainers=[{"name": "setup"}]), 'names a container "setup" that the pod lacks'),
    ],
)
def test_a_patch_that_would_fail_mid_run_is_refused_at_once(written, words):
    (problem,) = refusal(workflow(step("train", podSpecPatch=written))).problems
    assert words in problem.message
    assert problem.template == "train"


def test_a_patch_may_add_a_container_with_an_image_and_size_argos_own():
    written = patch(containers=[{"name": "proxy", "image": "envoy"}, {"name": "wait", "resources": {}}])
    assert templates(sized(workflow(step("train", podSpecPatch=written))))["train"]["podSpecPatch"] == written
