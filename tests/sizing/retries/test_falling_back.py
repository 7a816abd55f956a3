"""fallback as submitted: what each entry means, and the template that carries them all."""

import json
import random

import pytest

from pipefit.api.status.step import StepFallback
from pipefit.pipelines.argo.language.fallback import ANNOTATION, read_fallbacks, with_fallbacks
from pipefit.pipelines.argo.language.retries import without_pause
from pipefit.pipelines.argo.read.sites import with_inline_templates
from tests.fit.runs import profile
from tests.sizing import generated
from tests.sizing.argo_stand_in import pods_of
from tests.sizing.hard_pods import CASES, facts
from tests.sizing.workflows import GPU, dag, refusal, rendered, sized, step, task, templates, workflow
from tests.usage.histories import history

TRAIN = workflow(step("train", {"cpu": 1}))
PROFILES = [
    profile(
        "spot", cpu=8, gpu=4, nodeSelector={"spot": "yes"}, tolerations=[{"key": "spot"}], pricePerHour=2
    ),
    profile("steady", cpu=6, memory="16Gi", gpu=1, nodeSelector={"pool": "steady"}),
    profile("base", sharedMemory="1Gi"),
]


def swapped(template, position):
    chosen = StepFallback(position=position, reason="NoRoom") if position else None
    return with_fallbacks(template, read_fallbacks(template).replace(chosen=chosen))


def carriers(document):
    return [one for one in with_inline_templates(document["spec"]["templates"]) if read_fallbacks(one)]


def fallen_back(document, position):
    """A copy in which every step has that size, and nothing is left of the others."""
    document = json.loads(json.dumps(document))
    for template in carriers(document):
        new = with_fallbacks(swapped(template, position), None)
        template.clear()
        template.update(new)
    return document


def after_fallback(size, **run):
    document = sized(TRAIN, PROFILES, steps={"train": size}, **run)
    return facts(pods_of(fallen_back(document, 1))["train"])


@pytest.mark.parametrize(
    ("own", "entry", "expected"),
    [
        ({"cpu": 8, "gpu": 4}, {"gpu": 1}, {"requests.cpu": "8", f"limits.{GPU}": "1"}),
        ({"limits": {GPU: 4}}, {"gpu": 1}, {"requests.cpu": "1", f"limits.{GPU}": "1"}),
        ({"gpu": 4}, {"limits": {GPU: 1}}, {"requests.cpu": "1", f"limits.{GPU}": "1"}),
        ({"gpu": 4}, {"gpuResource": "amd.com/gpu"}, {"requests.cpu": "1", "limits.amd.com/gpu": "4"}),
        ({"gpu": 4}, {"gpu": 0}, {"requests.cpu": "1", "NVIDIA_VISIBLE_DEVICES": "none"}),
        ({"cpu": 8}, {"limits": {"cpu": 2}}, {"requests.cpu": "2", "limits.cpu": "2"}),
        ({"limits": {"cpu": 2}}, {"cpu": 4}, {"requests.cpu": "4", "limits.cpu": "4"}),
        (
            {"nodeSelector": {"a": "1", "b": "1"}, "tolerations": [{"key": "a"}]},
            {"nodeSelector": {"b": "2"}, "tolerations": [{"key": "b"}]},
            {"requests.cpu": "1", "node.a": "1", "node.b": "2", "tolerates": ["a", "b"]},
        ),
    ],
)
def test_an_entry_is_laid_over_the_steps_own_size(own, entry, expected):
    assert after_fallback(own | {"fallback": [entry]}) == expected


@pytest.mark.parametrize(
    "beside", [{}, {"cpu": 3}, {"limits": {"memory": "4Gi"}}, {"tolerations": [{"key": "a"}]}]
)
@pytest.mark.parametrize("wider", [{}, {"profile": "base"}, {"memory": "1Gi"}])
def test_a_profile_in_an_entry_takes_the_place_of_the_steps_profile(beside, wider):
    direct = sized(TRAIN, PROFILES, resources=wider, steps={"train": beside | {"profile": "steady"}})
    size = beside | {"profile": "spot", "fallback": [{"profile": "steady"}]}
    assert after_fallback(size, resources=wider) == facts(pods_of(direct)["train"])


