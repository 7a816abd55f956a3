"""Used beside asked for: in `get`, the DataFrame and `usage`. What is unknown never counts as zero."""

import csv
import io
import json
import re
import tracemalloc
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser

import pytest
from rich.console import Console

from pipefit import Client, Run, to_dataframe
from pipefit.cli.output.console import print_trimmed
from pipefit.cli.output.run_view import view
from pipefit.client.reports.comparison import compare
from pipefit.client.reports.usage import HourSums, IdleGpu, add_up
from tests.client.commands import Commands
from tests.client.measured import manifest, store, totals, usage
from tests.client.reading.test_showing_runs import drawn

MARKUP = '=<script>alert(1)</script><img src="x">[bold]\x1b[31m'
TRAIN = totals(
    "train",
    cpu=(8, 2, 6),
    memory=(32, 8, 24),
    gpu=(2, 0, 2),
    gpuUtilization=0,
    cost=10,
    wastedCost=9,
    requests={"memory": "16Gi"},
    peakMemory="4Gi",
    memoryBasis="UpperBound",
)
LOAD = totals("load", memory=(4, 1, 1), tries=2, unmeasuredTries=1, peakMemory="1Gi", memoryBasis="Exact")
STEPS = [
    {
        "name": "train",
        "phase": "Succeeded",
        "resources": {"requests": {"cpu": "4", "memory": "16Gi"}, "limits": {"nvidia.com/gpu": "1"}},
        "usage": {"cpu": "250m", "cpuBasis": "Exact", "peakMemory": "4Gi", "memoryBasis": "UpperBound"}
        | {"workingSet": "1Gi", "gpuUtilization": 0, "gpuBasis": "Sampled"},
    },
    {"name": "load", "phase": "Succeeded", "resources": {"requests": {"cpu": "1", "memory": "2Gi"}}},
]


def added(*manifests, **options):
    return add_up(map(Run, manifests), **options)


def cells(text):
    return [re.split(r"\s{2,}", line) for line in text.splitlines()]


@pytest.fixture(scope="module")
def client(bare_control_plane):
    kube = bare_control_plane.kube
    namespace, other = kube.new_namespace(), kube.new_namespace()
    store(kube, namespace, manifest("a", TRAIN, LOAD), sweep=namespace)
    store(kube, namespace, manifest("b", TRAIN, completionTime=None))
    store(kube, namespace, manifest("old"))
    store(kube, other, manifest("odd", TRAIN | {"name": MARKUP}, usageKey=MARKUP), sweep=namespace)
    with Client(namespace, kubeconfig=kube.kubeconfig) as opened:
        yield opened


@pytest.fixture
def pipefit(bare_control_plane, client, capsys):
    return Commands(capsys, bare_control_plane.kube.kubeconfig, client.namespace)


def test_get_puts_used_beside_asked_for_and_says_how_it_is_known():
    sizes = [
        {"steps": ["train"], "auto": {"cpu": 3, "memory": 3}},
        {"steps": ["load"], "auto": {"cpu": 1, "memory": 0}},
    ]
    shown = drawn(Run(manifest("a", TRAIN, steps=STEPS, sizes=sizes)))
    assert cells(shown)[-5:-2] == [
        ["STEP", "PHASE", "CPU", "CPU USED", "MEMORY", "MEMORY USED", "GPU", "GPU USED"],
        ["train", "Succeeded", "4", "250m", "16Gi", "<=4Gi (~1Gi)", "1", "~0%"],
        ["load", "Succeeded", "1", "-", "2Gi", "-", "-"],
    ]
    assert "exact unless marked" in shown and "cpu and memory from 3 measurements: train\n" in shown
    assert "cpu from 1 measurement: load\n" in shown and "memory as compiled (no history): load\n" in shown
    assert drawn(Run(manifest("a", steps=STEPS[1:]))).endswith(
        "\n\nSTEP   PHASE       CPU   MEMORY\nload   Succeeded   1     2Gi\n"
    )


def test_a_narrow_terminal_gets_used_below_asked_for_and_keeps_the_names():
    run = Run(manifest("a", TRAIN, steps=[step | {"message": "exit code 3"} for step in STEPS]))
    console = Console(file=io.StringIO(), width=80)
    print_trimmed(console, view(run, run.steps, console))
    assert cells(console.file.getvalue())[-4:] == [
        ["STEP", "PHASE", "CPU", "MEMORY", "GPU", "MESSAGE"],
        ["train", "Succeeded", "4", "16Gi", "1", "exit code 3"],
        ["", "used", "250m", "<=4Gi (~1Gi)", "~0%"],
        ["load", "Succeeded", "1", "2Gi", "exit code 3"],
    ]


