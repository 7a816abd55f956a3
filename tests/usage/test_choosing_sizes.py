import json

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.checks.resources import is_object_name
from pipefit.api.names import history_name
from pipefit.api.problems import Refusal
from pipefit.sizing.sized_step import Resources
from tests.fit.objects import node, verdict
from tests.sizing.workflows import INPUTS, dag, library, rendered, step, templates, workflow
from tests.usage.histories import history

COMPILED = {"requests": {"cpu": "4", "memory": "1Gi"}, "limits": {"memory": "1Gi"}}
AUTO = {"cpu": "auto", "memory": "auto"}
KNOWN = [history(train="100Mi")]


def train(cluster=KNOWN, template=None, **spec):
    result = rendered(workflow(dag("main", "train"), template or step("train", **COMPILED)), cluster, **spec)
    return result.steps[0], result


def test_memory_is_request_and_limit_and_cpu_a_request():
    sized, result = train(resources=AUTO)
    assert sized.sized == Resources({"cpu": "580m", "memory": "134Mi"}, {"memory": "134Mi"})
    assert (sized.auto, sized.max_memory, result.warnings) == ({"cpu": 10, "memory": 10}, "4Gi", [])
    # The compiled limit is among the retries.
    assert (
        "['134Mi', '268Mi', '536Mi', '1Gi', '1072Mi', '2144Mi', '4Gi']"
        in templates(result.documents[0])["train"]["podSpecPatch"]
    )


def test_each_step_gets_its_own_and_one_without_history_starts_as_compiled():
    names = ("small", "large", "new")
    pipeline = workflow(dag("main", *names), *(step(name, **COMPILED) for name in names))
    found = rendered(pipeline, [history(small="100Mi", large="4000Mi")], resources=AUTO).steps
    assert [(one.sized.limits["memory"], one.max_memory, one.auto["memory"]) for one in found] == [
        ("134Mi", "4Gi", 10),
        ("4208Mi", "16832Mi", 10),
        ("1Gi", "4Gi", 0),
    ]


def test_without_history_a_step_gets_no_limit_that_it_did_not_have():
    sized, result = train([], step("train", {"memory": "1Gi"}), resources=AUTO)
    assert (sized.sized, sized.max_memory, result.warnings) == (Resources({"memory": "1Gi"}), None, [])


@pytest.mark.parametrize(
    ("spec", "request_", "limit", "ceiling"),
    [
        ({"resources": {"requests": {"memory": "auto"}}}, "134Mi", "134Mi", "4Gi"),
        ({"resources": AUTO | {"oomRetry": {"maxMemory": "512Mi"}}}, "134Mi", "134Mi", "512Mi"),
        ({"resources": AUTO | {"oomRetry": {"maxMemory": "128Mi"}}}, "128Mi", "128Mi", None),
        ({"resources": AUTO | {"limits": {"memory": "2Gi"}}}, "134Mi", "2Gi", None),
        ({"resources": AUTO, "steps": {"train": {"memory": "512Mi"}}}, "512Mi", "1Gi", None),
        ({"resources": {"limits": {"memory": "8Gi"}}, "steps": {"train": AUTO}}, "134Mi", "134Mi", "32Gi"),
        ({"resources": AUTO, "usageKey": "other"}, "1Gi", "1Gi", "4Gi"),
    ],
)
def test_it_combines_with_other_settings(spec, request_, limit, ceiling):
    sized, _ = train(**spec)
    assert (sized.sized.requests["memory"], sized.sized.limits["memory"], sized.max_memory) == (
        request_,
        limit,
        ceiling,
    )


def test_a_profile_can_say_auto_and_have_a_price():
    profile = {"kind": "SizeProfile", "metadata": {"name": "lean"}, "spec": AUTO | {"pricePerHour": 2}}
    free = profile | {"metadata": {"name": "free"}, "spec": {}}
    sized, _ = train([*KNOWN, profile], resources={"profile": "lean"})
    assert (sized.sized.limits, sized.price_per_hour) == ({"memory": "134Mi"}, 2)
    outranked, _ = train([profile, free], resources={"profile": "lean"}, steps={"train": {"profile": "free"}})
    assert outranked.price_per_hour is None


def test_a_limit_ranges_default_counts_as_the_compiled_limit():
    sized, result = train(template=step("train"), resources=AUTO, default_limits={"memory": "3Gi"})
    assert (sized.sized.limits, sized.max_memory) == ({"memory": "134Mi"}, "12Gi")
    assert "'3Gi'" in templates(result.documents[0])["train"]["podSpecPatch"]


