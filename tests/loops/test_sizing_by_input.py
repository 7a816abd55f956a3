"""byInput, from the spec to the Workflow. tests/e2e/workloads/test_loop_items.py has Argo confirm it."""

import json
import re
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipefit.cli.output.size_changes import change_rows
from pipefit.pipelines.argo.language.placeholders import UNKNOWN, split
from pipefit.pipelines.argo.language.retries import with_default_strategy
from pipefit.pipelines.argo.read.accounts import UNKNOWABLE, service_accounts
from pipefit.sizing.patterns import exactly, fits, regex_of
from tests.fit.objects import EXECUTOR, quota, verdict
from tests.ir import sized_ir
from tests.loops.loops import case, entries, limits, loop, memory, ran, sized
from tests.sizing.workflows import (
    GPU,
    container,
    dag,
    patch,
    refusal,
    rendered,
    step,
    task,
    templates,
    workflow,
)

CASES = {"byInput": [case("us-*", **memory("24Gi"))]}
SIZE = memory("2Gi") | CASES
GROWING = SIZE | {"oomRetry": {"maxMemory": "32Gi"}}


def each(result):
    return templates(result.documents[0])["each"]


def test_the_first_match_wins_and_is_laid_over_the_steps_own_size():
    cases = [case("us-east", cpu=4), case("us-*", memory="24Gi"), case(7, limits={"cpu": 2})]
    result = sized(memory("2Gi") | {"cpu": 3, "byInput": cases})
    found = entries(ran(result, {shard: [{}] for shard in ("us-east", "us-west", "7", "eu")}))
    assert {shard: one["resources"] for shard, one in found.items()} == {
        "us-east": {"requests": {"cpu": "4", "memory": "2Gi"}, "limits": {"memory": "2Gi"}},
        "us-west": {"requests": {"cpu": "3", "memory": "24Gi"}, "limits": {"memory": "24Gi"}},
        "7": {"requests": {"cpu": "2", "memory": "2Gi"}, "limits": {"cpu": "2", "memory": "2Gi"}},
        "eu": {"requests": {"cpu": "3", "memory": "2Gi"}, "limits": {"memory": "2Gi"}},
    }
    assert result.warnings == []


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text("ab*?[]!\n\\.}", max_size=6), st.text("ab*[]!\n\\.}", max_size=4))
def test_argo_and_pipefit_match_as_a_glob_does(pattern, value):
    expected = value == pattern or fnmatchcase(value, pattern)
    assert fits(pattern, value) == bool(re.fullmatch(regex_of(pattern), value)) == expected
    assert fits(exactly({"": pattern})[""], pattern)


def test_many_stars_take_no_time():
    assert not fits("*a" * 100 + "b", "a" * 5000)


@pytest.mark.parametrize(
    "text", ["it's", '"', "a\\", "a\nb", "}}", "{{{workflow.name}}", "` ? 'x' : `", "ü✓"]
)
def test_a_pattern_stays_text(text):
    result = sized(GROWING | {"byInput": [case(text, **memory("24Gi"))]})
    tags = split(json.dumps(each(result)))[1::2]
    assert len(tags) == 3
    assert all(tag.startswith("=") and tag.count("`") == 2 for tag in tags)
    assert limits(result, text, text + "\n") == ["24Gi", "2Gi"]
    assert service_accounts(result.documents[0]) == {"default"}


@pytest.mark.parametrize(
    "text",
    [
        """{"serviceAccountName": {{=toJSON(inputs.parameters['a'] + '' matches `` ? 'a' : 'b')}} }""",
        """{"{{=['serviceAccountName'][asInt(retries)]}}": "admin"}""",
    ],
)
def test_an_expression_cannot_hide_a_service_account(text):
    assert UNKNOWABLE in service_accounts(loop(step("each", inputs=["shard"], podSpecPatch=text)))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (
            {"steps": {"each": {"byInput": [{"match": {"shrad": "us"}, "cpu": 1}]}}},
            'spec.steps.each.byInput[0].match.shrad: step "each" has no input parameter "shrad" of its own '
            'to compare with "us"; did you mean "shard"?',
        ),
        ({"resources": CASES}, "spec.resources.byInput: each step has inputs of its own; move it"),
        ({"steps": {"each/wait": CASES}}, 'byInput does not work for "each/wait"'),
        ({"steps": {"each": CASES}, "resources": {"fallback": [{"cpu": 1}]}}, "or spec.resources.fallback"),
        (
            {"steps": {"each": {"byInput": [case("a", profile="big")]}}},
            "[0].profile: there is no such field; a case",
        ),
        ({"steps": {"each": {"byInput": [{"cpu": 1}]}}}, "byInput[0].match: this field is required"),
        ({"steps": {"each": {"byInput": [case("a" * 513)]}}}, "match.shard: it has over 512 characters"),
        ({"steps": {"e*": CASES, "*h": {"byInput": [case("eu-*", **memory("24Gi"))]}}}, "with equal rank"),
    ],
)
def test_what_cannot_work_is_refused_by_name(spec, message):
    assert message in str(refusal(loop(), **spec))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            step("each", limits={"memory": "{{inputs.parameters.shard}}"}),
            "limits.memory is known only at run time",
        ),
        (step("each", podSpecPatch=patch(resources={"limits": {"cpu": "2"}})), "pod-level resources"),
        ({"name": "each", "containerSet": {"containers": [container(name="a")]}}, "containerSet"),
    ],
)
def test_a_pod_that_cannot_differ_by_input_is_refused(template, message):
    key = "each/a" if "containerSet" in template else "each"
    assert message in str(
        refusal(loop(template | {"inputs": {"parameters": [{"name": "shard"}]}}), steps={key: CASES})
    )


