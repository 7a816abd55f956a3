"""The SizeHistory keeps a loop's items apart, for `auto` and for `pipefit suggest`."""

import orjson
import pytest

from pipefit import Run
from pipefit.api.checks.parsing import parse_spec
from pipefit.api.history import MAX_HISTORY_BYTES, HistoryStatus
from pipefit.api.quantity import parse_quantity
from pipefit.api.references import Reference
from pipefit.client.reports.suggestions import suggestions
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.usage.recording import record_of, with_records
from pipefit.results.usage.tries import Counters, Try, used_by
from pipefit.sizing.patterns import matches
from pipefit.sizing.sized_step import with_cases
from pipefit.sources.resolver import Resolver
from tests.client.measured import manifest
from tests.fit.objects import quota, verdict
from tests.loops.loops import KILLED, case, limits, loop, memory, ran, sized
from tests.sizing.workflows import step
from tests.usage.histories import history

AUTO = {"memory": "auto"}
SHARDS = {"eu": 1000, "ap": 1500, "us[1]": 9000}


def learnt(*attempts, steps=("each",)):
    """Each attempt has the mebibytes that its shards took."""
    record = HistoryStatus()
    for number, peaks in enumerate(attempts):
        tries = [
            Try(f"{name}({index}:x)", "", "Succeeded", {}, 60, Counters(peak * 2**20))._replace(
                inputs={"index": str(index), "shard": shard, "out": f"s3://runs/{number}/{shard}"}
            )
            for name in steps
            for index, (shard, peak) in enumerate(peaks.items())
        ]
        record = with_records(record, [record_of("uid", number, used_by(tries, {}))], 0)
        record = HistoryStatus.model_validate(record.manifest())
    return record


def stored(record):
    return [history() | {"status": record.manifest()}]


def gibibytes(size, record, *shards):
    return [
        round(parse_quantity(one) / 2**30) for one in limits(sized(size, cluster=stored(record)), *shards)
    ]


def test_a_try_tells_its_inputs_and_its_case():
    live = ran(sized({"byInput": [case("u*", cpu=1)]}), {"eu": [{}], "us": [{}]})
    found = [(one.inputs, one.case) for one in read_workflow(live).tries]
    assert found == [({"shard": "eu"}, None), ({"shard": "us"}, "shard=u*")]


@pytest.mark.parametrize(
    ("attempts", "cases"),
    [
        ([SHARDS, SHARDS], ["shard=us[[]1]"]),
        ([SHARDS, {"eu": 1000}, {"us[1]": 9000}], ["shard=us[[]1]"]),
        ([SHARDS], []),
        ([{"eu": 1000, "us": 2000}] * 2, []),
        ([{"mon": 1000, "tue": 9000}, {"wed": 1000, "thu": 9000}], []),
        ([SHARDS, SHARDS, *[{"eu": 1000, "ap": 1500}] * 11], []),
    ],
    ids=["apart", "one at a time", "once", "twofold", "never again", "gone"],
)
def test_only_recurring_items_that_differ_more_than_twofold_are_sized_apart(attempts, cases):
    (each,) = sized(AUTO, cluster=stored(learnt(*attempts))).steps
    assert [one.name for one in each.cases] == [f"each[{name}]" for name in cases]


def test_the_other_items_start_small_and_can_grow_as_far_as_any():
    record = learnt(SHARDS, SHARDS)
    assert gibibytes(AUTO, record, *SHARDS, "us1", "new") == [2, 2, 12, 2, 2]
    assert parse_quantity(sized(AUTO, cluster=stored(record)).steps[0].max_memory) >= 18000 * 2**20


def test_a_written_case_wins_over_auto_and_keeps_what_it_does_not_set():
    record = learnt(SHARDS, SHARDS)
    assert gibibytes(AUTO | {"byInput": [case("us*", **memory("20Gi"))]}, record, "us[1]", "eu") == [20, 2]
    first = sized(AUTO | {"byInput": [case("us*", cpu=8)]}, cluster=stored(record)).steps[0].cases[0]
    assert (first.sized.requests["cpu"], first.auto) == ("8", {"memory": 2})


@pytest.mark.parametrize(
    ("cases", "cores"),
    [
        ([{"match": {"out": "gs:*"}, "cpu": 3}], [None, "3"]),
        ([{"match": {"shard": "us*", "out": "gs:*"}, "cpu": 3}, case("*", cpu=2)], ["2", "3"]),
    ],
)
def test_an_item_keeps_its_size_whichever_case_an_input_that_is_not_on_record_gives_it(cases, cores):
    pipeline = loop(step("each", inputs=["shard", "out"]))
    pipeline["spec"]["templates"][0]["dag"]["tasks"][0]["arguments"]["parameters"].append(
        {"name": "out", "value": "{{item}}"}
    )
    (each,) = sized(AUTO | {"byInput": cases}, pipeline, stored(learnt(SHARDS, SHARDS))).steps

    def size(shard, out):
        written = ((one, dict(part.split("=") for part in one.name[5:-1].split(","))) for one in each.cases)
        found = next((one for one, match in written if matches(match, {"shard": shard, "out": out})), each)
        return round(parse_quantity(found.sized.limits["memory"]) / 2**30), found.sized.requests.get("cpu")

    assert [size("us[1]", "s3:x"), size("us[1]", "gs:x")] == [(12, cores[0]), (12, cores[1])]
    assert size("eu", "s3:x")[0] == size("eu", "gs:x")[0] == 2


