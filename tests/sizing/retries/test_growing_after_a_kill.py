"""oomRetry. These tests play Argo's retry loop; tests/e2e/sizing/test_oom_retry.py has real kills."""

import pytest

from pipefit.backends.amendments import amendments
from pipefit.pipelines.argo.language.effective import pod_resources
from pipefit.pipelines.argo.language.expressions import evaluate
from tests.sizing.hard_pods import YAML_PATCH, X, loop
from tests.sizing.workflows import (
    INPUTS,
    container,
    dag,
    refusal,
    rendered,
    sized,
    step,
    task,
    templates,
    workflow,
)

KILL = ("Failed", "main: OOMKilled (exit code 137)")
BUG = ("Failed", "main: Error (exit code 137): OOMKilled, says the log")
EVICTION = ("Failed", "The node was low on resource: memory.")
LOST = ("Error", "pod deleted")
EXECUTOR_KILL = ("Error", "wait: OOMKilled (exit code 137)")
GROWING = {"memory": "64Mi", "oomRetry": {"maxMemory": "200Mi"}}


def tries(document, *endings, name="train"):
    """The memory limit of each try, if they end so. The last ending repeats."""
    spec, template = document["spec"], templates(document)[name]
    strategy, limits = template["retryStrategy"], []
    last = {"lastRetry.status": "", "lastRetry.message": ""}
    for number in range(20):
        found = pod_resources(spec, template, "main", last | {"retries": str(number)})
        assert number == 0 or found.requests["memory"] == found.limits["memory"]
        limits.append(found.limits["memory"])
        last = dict(zip(last, endings[min(number, len(endings) - 1)], strict=True))
        is_allowed = strategy["retryPolicy"] == "Always" or last["lastRetry.status"] == "Failed"
        verdict = evaluate(strategy["expression"], (last | {"retries": str(number)}).get)
        assert verdict in ("true", "false")
        if not is_allowed or number >= int(strategy.get("limit", 99)) or verdict == "false":
            break
    return limits


def grown(**own):
    return sized(workflow(step("train", **({"retryStrategy": own} if own else {}))), resources=GROWING)


def test_each_kill_doubles_the_memory_and_the_ceiling_is_the_last_try():
    assert tries(grown(), KILL) == ["64Mi", "128Mi", "200Mi"]
    assert tries(grown(), ("Failed", "OOMKilled (exit code 137)")) == ["64Mi", "128Mi", "200Mi"]


@pytest.mark.parametrize("ending", [BUG, EVICTION, LOST, EXECUTOR_KILL])
def test_no_other_failure_is_retried_or_causes_growth(ending):
    assert tries(grown(), ending) == ["64Mi"]
    assert tries(grown(), KILL, ending) == ["64Mi", "128Mi"]
    assert tries(grown(limit=2, retryPolicy="Always"), ending) == ["64Mi"] * 3


def test_the_steps_own_policy_and_expression_still_decide_about_other_failures():
    assert tries(grown(limit=2), LOST) == ["64Mi"]
    assert tries(grown(limit=2, retryPolicy="OnError"), BUG) == ["64Mi"]
    assert tries(grown(limit=2, retryPolicy="OnError"), LOST) == ["64Mi"] * 3
    assert (
        tries(grown(limit=5, expression="lastRetry.message contains 'deleted'"), LOST, LOST, BUG)
        == ["64Mi"] * 3
    )


def test_beside_the_steps_own_retries_a_kill_gets_the_size_for_its_tries_number():
    assert tries(grown(limit=1, retryPolicy="OnError"), KILL) == ["64Mi", "128Mi", "200Mi", "200Mi"]
    assert tries(grown(limit=2), BUG, BUG, KILL, BUG) == ["64Mi", "64Mi", "64Mi", "200Mi"]
    assert tries(grown(limit=2), KILL, BUG) == ["64Mi", "128Mi", "64Mi"]


def test_a_strategy_without_a_limit_keeps_none_but_gives_up_on_kills():
    document = grown(retryPolicy="OnFailure", backoff={"duration": "1m"})
    assert (len(tries(document, BUG)), len(tries(document, KILL))) == (20, 13)
    assert templates(document)["train"]["retryStrategy"]["backoff"] == {"duration": "1m"}


@pytest.mark.parametrize(
    "shared", [{"retryStrategy": {"limit": "1"}}, {"templateDefaults": {"retryStrategy": {"limit": 1}}}]
)
def test_an_inherited_strategy_counts_as_the_steps_own(shared):
    assert tries(sized(workflow(step("train"), **shared), resources=GROWING), BUG) == ["64Mi"] * 2


