"""preemptionRetries as submitted. These tests play Argo's retry loop, as it goes without the operator."""

import pytest

from pipefit.backends.amendments import amendments
from pipefit.lifecycle.resolved import resolve
from pipefit.pipelines.argo.language.retries import without_pause
from pipefit.pipelines.argo.read.accounts import service_accounts
from tests.sizing.retries.test_growing_after_a_kill import (
    BUG,
    EVICTION,
    EXECUTOR_KILL,
    GROWING,
    KILL,
    LOST,
    tries,
)
from tests.sizing.workflows import container, refusal, rendered, sized, step, templates, workflow

FIXED = {"memory": "64Mi", "limits": {"memory": "64Mi"}}
TWICE = {"preemptionRetries": 2}
OWN_STRATEGIES = [
    None,
    {},
    {"limit": 2},
    {"limit": "1", "retryPolicy": "Always", "backoff": {"duration": "30s"}},
    {"limit": 3, "retryPolicy": "Always", "expression": "(lastRetry.status == 'Error')"},
]


def pipeline(own=None, **shared):
    return workflow(step("train", **({} if own is None else {"retryStrategy": own})), **shared)


def strategy(document):
    return templates(document)["train"]["retryStrategy"]


def test_only_a_pod_that_was_taken_away_is_retried():
    document = sized(pipeline(), resources=FIXED | TWICE)
    assert tries(document, EVICTION) == tries(document, LOST) == ["64Mi"] * 3
    assert tries(document, BUG) == tries(document, KILL) == tries(document, EXECUTOR_KILL) == ["64Mi"]


@pytest.mark.parametrize("own", OWN_STRATEGIES)
@pytest.mark.parametrize("size", [FIXED, GROWING])
def test_bugs_and_kills_are_retried_as_without_it_and_the_last_failure_pauses_too(own, size):
    plain, pausing = (sized(pipeline(own), resources=size | more) for more in ({}, TWICE))
    assert without_pause(strategy(pausing))[1] == 2
    assert strategy(pausing)["backoff"]["duration"] in ("30s", "30")
    # `tries` wants a policy and an expression.
    template = templates(plain)["train"]
    spelt_out = {"retryPolicy": "OnFailure", "expression": "true"}
    template["retryStrategy"] = spelt_out | template.get("retryStrategy", {"limit": 0})
    for endings in ([BUG], [KILL], [BUG, KILL], [KILL, EXECUTOR_KILL]):
        assert tries(pausing, *endings) == tries(plain, *endings), endings
    assert len(tries(pausing, LOST)) <= int(strategy(pausing)["limit"])


def test_more_tries_than_sizes_stay_at_the_last_size():
    document = sized(pipeline(), resources=GROWING | TWICE)
    assert tries(document, KILL, KILL, LOST) == ["64Mi", "128Mi", "200Mi", "200Mi", "200Mi"]
    assert service_accounts(document) == {"default"}


def test_the_steps_own_backoff_and_affinity_stay():
    own = {"limit": 1, "backoff": {"duration": "2m", "factor": 2}, "affinity": {"nodeAntiAffinity": {}}}
    written = strategy(sized(pipeline(own), resources=TWICE))
    assert (written["backoff"], written["affinity"]) == (own["backoff"], own["affinity"])


@pytest.mark.parametrize(
    "shared", [{"retryStrategy": {"limit": "1"}}, {"templateDefaults": {"retryStrategy": {"limit": 1}}}]
)
def test_an_inherited_strategy_still_retries_bugs(shared):
    for size in (FIXED, GROWING):
        once = sized(pipeline(**shared), resources=size | TWICE)
        assert tries(once, BUG) == ["64Mi"] * 2
        assert amendments(once) == {}
        assert sized(once, resources=size | TWICE) == once


@pytest.mark.parametrize(
    ("size", "after_kills"), [(FIXED, ["64Mi"] * 2), (GROWING, ["64Mi", "128Mi", "200Mi"])]
)
def test_the_controllers_default_strategy_goes_inside_the_pause(size, after_kills):
    document = sized(pipeline(), resources=size | TWICE)
    document["spec"]["templateDefaults"] = {"retryStrategy": {"limit": "1"}}
    for pointer, value in amendments(document).items():
        templates(document)["train"][pointer.removeprefix("/spec/templates/0/")] = value
    assert amendments(document) == {}
    assert without_pause(strategy(document))[1] == 2
    assert (len(tries(document, BUG)), tries(document, KILL)) == (2, after_kills)


@pytest.mark.parametrize("own", OWN_STRATEGIES)
@pytest.mark.parametrize("size", [FIXED, GROWING])
def test_a_workflow_that_pauses_can_be_sized_again(own, size):
    once = sized(pipeline(own), resources=size | TWICE)
    assert sized(once, resources=size | TWICE) == once
    more = size | {"preemptionRetries": 5}
    assert sized(once, resources=more) == sized(pipeline(own), resources=more)
    assert "pod deleted" not in str(sized(once, resources=size))


def test_zero_beside_a_wider_setting_leaves_the_step_as_compiled():
    assert sized(pipeline(), resources=TWICE, steps={"train": {"preemptionRetries": 0}}) == sized(pipeline())


@pytest.mark.parametrize("asked", [TWICE, {"fallback": [{"cpu": 1}]}])
def test_where_a_step_cannot_pause_an_exact_key_is_refused_and_a_wide_one_warns(asked):
    (field,), transient = asked, pipeline({"retryPolicy": "OnTransientError"})
    assert f'spec.steps.train.{field}: step "train": {field} combines only' in str(
        refusal(transient, steps={"train": asked})
    )
    result = rendered(transient, resources=asked)
    assert f"{field} combines only" in result.warnings[0]
    assert result.documents == [sized(transient)]
    pair = workflow({"name": "pair", "containerSet": {"containers": [container(name="a")]}})
    assert f"{field} acts on a whole pod" in str(refusal(pair, steps={"pair/a": asked}))


def test_status_says_where_growing_in_place_is_off():
    off = {"oomRetry": {"maxMemory": "200Mi", "inPlace": False}}
    both = workflow({"name": "main", "steps": [[{"name": n, "template": "t"} for n in "ab"]]}, step("t"))
    result = rendered(both, resources=GROWING, steps={"b": off})
    sizes = resolve("", result.steps, []).sizes
    assert [(size.steps, size.in_place) for size in sizes] == [(["a"], None), (["b"], False)]
    assert result.documents == [sized(both, resources=GROWING)]