def test_the_dataframe_gains_columns_and_outputs_does_not():
    runs = [Run(manifest("a", TRAIN, LOAD, steps=STEPS)), Run(manifest("old", steps=STEPS[1:]))]
    assert (runs[0].usage.cpu_hours.wasted, runs[0].step("train").usage.peak_memory) == (6, "4Gi")
    assert (runs[1].usage, runs[1].step("load").usage) == (None, None)

    long, wide = to_dataframe(runs, long=True), to_dataframe(runs)

    used = ["cpuRequested", "cpuUsed", "memoryGiBRequested", "memoryGiBUsed", "memoryBasis", "gpuUtilization"]
    assert list(long.loc[("a", "train"), used]) == [4, 0.25, 16, 4, "UpperBound", 0]
    assert long.loc[("old", "load"), used].isna().all()
    assert list(wide.loc["a", ["memoryGiBHoursRequested", "memoryGiBHoursUsed", "wastedCost"]]) == [36, 9, 9]
    released = ["phase", "reason", "cpu", "memory", "gpu"]
    assert list(to_dataframe(runs[1]).columns) == released and compare(runs)[0] == ["name", *released]


def test_a_step_is_added_up_within_its_pipeline_and_namespace():
    higher = TRAIN | {"peakMemory": "10Gi", "memoryBasis": "Exact", "gpuUtilization": 80}
    runs = [manifest("a", TRAIN), manifest("b", higher), manifest("c", TRAIN, usageKey="bus")]
    runs.append(manifest("a", TRAIN, namespace="zoo"))

    found = added(*runs)

    names = [("team", "taxi", "train"), ("team", "bus", "train"), ("zoo", "taxi", "train")]
    assert [tuple(row.names.values()) for row in found.rows] == names
    first = found.rows[0]
    assert (first.hours["cpu"], first.peak_memory, first.memory_basis) == (
        HourSums(16, 4, 12, 0),
        "10Gi",
        "Exact",
    )
    assert found.idle_gpus[0] == IdleGpu("team", "taxi", "train", attempts=1, utilization=0, hours=2)
    assert [row.cost for row in added(*runs, by="namespace").rows] == [30, 10]
    assert [row.cost for row in added(*runs, by="run").rows] == [10] * 4


def test_unknown_is_not_zero_and_use_without_a_request_hides_no_gap():
    found = added(manifest("a", LOAD, totals("free", memory=(None, 50, None))))
    assert found.rows[1].hours["memory"] == HourSums(None, 50, None, None)
    assert found.total.hours["memory"] == HourSums(4, 51, 1, 2)
    assert (found.total.hours["cpu"], found.total.cost) == (HourSums(), None)


def test_money_ranks_only_where_all_waste_has_a_price():
    dear, large = totals("dear", cpu=(2, 1, 1), wastedCost=5), totals("large", cpu=(9, 1, 8), wastedCost=1)
    assert [row.names["step"] for row in added(manifest("a", large, dear)).rows] == ["dear", "large"]
    del large["wastedCost"]
    assert [row.names["step"] for row in added(manifest("a", dear, large)).rows] == ["large", "dear"]


def test_steps_that_status_left_out_are_one_row():
    cut = usage(TRAIN, LOAD) | {"steps": [TRAIN], "stepsOmitted": 1}
    others = added(manifest("a", TRAIN, usage=cut)).rows[1]
    assert (others.names["step"], others.tries) == ("(other steps)", 2)
    assert (others.hours["memory"], others.hours["gpu"]) == (HourSums(4, 1, 1, 2), HourSums())


def test_the_attempt_before_counts_and_older_ones_are_said_to_be_missing():
    history = [
        {"startTime": time, "completionTime": time} for time in ("2026-02-20T00:00Z", "2026-02-10T00:00Z")
    ]
    before = {"usageKey": "taxi", "usage": usage(TRAIN)}
    run = manifest("a", TRAIN, previousResults=before, history=[*history, {"phase": "Rejected"}])
    found = [added(run, since=datetime(2026, 2, day, tzinfo=UTC)) for day in (1, 15, 25)]
    assert [(each.total.cost, each.uncounted_attempts) for each in found] == [(20, 1), (20, 0), (10, 0)]


def test_memory_follows_the_rows_and_not_the_runs():
    text = json.dumps(manifest("a", *(TRAIN | {"name": f"step-{number}"} for number in range(20))))
    added(json.loads(text))
    tracemalloc.start()
    try:
        found = add_up(Run(json.loads(text)) for _ in range(100))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found.total.cost == 20_000 and peak < 2**20


