"""From what real Argo recorded to figures, hours and a history."""

import json

import pytest

from pipefit.api.history import MAX_HISTORY_BYTES, HistoryStatus
from pipefit.api.quantity import parse_quantity
from pipefit.api.status.run import SubmittedSize
from pipefit.api.timestamps import seconds_of
from pipefit.results.argo.counters import read_counters, running_seconds
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.bounds import bound_steps, pods_with_room_for_usage
from pipefit.results.usage.recording import record_of, with_records
from pipefit.results.usage.totals import parse_prices, run_usage
from pipefit.results.usage.tries import Counters, Samples, Try, used_by
from tests.recordings.argo import load

GI = 2**30
RECORDING = load("measured")
OUTCOME = read_workflow(RECORDING.last)
SIZE = {"requests": {"cpu": "4", "memory": "8Gi"}, "limits": {"nvidia.com/gpu": "2"}}


def hour(step="train", state="Succeeded", peak=2 * GI, size=SIZE):
    return Try(step, step, state, size, 3600, Counters(peak, 0, peak and 3600))


def test_each_try_has_the_kernels_figures_and_no_output_shows_them():
    figures = [
        (one.of.step, one.of.state, one.usage().peak_memory, one.memory_basis)
        for one in used_by(OUTCOME.tries, {})
    ]
    assert figures == [
        ("load", "Succeeded", "230Mi", "Exact"),
        ("write", "Succeeded", "321Mi", "UpperBound"),
        ("train", "Killed", "128Mi", "Exact"),
        ("train", "Succeeded", "170Mi", "Exact"),
        ("check", "Failed", "121Mi", "Exact"),
    ]
    assert used_by(OUTCOME.tries, {})[0].usage().cpu == "56m"
    assert {name for step in OUTCOME.steps for name in step["outputs"]} == {"exitCode"}


def test_a_duration_is_that_of_the_real_container():
    for one in OUTCOME.tries:
        main = next(
            c
            for c in RECORDING.states[-1].pods[one.pod]["status"]["containerStatuses"]
            if c["name"] == "main"
        )
        ran = main["state"]["terminated"]
        assert one.seconds == pytest.approx(
            seconds_of(ran["finishedAt"]) - seconds_of(ran["startedAt"]), abs=1
        )
    waited = {"startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-02T00:00:00Z"}
    assert running_seconds(waited | {"resourcesDuration": {"nvidia.com/gpu": 120, "memory": 1}}, SIZE) == 60


def test_a_duration_survives_the_overflow_of_argos_sum():
    """By Argo's formula for 64Gi and 8 cores over 40 hours, in which the memory wraps around."""
    node = {"startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-03T00:00:00Z"}
    node["resourcesDuration"] = {"cpu": 1_166_400, "memory": -81_406_020}
    assert running_seconds(node, {"requests": {"cpu": "8", "memory": "64Gi"}}) == 40 * 3600


def test_cgroup_v2s_files_are_read_as_the_kernel_documents_them():
    def read(**values):
        given = [
            {"name": f"pipefit-{name.replace('_', '-')}", "value": text} for name, text in values.items()
        ]
        return read_counters({"outputs": {"parameters": given}})

    stat = "usage_usec 2500000\nuser_usec 2000000\nsystem_usec 500000\nnr_periods 0"
    assert read(peak_v1="", peak_v2="1048576", left_v2="4096", cpu_v2=stat) == (1048576, 4096, 2.5)
    assert read(peak_v1="max", cpu_v1="9" * 5000, cpu_v2="nothing") == (None, None, None)


@pytest.mark.parametrize("scenario", ["memoized", "unschedulable", "over-quota"])
def test_a_cache_hit_or_a_wait_is_no_try(scenario):
    assert read_workflow(load(scenario).first(lambda workflow: workflow["status"]["nodes"])).tries == []


def test_in_a_full_status_usage_goes_first_to_the_steps_outside_loops():
    entries = [{"name": f"each({n})", "podName": f"pod-{n}", "message": "x" * 200} for n in range(2000)]
    full, _ = bound_steps([*entries, {"name": "train", "podName": "train"}])
    assert "train" in pods_with_room_for_usage(full)
    assert 128 <= len(pods_with_room_for_usage(full)) < 140
    assert len(pods_with_room_for_usage(entries[:500])) == 500