def test_a_run_wide_profile_is_replaced_too_and_its_price_goes_with_it():
    run = {
        "resources": {"profile": "spot"},
        "steps": {"train": {"fallback": [{"profile": "steady", "cpu": 2}]}},
    }
    (own,) = rendered(TRAIN, PROFILES, **run).steps
    (other,) = own.following
    assert (own.price_per_hour, other.price_per_hour) == (2, None)
    assert (other.sized.requests["cpu"], other.pod["nodeSelector"]) == ("2", {"pool": "steady"})
    assert "tolerations" not in other.pod


def test_where_the_step_has_no_profile_that_of_an_entry_wins_like_any_field():
    assert after_fallback({"gpu": 4, "fallback": [{"profile": "steady"}]})[f"limits.{GPU}"] == "1"


def test_entries_do_not_build_on_each_other_and_one_that_changes_nothing_is_dropped():
    size = {"cpu": 8, "fallback": [{"memory": "1Gi"}, {"cpu": "8000m"}, {"cpu": 2, "preemptionRetries": 3}]}
    template = templates(sized(TRAIN, resources=size))["train"]
    fallbacks = read_fallbacks(template)
    assert [(one.position, one.size.resources.requests) for one in fallbacks.alternatives] == [
        (0, {"cpu": "8"}),
        (1, {"cpu": "8", "memory": "1Gi"}),
        (3, {"cpu": "2"}),
    ]
    assert (fallbacks.after_seconds, fallbacks.chosen) == (600, None)
    assert [without_pause(swapped(template, n)["retryStrategy"])[1] for n in (0, 1, 3)] == [0, 0, 3]
    assert sized(TRAIN, resources=size, steps={"train": {"fallback": [{}]}}) == sized(
        TRAIN, resources={"cpu": 8}
    )


def test_an_entry_keeps_the_steps_growth_and_may_turn_growing_in_place_off():
    size = {"memory": "1Gi", "oomRetry": {"maxMemory": "8Gi"}}
    entries = [{"memory": "2Gi"}, {"oomRetry": {"maxMemory": "4Gi", "inPlace": False}}]
    (template,) = carriers(sized(TRAIN, resources=size | {"fallback": entries}))
    sizes = [(one.size.max_memory, one.size.in_place) for one in read_fallbacks(template).alternatives]
    assert sizes == [("8Gi", None), ("8Gi", None), ("4Gi", False)]


def test_the_strongest_list_wins_whole_and_equals_must_agree():
    wide = {"fallback": [{"cpu": 2}, {"cpu": 3}], "fallbackAfterSeconds": 0}
    (train,) = rendered(TRAIN, resources=wide, steps={"t*": {"fallback": [{"cpu": 4}]}}).steps
    assert ([one.sized.requests["cpu"] for one in train.following], train.fallback_after) == (["4"], 0)
    keys = {"t*": {"fallback": [{"cpu": 4}]}, "*n": {"fallback": [{"cpu": "4000m"}]}}
    assert rendered(TRAIN, steps=keys).steps[0].following
    assert "disagrees" in str(refusal(TRAIN, steps=keys | {"*n": {"fallback": [{"cpu": 5}]}}))


def test_a_run_wide_entry_gives_gpus_only_to_steps_that_have_some():
    pipeline = workflow(dag("main", "load", "train"), step("load"), step("train"))
    load, train = rendered(pipeline, resources={"fallback": [{"gpu": 1}]}, steps={"train": {"gpu": 4}}).steps
    assert (load.preemption_retries, train.following[0].sized.limits) == (None, {GPU: "1"})


def test_steps_that_share_a_template_fall_back_apart():
    pipeline = workflow(dag("main", task("a", "train"), task("b", "train")), step("train"))
    found = carriers(sized(pipeline, resources={"fallback": [{"cpu": 2}]}))
    assert [read_fallbacks(one).following.size.steps for one in found] == [["a"], ["b"]]


def test_an_entry_may_be_automatic():
    size = {"cpu": 8, "fallback": [{"cpu": "auto"}]}
    (train,) = rendered(TRAIN, [history(train="100Mi")], resources=size).steps
    assert (train.auto, train.following[0].auto) == ({}, {"cpu": 10})