@pytest.mark.parametrize("region", ["ap", "us*"])
def test_a_case_may_use_another_name_for_the_input_on_record(region):
    names = {"pipelines.kubeflow.org/arguments.parameters": '{"region": "{{inputs.parameters.shard}}"}'}
    pipeline = loop(step("each", inputs=["shard"], metadata={"annotations": names}))
    size = AUTO | {"byInput": [{"match": {"region": region}, **memory("5Gi")}]}
    result = sized(size, pipeline, stored(learnt(SHARDS, SHARDS)))
    had = [round(parse_quantity(one) / 2**30) for one in limits(result, *SHARDS)]
    assert had == ([2, 5, 12] if region == "ap" else [2, 2, 5])


def test_the_advice_for_an_item_that_auto_sized_apart_leaves_the_others_alone():
    result = sized(AUTO, cluster=stored(learnt(SHARDS, SHARDS)))
    failed = ran(result, {"eu": [{}], "us[1]": [KILLED] * 3}, "Failed")
    assert read_workflow(failed, run="churn").message.endswith("--step each:oomRetry.maxMemory=190080Mi`")


def test_an_item_whose_automatic_size_cannot_fit_starts_as_compiled_alone():
    pipeline = loop()
    pipeline["spec"]["templates"][1]["container"]["resources"] = {"limits": {"memory": "4Gi"}}
    spec = parse_spec({"pipeline": {"inline": orjson.dumps(pipeline).decode()}, "resources": AUTO})
    resolver = Resolver(spec, {Reference("SizeHistory", "demo"): stored(learnt(SHARDS, SHARDS))[0]})
    tight = {
        "quotas": [quota({"requests.memory": "8Gi"})],
        "executor_resources": {"requests": {"memory": "1Mi"}},
    }
    assert resolver.drop_unfit(verdict(*resolver.render({}).steps, **tight))
    result = resolver.render({})
    assert (limits(result, "us[1]", "eu"), verdict(*result.steps, **tight).problems) == (
        ["4Gi", "1980Mi"],
        [],
    )


@pytest.mark.parametrize("size", [{}, AUTO, {"byInput": [case("us*", gpu=1), case("e?", memory="5Gi")]}])
def test_committing_the_suggestion_gives_the_items_exactly_those_sizes(size):
    def suggested(steps):
        names = [one.name for one in with_cases(sized(steps["each"]).steps)]
        run = Run(manifest("a", spec={"steps": steps}, sizes=[{"steps": names}]))
        return suggestions("demo", learnt(SHARDS, SHARDS), run)

    found = suggested({"each": size})
    rows = {one.step: one.suggested for one in found.sizes}
    result = sized(found.steps["each"])
    expected = [rows.get("each[shard=e?]", rows["each"]), rows["each"], rows["each[shard=us[[]1]]"]]
    assert (limits(result, *SHARDS), found.remarks, result.warnings) == (expected, [], [])
    assert parse_quantity(expected[2]) > 5 * parse_quantity(expected[1])
    assert found.steps["each"]["byInput"][0].get("gpu") == (1 if "byInput" in size else None)
    assert suggested(found.steps).steps == found.steps


def test_a_suggestion_for_a_case_on_another_input_is_stable():
    def suggested(steps):
        run = Run(manifest("a", spec={"steps": steps}, sizes=[{"steps": ["each"]}]))
        return suggestions("demo", learnt(SHARDS, SHARDS), run).steps

    found = suggested({"each": {"byInput": [{"match": {"out": "gs:*"}, "gpu": 1}]}})
    assert [(sorted(one["match"]), one.get("gpu")) for one in found["each"]["byInput"]] == [
        (["out", "shard"], 1),
        (["out"], 1),
        (["shard"], None),
    ]
    assert suggested(found) == found


def test_a_step_with_a_fallback_is_sized_as_a_whole():
    record, size = learnt(SHARDS, SHARDS), {"fallback": [{"cpu": 1}]}
    assert gibibytes(AUTO | size, record, "eu") == gibibytes(AUTO | size, record, "us[1]")
    found = suggestions("demo", record, Run(manifest("a", spec={"steps": {"each": size}})))
    assert "byInput" not in found.steps["each"] and "does not combine with fallback" in found.remarks[0]


def test_items_make_room_before_any_step_is_forgotten():
    peaks = {f"shard-{number:060}": 100 + number for number in range(40)}
    record = learnt(peaks, peaks, steps=[f"loop-{number}" for number in range(50)])
    assert len(orjson.dumps(record.manifest())) < MAX_HISTORY_BYTES
    assert (len(record.steps), len(record.steps[0].items), record.steps[-1].items) == (50, 32, [])