@pytest.mark.parametrize(
    ("peak", "allocatable", "unfit"),
    [("12Gi", "32Gi", False), ("12Gi", "15Gi", True), ("100Mi", "100Mi", False)],
)
def test_a_size_is_not_raised_to_nearly_all_of_a_node(peak, allocatable, unfit):
    sized, _ = train([history(train=peak)], resources=AUTO)
    assert bool(verdict(sized, nodes=[node(memory=allocatable)]).unfit_automatic) == unfit


def test_cpu_stays_within_its_limit():
    sized, _ = train(template=step("train", limits={"cpu": "500m"}), resources={"cpu": "auto"})
    assert sized.sized == Resources({"cpu": "500m"}, {"cpu": "500m"})


def test_a_step_that_cannot_grow_keeps_its_limit():
    template = step("train", **COMPILED, retryStrategy={"retryPolicy": "OnTransientError"})
    sized, result = train(template=template, steps={"train": {"memory": "auto"}})
    assert (sized.sized.requests["memory"], sized.sized.limits["memory"]) == ("134Mi", "1Gi")
    assert result.warnings == [
        'step "train": it cannot grow after a kill, so memory: auto leaves its limit alone'
    ]


def test_a_measurement_never_makes_a_run_invalid():
    sized, result = train(resources=AUTO | {"oomRetry": {"maxMemory": "2Gi", "factor": 1.05}})
    assert sized.sized.limits == {"memory": "1Gi"}
    assert result.warnings[0].startswith("auto is not used, because of spec.resources.oomRetry.maxMemory")


@pytest.mark.parametrize(
    "status",
    [
        {"steps": 3},
        {"steps": [{"name": "train", "measurements": [{"peakMemory": "lots"}]}]},
        "text",
        history(train="2Ei")["status"],
    ],
)
def test_a_damaged_history_is_empty_with_a_warning(status):
    sized, result = train([history() | {"status": status}], resources=AUTO)
    assert (sized.sized.limits, sized.auto["memory"]) == ({"memory": "1Gi"}, 0)
    assert result.warnings[0].startswith('the SizeHistory "demo" is damaged (status')


def test_the_key_survives_an_export_and_any_key_has_a_name():
    exported = workflow(step("train")) | {"metadata": {"name": "churn-x7k2p", "generateName": "churn-"}}
    assert rendered(exported).usage_key == "churn"
    referring = workflow(name="run-1", workflowTemplateRef={"name": "shared"})
    assert rendered(referring, [library("shared", step("train"))]).usage_key == "shared"
    keys = ["churn", "Churn", "churn ", "模型", "a" * 200, "a" * 201, "-", "a/../b"]
    names = set(map(history_name, keys))
    assert len(names) == len(keys)
    assert all(map(is_object_name, names))
    assert "churn" in names


def test_kfp_v2_takes_cpu_and_memory():
    pipeline = (INPUTS / "kfp2-fixed.yaml").read_text()
    plain = rendered(pipeline)
    known = history(plain.usage_key, **{plain.steps[0].name: "100Mi"})
    first = rendered(pipeline, [known], resources=AUTO).steps[0]
    assert (first.sized.requests, first.sized.limits["memory"]) == (
        {"cpu": "580m", "memory": "134Mi"},
        "134Mi",
    )
    assert first.max_memory


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ({"gpu": "auto"}, 'spec.resources.gpu: "auto" works only for cpu and memory'),
        (
            {"limits": {"memory": "auto"}},
            'spec.resources.limits.memory: "auto" works only for cpu and memory',
        ),
        (
            {"memory": "Auto"},
            'spec.resources.memory: "Auto" is not a Kubernetes quantity; did you mean auto?',
        ),
        ({"cpu": "auto", "requests": {"cpu": 1}}, 'spec.resources.cpu: "auto" is short for requests.cpu'),
    ],
)
def test_the_api_server_and_the_operator_refuse_it_elsewhere_in_the_same_words(kube, size, message):
    spec = {"pipeline": {"inline": "x"}, "resources": size}
    with pytest.raises(Refusal) as raised:
        parse_spec(spec)
    assert str(raised.value).startswith(message)
    assert str(raised.value) in _applied(kube, spec).stderr


def test_the_api_server_takes_it_beside_limits(kube):
    size = {
        "cpu": "auto",
        "requests": {"memory": "auto"},
        "limits": {"cpu": 2},
        "oomRetry": {"maxMemory": "1Gi"},
    }
    assert _applied(kube, {"pipeline": {"inline": "x"}, "resources": size}).returncode == 0


def _applied(kube, spec):
    run = {
        "apiVersion": "pipefit.dev/v1alpha1",
        "kind": "SizedRun",
        "metadata": {"name": "run"},
        "spec": spec,
    }
    return kube.kubectl("create", "--dry-run=server", "-f", "-", input=json.dumps(run), check=False)