def test_what_is_wrong_with_an_entry_names_it():
    unknown = refusal(TRAIN, PROFILES, resources={"fallback": [{"cpu": 2}, {"profile": "stedy"}]})
    assert 'spec.resources.fallback[1].profile: there is no SizeProfile "stedy"' in str(unknown)
    size = {"memory": "1Gi", "oomRetry": {"maxMemory": "2Gi"}, "fallback": [{"memory": "4Gi"}]}
    (warning,) = rendered(TRAIN, resources=size).warnings
    assert "cannot grow (with spec.resources.fallback[0])" in warning
    (warning,) = rendered(TRAIN, resources={"fallbackAfterSeconds": 5}).warnings
    assert "applies to no step that has a fallback" in warning


def test_sizes_that_a_pod_could_not_carry_are_refused():
    pipeline = workflow(step("train", podSpecPatch=json.dumps({"hostname": "a" * 70_000})))
    assert "shorten its podSpecPatch" in str(refusal(pipeline, resources={"fallback": [{"cpu": 2}]}))


def test_a_swap_gives_the_workflow_that_sizing_directly_would():
    for seed in range(120, 150):
        chance = random.Random(seed)
        pipeline, cluster = generated.pipeline_and_cluster(chance)
        growth = {"oomRetry": [{"maxMemory": "20Gi"}, {"maxMemory": "30Gi"}]}
        own, *entries = (generated.size(chance) | generated.some(chance, **growth) for _ in range(3))
        own |= {"memory": "1Gi", "preemptionRetries": 1}
        entries = [entry | {"preemptionRetries": 2 + index} for index, entry in enumerate(entries)]
        document = sized(pipeline, cluster, steps={"group/i0": own | {"fallback": entries}})
        (template,) = carriers(document)
        assert "{{" not in template["metadata"]["annotations"][ANNOTATION], seed
        assert swapped(swapped(swapped(template, 2), 1), 0) == template, seed
        again = sized(document, cluster, steps={"group/i0": own | {"fallback": entries}})
        assert fallen_back(again, 0) == fallen_back(document, 0), seed
        for position, entry in enumerate([{}, *entries]):
            direct = sized(pipeline, cluster, steps={"group/i0": own | entry})
            assert fallen_back(document, position) == direct, (seed, position)


@pytest.mark.parametrize("name", CASES)
def test_a_swap_reaches_the_pods_of_the_hard_cases(name):
    case, entry = CASES[name], {"nodeSelector": {"pool": "other"}}

    is_set = "containerSet" in str(case.pipeline)
    size = case.run.get("resources", {}) | {"fallback": [entry]}
    document = sized(case.pipeline, case.cluster, **case.run | {"resources": size})
    assert {name: facts(pod) for name, pod in pods_of(document, case.cluster).items()} == case.pods
    for name, pod in pods_of(fallen_back(document, 1), case.cluster).items():
        assert facts(pod) == case.pods[name] | ({} if is_set else {"node.pool": "other"})


def test_sizing_twice_changes_nothing_and_an_earlier_runs_sizes_do_not_linger():
    size = {"memory": "2Gi", "gpu": 4, "oomRetry": {"maxMemory": "8Gi"}}
    run = size | {"fallback": [{"gpu": 1}, {"gpu": 0, "sharedMemory": "1Gi", "nodeSelector": {"a": "b"}}]}
    once = sized(TRAIN, resources=run)
    assert sized(once, resources=run) == once
    assert ANNOTATION not in str(sized(once, resources=size))


def test_an_annotation_that_the_pipeline_brings_along_is_dropped():
    copied = templates(sized(TRAIN, resources={"fallback": [{"cpu": 2}]}))["train"]["metadata"]
    pipeline = workflow(step("train"), step("unused", metadata=copied), templateDefaults={"metadata": copied})
    assert ANNOTATION not in str(sized(pipeline))


def test_a_v1_run_through_kubeflow_is_written_as_one_on_argo():
    run = {"steps": {"train": {"preemptionRetries": 1, "fallback": [{"cpu": 2}]}}, "measure": False}
    assert sized(TRAIN, kubeflow={}, **run) == sized(TRAIN, **run)