def test_a_pipe_gets_plain_and_complete_lines(pipefit, client):
    assert cells(pipefit("usage").out) == [
        [f"Usage of 2 attempts of taxi in namespace {client.namespace}"],
        [""],
        ["STEP", "RESOURCE", "ASKED", "USED", "WASTED", "WASTE", "PEAK"],
        ["train", "CPU-hours", "16.0", "4.00", "12.0", "75%"],
        ["train", "GiB-hours", "64.0", "16.0", "48.0", "75%", "<=4Gi of 16Gi"],
        ["train", "GPU-hours", "4.00", "0", "4.00", "100%"],
        ["train", "cost", "20.00", "-", "18.00", "90%"],
        ["load", "GiB-hours", "4.00", "1.00", "1.00", "25%", "1Gi"],
        ["TOTAL", "CPU-hours", "16.0", "4.00", "12.0", "75%"],
        ["TOTAL", "GiB-hours", "68.0", "17.0", "49.0", "72%"],
        ["TOTAL", "GPU-hours", "4.00", "0", "4.00", "100%"],
        ["TOTAL", "cost", "20.00", "-", "18.00", "90%"],
        [""],
        [
            f"Idle GPUs: train of taxi in {client.namespace} held 4.00 GPU-hours "
            "at no more than 0% utilisation."
        ],
        ["Asked for but not measured: 2.00 GiB-hours."],
        ["Tries without a figure for memory: 1 of 4."],
        ["Not counted, for lack of figures: 1 attempt."],
        ["The cost leaves out what has no price."],
        ["A peak is exact unless marked: <= is an upper bound, and ~ is sampled."],
    ]


def test_a_terminal_gets_bars_within_100_columns(pipefit, client):
    shown = pipefit.on_terminal(
        "usage", "-A", "-l", f"sweep={client.namespace}", COLUMNS="200", NO_COLOR="1"
    ).out
    assert "\x1b[31m" not in shown
    bars = [line for line in re.sub(r"\x1b\[\d+m", "", shown).splitlines() if "-hours  " in line]
    assert max(map(len, bars)) <= 100
    assert "█" * 4 + "░" * 12 in bars[0] and any("█" * 4 + "░" * 4 + "·" * 8 in line for line in bars)


def test_runs_are_chosen_by_name_label_or_time(pipefit, client):
    def runs(*options):
        return sorted(
            row["run"] for row in json.loads(pipefit("usage", "--by=run", "-ojson", *options).out)["rows"]
        )

    assert runs("szr/a", "a") == runs("-l", f"sweep={client.namespace}") == ["a"]
    assert runs("-A", "-l", f"sweep={client.namespace}") == ["a", "odd"]
    assert runs("--since", "1h") == runs("--since", "2026-03-03") == ["b"]
    assert client.usage(since=timedelta(hours=1)).total.cost == 10
    assert client.usage(client.list()).total.cost == 20 and client.list()[0].usage.cost == 10
    assert "not both" in pipefit("usage", "a", "-A").error
    assert "have no figures" in pipefit("usage", "old").err
    for wrong in ("7", "yesterday", "-1h", "2026-13-01", "9999y"):
        refused = pipefit("usage", "--since", wrong)
        assert refused.status == 2 and f'"{wrong}" is not a duration or a date' in refused.err


def test_names_stay_text_in_csv_and_html(pipefit, client):
    chosen, shown = ("usage", "-A", "-l", f"sweep={client.namespace}"), MARKUP.replace("\x1b", r"\x1b")
    rows = {row["step"]: row for row in csv.DictReader(io.StringIO(pipefit(*chosen, "-o", "csv").out))}
    assert rows.keys() == {"train", "load", f"'{shown}"}
    assert (rows["load"]["memoryGiBHoursUnmeasured"], rows["load"]["cpuHoursUsed"]) == ("2", "")

    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda *tag: tags.append(tag), texts.append
    page.feed(pipefit(*chosen, "-o", "html").out)

    assert not {tag for tag, _ in tags} & {"script", "img", "link", "a"} and "url(" not in "".join(texts)
    assert sum(shown in text for text in texts) == 3  # As a key, a step and an idle GPU.
    assert "68.0 asked, 17.0 used, 49.0 wasted" in "".join(texts)
    # The unmeasured 2 GiB-hours of load, on the scale of train's 32.
    assert ("i", [("style", "width:6.25%"), ("class", "unmeasured")]) in tags
