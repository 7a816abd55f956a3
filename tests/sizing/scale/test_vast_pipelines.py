"""A pipeline beyond the limits is refused before it costs much, and work grows in step with size."""

import cProfile
import pstats

import pytest

from tests.sizing.workflows import dag, patch, refusal, rendered, step, task, workflow

X = "{{inputs.parameters.x}}"


def tower(levels, *names, value=X, top=None):
    groups = [
        dag(f"l{n}", *(task(name, f"l{n + 1}", {"x": value}) for name in names), inputs=["x"])
        for n in range(levels)
    ]
    return workflow(*groups, step(f"l{levels}", inputs=["x"], **top or {}), given={"x": "1"})


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (tower(40, "a", "b"), "more than 10,000 steps"),
        (tower(60, "a"), "more than 50 levels deep"),
        (tower(10, "a", "b", top={"metadata": {"annotations": {"a": "x" * 100_000}}}), "or 16 MiB"),
        (tower(15, "a", value=X + X, top={"nodeSelector": {str(n): X for n in range(1000)}}), "or 16 MiB"),
        (tower(15, "a", value=X + X, top={"podSpecPatch": "a: " + X * 10}), "longer than 256 KiB"),
        (workflow(step("train", metadata={"annotations": {"a": "x" * 1_500_000}})), "etcd holds 1,400,000"),
        (
            workflow(
                step("a", {"cpu": "{{workflow.parameters.0}}"}),
                given={str(n): f"{{{{workflow.parameters.{n + 1}}}}}" for n in range(2000)},
            ),
            "in a row",
        ),
        (workflow(step("a", sidecars=[{"name": f"s{n}"} for n in range(101)])), "over 100 containers"),
    ],
    ids=["paths", "depth", "bytes", "values", "patch", "etcd", "arguments", "containers"],
)
def test_it_is_refused_with_the_limit(pipeline, words):
    refused = refusal(pipeline)
    assert refused.reason == "InvalidPipeline"
    assert words in str(refused)


def test_the_deepest_pipeline_that_is_allowed_can_be_traced():
    result = rendered(
        tower(49, "a", value="{{=inputs.parameters.x}}", top={"podSpecPatch": patch({"cpu": X})})
    )
    assert result.steps[0].sized.requests == {"cpu": "1"}


def test_an_argument_that_doubles_at_each_level_is_left_to_argo():
    result = rendered(tower(45, "a", value=X + X, top={"podSpecPatch": patch({"cpu": X})}))
    assert result.steps[0].sized.requests == {"cpu": X}


def test_what_argo_may_refuse_is_warned_of():
    large = workflow(step("train", metadata={"annotations": {"a": "x" * 1_100_000}}))
    assert "over 1 MiB" in rendered(large).warnings[0]
    many = workflow(dag("main", *(task(f"t{n}", "train") for n in range(200))), step("train"))
    assert (
        "has 201 templates" in rendered(many, steps={f"t{n}": {"cpu": n + 1} for n in range(200)}).warnings[0]
    )


def test_ten_times_the_steps_take_about_ten_times_the_calls():
    """Function calls are counted, since time depends on the machine."""

    def calls(count):
        tasks = [task(f"t{n}", f"s{n // 2}", {"x": X}) for n in range(count)]
        steps = [step(f"s{n}", inputs=["x"], podSpecPatch=patch({"cpu": X})) for n in range(count // 2)]
        pipeline = workflow(dag("main", *tasks, inputs=["x"]), *steps, given={"x": "1"})
        run = {"resources": {"memory": "1Gi"}, "steps": {f"t{n}": {"cpu": 2} for n in range(0, count, 4)}}
        with cProfile.Profile() as profile:
            rendered(pipeline, **run)
        return pstats.Stats(profile).total_calls

    calls(10)
    assert calls(500) < 11 * calls(50)