def test_growth_starts_from_the_limit_and_follows_the_factor():
    retry = {"oomRetry": {"maxMemory": "9Gi", "factor": 1.5}}
    result = rendered((INPUTS / "kfp1-parameters.yaml").read_text(), resources=retry)
    assert tries(result.documents[0], KILL, name="train-model") == ["4Gi", "6Gi", "9Gi"]
    assert (result.steps[0].sized.limits["memory"], result.steps[0].max_memory) == ("4Gi", "9Gi")
    (document,) = rendered(
        workflow(step("train")), default_limits={"memory": "6Gi"}, resources=retry
    ).documents
    assert tries(document, KILL) == ["6Gi", "9Gi"]


@pytest.mark.parametrize(
    "own", [{}, {"limit": 2}, {"retryPolicy": "Always"}, {"limit": 1, "expression": "(true)"}]
)
def test_a_workflow_that_grows_can_be_sized_again(own):
    once = grown(**own)
    assert sized(once, resources=GROWING) == sized(once) == once
    larger = {"memory": "1Gi", "oomRetry": {"maxMemory": "2Gi"}}
    assert tries(sized(once, resources=larger), KILL)[:2] == ["1Gi", "2Gi"]
    fixed = templates(sized(once, resources={"memory": "1Gi"}))["train"]
    assert "{{" not in fixed["podSpecPatch"] and "OOMKilled" not in str(fixed)


@pytest.mark.parametrize(("status", "message"), [("Pending", "exceeded quota"), ("Running", ""), KILL])
def test_a_try_keeps_its_size_however_often_its_pod_is_created(status, message):
    document = grown(limit=1)
    told = {"retries": "1", "lastRetry.status": status, "lastRetry.message": message}
    found = pod_resources(document["spec"], templates(document)["train"], "main", told)
    assert found.limits == found.requests == {"memory": "128Mi"}


def test_the_controllers_default_strategy_is_added_once_it_shows():
    document = grown()
    document["spec"]["templateDefaults"] = {"retryStrategy": {"limit": "2", "retryPolicy": "OnError"}}
    for pointer, value in amendments(document).items():
        templates(document)["train"][pointer.removeprefix("/spec/templates/0/")] = value
    assert amendments(document) == {}
    assert tries(document, KILL) == tries(document, LOST) == ["64Mi", "128Mi", "200Mi"]
    assert tries(document, BUG) == ["64Mi"]


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (workflow(step("train")), "no memory to start from"),
        (
            loop(step("train", {"memory": X}, {"memory": "100Mi"}, inputs=["x"]), "1Mi"),
            "no memory to start from",
        ),
        (
            workflow(step("train", {"memory": "64Mi"}, retryStrategy={"retryPolicy": "OnTransientError"})),
            "combines only",
        ),
        (
            loop(step("train", {"memory": "64Mi"}, inputs=["x"], retryStrategy={"limit": X}), 1),
            "make it a number",
        ),
        (
            workflow(dag("main", task("train", inline=step(None, {"memory": "64Mi"}), withItems=[1]))),
            "inline template in a loop",
        ),
    ],
)
def test_where_it_cannot_work_an_exact_key_is_refused_and_a_wide_one_warns(pipeline, words):
    retry = {"oomRetry": {"maxMemory": "1Gi"}}
    assert words in str(refusal(pipeline, steps={"train": retry}))
    result = rendered(pipeline, resources=retry)
    assert words in result.warnings[0]
    assert result.documents == [sized(pipeline)]


def test_a_member_of_a_container_set_cannot_grow():
    pipeline = workflow({"name": "pair", "containerSet": {"containers": [container(name="a")]}})
    assert refusal(pipeline, steps={"pair/a": GROWING}).reason == "Unsupported"


def test_the_size_of_a_try_is_known_for_an_authors_own_expression_too():
    written = YAML_PATCH % "{{=(sprig.int(retries) + 1) * 2}}Gi"
    template = step("train", {"cpu": 1}, podSpecPatch=written)
    found = pod_resources(
        {"templateDefaults": {"container": container(None, {"cpu": 2})}}, template, "main", {"retries": "2"}
    )
    assert (found.requests, found.limits) == ({"cpu": "1"}, {"cpu": "8", "memory": "6Gi"})
    assert "{{" in pod_resources({}, template, "main", {}).limits["memory"]