def test_an_inline_template_is_refused_where_argo_would_not_give_it_its_own_input():
    def inline(**fields):
        call = task("each", given={"shard": "us"}, inline=step(None, inputs=["shard"]), **fields)
        return dag("group", call, inputs=["shard"])

    for group, message in ((inline(withItems=[1]), "inline template in a loop"), (inline(), "of its own")):
        pipeline = workflow(dag("main", task("group", given={"shard": "eu"})), group)
        assert message in str(refusal(pipeline, steps={"each": CASES}))


def test_a_fraction_must_be_quoted_since_yaml_forgets_its_spelling():
    message = str(refusal(loop(), steps={"each": {"byInput": [case(3.10, cpu=2)]}}))
    assert "match.shard" in message and "will not do; put it in quotes" in message
    assert limits(sized(memory("2Gi") | {"byInput": [case("3.10", **memory("9Gi"))]}), "3.10", "3.1") == [
        "9Gi",
        "2Gi",
    ]


def test_kfp_v2_refuses_it():
    assert "byInput: KFP v2 has no way" in str(sized_ir.refused(sized_ir.one_step(), steps={"*": CASES}))


def test_a_kfp_v1_input_goes_by_the_name_that_its_author_gave_it():
    arguments = json.dumps({"region": "{{inputs.parameters.shard}}"})
    metadata = {"annotations": {"pipelines.kubeflow.org/arguments.parameters": arguments}}
    size = memory("2Gi") | {"byInput": [{"match": {"region": "us"}, **memory("24Gi")}]}
    assert limits(sized(size, loop(step("each", inputs=["shard"], metadata=metadata))), "us", "eu") == [
        "24Gi",
        "2Gi",
    ]


@pytest.mark.parametrize(
    ("patterns", "items", "warning"),
    [
        (["us-*", "us-east-*"], None, "byInput[1] never applies: byInput[0] matches all that it does"),
        (["us-*", "us-east"], None, "byInput[1] never applies: byInput[0] matches"),
        (["us-?", "us-*"], None, None),
        (["ap"], ["us", 7], 'it matches "shard=ap", and the step has only "shard=us" and "shard=7"'),
        (["*s", "u*"], ["us", "eu"], "byInput[1] never applies: earlier cases take every item"),
        (["ap"], ["us", "{{workflow.name}}"], None),
        (["a\\nb"], ["a\nb"], None),
    ],
)
def test_a_case_that_never_applies_is_not_silent(patterns, items, warning):
    pipeline = loop(withItems=items) if items else loop()
    found = sized({"byInput": [case(one, cpu=1) for one in patterns]}, pipeline).warnings
    assert [warning in one for one in found] == [True] if warning else found == []


def test_items_are_followed_from_a_parameter_into_a_group_where_only_some_steps_have_the_input():
    call = task("group", given={"of": "{{item.at}}"}, withParam="{{workflow.parameters.all}}")
    group = dag("group", task("each", given={"shard": "in-{{inputs.parameters.of}}"}), "other", inputs=["of"])
    pipeline = workflow(
        dag("main", call), group, step("each", inputs=["shard"]), step("other"), given={"all": "[]"}
    )
    size = {"byInput": [case("in-us", cpu=1)]}
    us, eu = (
        rendered(pipeline, steps={"group": size}, parameters={"all": [{"at": at}]}) for at in ("us", "eu")
    )
    assert us.warnings == [
        'step "group/other": it lacks an input that spec.steps.group.byInput[0] matches, so skips it'
    ]
    assert 'the step has only "shard=in-eu"' in eu.warnings[1]


def test_each_case_is_checked_for_fit_and_shown():
    result = sized(SIZE)
    tight = [quota({"requests.memory": "16Gi"})]
    (problem,) = verdict(*result.steps, quotas=tight, executor_resources=EXECUTOR).problems
    assert "each[shard=us-*]" in problem.message and "spec.steps.each.byInput[0].memory" in problem.message
    row = ("each[shard=us-*]", "requests.memory", "-", "24Gi", "spec.steps.each.byInput[0].memory")
    assert row in change_rows(result)


def test_gpus_are_not_hidden_from_the_items_that_get_one():
    result = sized({"gpu": 0, "byInput": [case("us", gpu=1)]})
    found = entries(ran(result, {"us": [{}], "eu": [{}]}))
    assert [one.get("resources") for one in found.values()] == [{"limits": {GPU: "1"}}, None]
    assert "env" not in each(result)["container"] and "does not hide" in result.warnings[0]


def test_a_case_that_has_fewer_sizes_stops_sooner_also_under_argos_default_strategy():
    template = each(sized(GROWING))
    fewer = "asInt(retries) < 4 - {{=inputs.parameters['shard'] + '' matches `(?s)^us-.*$` ? 3 : 0}}"
    assert template["retryStrategy"]["expression"].endswith(fewer)
    assert (
        fewer
        in with_default_strategy(template, {"limit": "2"}, lambda _: UNKNOWN)["retryStrategy"]["expression"]
    )


@pytest.mark.parametrize(
    "own", [{}, {"retryStrategy": {"limit": "2"}}, {"podSpecPatch": "hostname: {{pod.name}}"}]
)
@pytest.mark.parametrize("extra", [{}, {"preemptionRetries": 2}])
def test_a_workflow_that_was_sized_before_gets_only_the_new_cases(own, extra):
    first = sized(GROWING | extra, loop(step("each", inputs=["shard"], **own)))
    assert limits(first, "us-1", "eu") == ["24Gi", "2Gi"]
    again = sized(GROWING | extra | {"byInput": [case("eu", **memory("8Gi"))]}, first.documents[0])
    assert limits(again, "us-1", "eu") == ["2Gi", "8Gi"]
    assert "us-" not in json.dumps(sized(memory("1Gi"), first.documents[0]).documents)