def test_hours_count_killed_tries_as_waste_and_the_unmeasured_as_neither():
    tries = [hour(), hour(state="Killed"), hour("other", peak=None)]
    used = used_by(tries, {"train": Samples(gpu_utilization=25)})
    usage = run_usage(used, [], parse_prices("cpu=1, memory=0.5,gpu=10")).manifest()
    assert usage | {"steps": [step["name"] for step in usage["steps"]]} == {
        "cpuHours": {"requested": 12, "used": 1, "wasted": 7},
        "memoryGiBHours": {"requested": 24, "used": 2, "wasted": 14},
        "gpuHours": {"requested": 6, "used": 0.5, "wasted": 3.5},
        "cost": 84,
        "wastedCost": 49,
        "tries": 3,
        "unmeasuredTries": 1,
        "steps": ["train", "other"],
    }
    assert usage["steps"][1]["memoryGiBHours"] == {"requested": 8}
    assert "wastedCost" not in usage["steps"][1]


def test_a_profiles_price_wins_and_its_waste_is_that_of_the_gpu():
    sizes = [SubmittedSize(steps=["train"], price_per_hour=8)]
    usage = run_usage(
        used_by([hour("train(0:a)")], {"train(0:a)": Samples(gpu_utilization=25)}), sizes, {"cpu": 1}
    )
    assert (usage.cost, usage.wasted_cost) == (8, 6)


@pytest.mark.parametrize("text", ["cpu", "cpu=-1", "disk=1", "cpu=nan", "cpu=1,cpu=2", "gpu=2,50"])
def test_wrong_prices_are_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"will not do.*cpu=0.03,memory"):
        parse_prices(text)


def test_a_history_has_each_succeeded_or_killed_try_once():
    record = record_of("uid", 1, used_by(OUTCOME.tries, {}))
    history = with_records(HistoryStatus(), [record, record], 0)
    assert with_records(history, [record], 1) is history
    assert {
        step.name: [(one.peak_memory, one.basis) for one in step.measurements] for step in history.steps
    } == {
        "load": [("230Mi", None)],
        "write": [("321Mi", "UpperBound")],
        "train": [("128Mi", "Killed"), ("170Mi", None)],
    }
    assert (history.attempts, history.steps[2].requests, history.steps[2].suggested["memory"]) == (
        1,
        {"memory": "128Mi"},
        "239Mi",
    )


def suggestion(tries):
    history = with_records(HistoryStatus(), [record_of("uid", 1, used_by(tries, {}))], 0)
    return parse_quantity(history.steps[0].suggested["memory"]) / GI


def test_the_order_of_a_loops_items_is_not_taken_for_a_change():
    small = [hour(f"each({index})", peak=GI // 4) for index in range(10, 30)]
    assert 6 < suggestion([*(hour(f"each({index})", peak=6 * GI) for index in range(10)), *small]) < 7
    assert suggestion([hour("each(0)", "Killed", size={"limits": {"memory": "4Gi"}}), *small]) == 5


def test_page_cache_without_a_limit_does_not_become_the_size():
    streaming = Try(
        "train", "pod", "Succeeded", {"requests": {"memory": "1Gi"}}, 60, Counters(50 * GI, int(49.8 * GI))
    )
    assert suggestion([streaming]) == 1


def test_a_cost_that_would_leave_out_priced_steps_is_unknown():
    used, sizes = used_by([hour(), hour("other")], {}), [SubmittedSize(steps=["train"], price_per_hour=8)]
    assert run_usage(used, sizes, {"cpu": 1}).cost == 12
    assert run_usage(used, sizes, {"cpu": 1}, sizes_omitted=1).cost is None


def test_a_wide_loop_is_thinned_and_keeps_its_largest_item():
    tries = [hour(f"each({index})", peak=(9 if index == 7 else 1) * GI) for index in range(3000)]
    (step,) = record_of("uid", 1, used_by(tries, {})).steps
    assert sorted(one.peak_memory for one in step.measurements) == ["1Gi"] * 49 + ["9Gi"]


@pytest.mark.parametrize(("steps", "items"), [(80, 50), (3000, 1)])
def test_a_history_stays_within_its_bound_and_keeps_the_newest(steps, items):
    history = HistoryStatus()
    for attempt in (1, 2):
        tries = [
            hour(f"<step-{step}>({item})", peak=attempt * GI)
            for step in range(steps)
            for item in range(items)
        ]
        history = with_records(history, [record_of("uid", attempt, used_by(tries, {}))], 0)
    stored = (
        json.dumps(history.manifest(), separators=(",", ":")).replace("<", r"\u003c").replace(">", r"\u003e")
    )
    assert MAX_HISTORY_BYTES * 0.8 < len(stored) < MAX_HISTORY_BYTES - 4096
    assert {step.measurements[-1].peak_memory for step in history.steps} == {"2Gi"}
    assert all(step.suggested for step in history.steps)
