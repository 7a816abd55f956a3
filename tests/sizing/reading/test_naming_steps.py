"""Rule 2: what a key of spec.steps reaches, wherever a pod is made."""

import pytest

from tests.sizing.workflows import (
    container,
    dag,
    refusal,
    rendered,
    sized,
    sizes,
    step,
    task,
    templates,
    workflow,
)

DISPLAYED = {"annotations": {"pipelines.kubeflow.org/task_display_name": "Fit a/b [v2]"}}
PIPELINE = workflow(
    dag(
        "main",
        task(
            "first", "train", onExit="notify", hooks={"running": {"template": "notify", "expression": "true"}}
        ),
        *(
            task("inner", "group"),
            task("inner-2", "group"),
            task("once", inline=step(None)),
            "apply",
            "call",
            "pause",
        ),
    ),
    {"name": "group", "steps": [[task("train"), task("report")]]},
    *(step("train"), step("report", metadata=DISPLAYED), step("spare")),
    step("notify", sidecars=[container(name="proxy")], initContainers=[container(name="fetch")]),
    {"name": "apply", "resource": {"action": "create", "manifest": "kind: Pod"}},
    {"name": "call", "http": {"url": "http://example.test"}},
    {"name": "pause", "suspend": {}},
    onExit="notify",
)
TRAINS = {"first", "inner/train", "inner-2/train"}
HANDLERS = {"onExit", "first.onExit", "first.hooks.running"}
REPORTS = {"inner/report", "inner-2/report"}


@pytest.mark.parametrize(
    ("key", "reached"),
    [
        ("train", TRAINS),
        ("first", {"first"}),
        ("inner-2/train", {"inner-2/train"}),
        ("main/first", {"first"}),
        ("inner", {"inner/train", "inner/report"}),
        ("group", REPORTS | TRAINS - {"first"}),
        ("inner*/rep*", REPORTS),
        ("Fit a/b [v2]", REPORTS),
        ("once", {"once"}),
        ("notify", HANDLERS),
        ("onExit", {"onExit"}),
        ("first.hooks.running", {"first.hooks.running"}),
        ("*", TRAINS | REPORTS | HANDLERS | {"once"}),
    ],
)
def test_a_key_reaches(key, reached):
    assert {name for name, found in sizes(PIPELINE, steps={key: {"cpu": 2}}).items() if found} == reached


def test_the_report_names_steps_as_keys_do():
    assert {each.name for each in rendered(PIPELINE).steps} == TRAINS | REPORTS | HANDLERS | {"once"}


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("trian", 'did you mean "train"?'),
        ("inner/trian", 'did you mean "inner/train"?'),
        ("iner/train", 'did you mean "inner/train"?'),
        ("first/report", 'did you mean "inner/report"?'),
        ("proxy", 'needs its step before it; write "first.onExit/proxy"'),
        ("notify/fetsch", 'did you mean "onExit/fetch"?'),
        ("x*", "no step has this name"),
        ("apply", 'SparkApplication, but no "Pod"'),
        ("spare", "the entrypoint never leads to this template"),
    ],
)
def test_a_key_that_reaches_nothing_is_an_error(key, words):
    (problem,) = refusal(PIPELINE, steps={key: {"cpu": 2}}).problems
    assert (problem.reason, problem.field) == ("UnknownStep", ("spec", "steps", key))
    assert words in problem.message


def test_templates_without_a_container_of_the_users_are_left_alone():
    before, after = (
        templates(PIPELINE),
        templates(sized(PIPELINE, resources={"cpu": 2, "gpu": 1}, measure=False)),
    )
    assert [name for name in before if before[name] == after[name]] == [
        "group",
        "spare",
        "apply",
        "call",
        "pause",
    ]


def test_a_template_is_copied_only_for_tasks_that_differ_and_the_unchanged_keep_its_name():
    assert (
        templates(sized(PIPELINE, resources={"cpu": 2}, measure=False)).keys() == templates(PIPELINE).keys()
    )
    after = templates(sized(PIPELINE, steps={"inner/train": {"cpu": 2}}, measure=False))
    assert after.keys() - templates(PIPELINE).keys() == {"group-2", "train-2"}
    assert all(after[name] == templates(PIPELINE)[name] for name in ("train", "group"))


def test_a_copy_still_answers_to_the_name_of_its_original():
    once = sized(PIPELINE, steps={"first": {"cpu": 2}})
    assert {
        name for name, found in sizes(once, steps={"train": {"memory": "1Gi"}}).items() if found
    } == TRAINS


def test_a_copy_does_not_take_the_name_of_another_template():
    pipeline = workflow(
        dag("main", task("a", "train"), task("b", "train"), "train-2"), step("train"), step("train-2")
    )
    assert sizes(pipeline, steps={"b": {"cpu": 2}}) == {"a": {}, "b": {"requests.cpu": "2"}, "train-2": {}}


@pytest.mark.parametrize(
    ("wider", "glob", "narrower"), [("inner", "inner/*", "inner/train"), ("train", "train*", "first")]
)
def test_the_way_out_of_two_exact_keys_that_disagree_works(wider, glob, narrower):
    assert "GROUP/* or TEMPLATE*" in str(refusal(PIPELINE, steps={wider: {"cpu": 2}, narrower: {"cpu": 3}}))
    found = sizes(PIPELINE, steps={glob: {"cpu": 2}, narrower: {"cpu": 3}})
    assert [name for name in found if found[name] == {"requests.cpu": "3"}] == [narrower]
