"""list, get and outputs: readable on a terminal, plain in a pipe, and never steered by a run's text."""

import csv
import io
import json
import re
import textwrap
from datetime import timedelta

import pytest
import yaml

from pipefit.cli.output.cells import print_csv, spell_duration
from pipefit.cli.output.mermaid import flowchart
from pipefit.cli.output.run_view import print_run
from tests.results.readings import run_of

HOSTILE = "[bold]\x1b]0;title\x07\x9b31m[/nothing]:smile:"


def drawn(run, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_run(run, stream)
    stream.seek(0)
    return stream.read()


def test_list_has_the_columns_of_kubectl(pipefit, kube, client, recorded):
    assert pipefit("list") == (0, "", f"no runs found in namespace {client.namespace}\n")
    recorded.finished(
        "success",
        name="a",
        steps={"train": {"cpu": 2, "memory": "1Gi", "gpu": 1}},
        labels={"sweep": client.namespace},
    )
    recorded.finished("failure", name="b")

    theirs = [line.split() for line in kube.kubectl("get", "szr", "-n", client.namespace).stdout.splitlines()]

    ours = pipefit("list").rows
    assert ours[0] == [*theirs[0], "PIPELINE"] and ours[1][:-2] == theirs[1][:-1]
    assert pipefit("list", "--phase", "failed", "-o", "name").out == "b\n"
    assert pipefit("list", "-A", "-l", f"sweep={client.namespace}").rows[1][:2] == [client.namespace, "a"]
    assert 'step "train" failed' in pipefit("list", "-o", "wide").out
    assert [item["kind"] for item in yaml.safe_load(pipefit("list", "-o", "yaml").out)["items"]] == [
        "SizedRun"
    ] * 2


def test_get_shows_sizes_durations_and_the_failure(pipefit, recorded, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    run = recorded.finished("failure", name="a", steps={"train": {"cpu": 16, "memory": "32G", "gpu": 1}})

    shown = pipefit("get", "sizedrun.pipefit.dev/a").out

    assert re.search(r"^Status: +Failed \(StepFailed\)", shown, re.MULTILINE)
    assert re.search(r"^train +Failed +16 +32G +1 +\d+s +main: Error \(exit code 3\)$", shown, re.MULTILINE)
    assert "\x1b" not in shown and " \n" not in shown
    assert run.step("train").pod_name in pipefit("get", "a", "-o", "wide").out
    assert json.loads(pipefit("get", "a", "-o", "json").out)["status"] == run.status
    assert "s0 --> s1" in pipefit("get", "a", "-o", "mermaid").out


def test_groups_and_loops_are_branches():
    lines = drawn(run_of("awkward-items")).splitlines()[-5:]
    rows = [line.partition("Succeeded")[0].rstrip() for line in lines]
    assert rows == [
        "each",
        "├─ each(0:a/b.c 1)",
        "│  └─ train",
        f"└─ each(1:[red]{'x' * 35}...)",
        "   └─ train",
    ]
    assert "`- train" in drawn(run_of("nested-steps"), "ascii")


def test_get_prints_the_lines_to_commit_after_an_oom_retry():
    tree, _, lines = drawn(run_of("oom-grown")).partition("commit:\n")
    assert "3 tries; out of memory at 32Mi, 64Mi" in tree
    size = {"memory": "128Mi", "limits": {"memory": "128Mi"}, "oomRetry": {"maxMemory": "512Mi"}}
    assert yaml.safe_load(textwrap.dedent(lines)) == {"spec": {"steps": {"train": size}}}


def test_a_graphs_labels_hold_no_markup():
    run = run_of("success")
    run.status["steps"][0]["name"] = 'a"] --> b["<script>`%%{init}%%'
    assert re.fullmatch(r'  s0\["[\w #;-]+<br/>Succeeded"\]:::Succeeded', list(flowchart(run))[1])


def test_a_runs_text_is_never_markup_or_a_control_sequence(pipefit, recorded):
    swap = {"main: Error (exit code 3)": HOSTILE, "3": HOSTILE}
    recorded.finished("failure", name="a", swap=swap)

    for line in (
        "get a",
        "get a -o json",
        "get a -o yaml",
        "list -o wide",
        "outputs a",
        "outputs a -k exitCode -o csv",
    ):
        shown = pipefit(*line.split()).out
        assert "[/nothing]:smile:" in shown and shown.replace("\n", "").isprintable(), line
    for line in ("get a", "outputs a -k train.exitCode"):
        shown = pipefit.on_terminal(*line.split(), COLUMNS="300").out
        assert r"[bold]\x1b]0;title\x07\x9b31m[/nothing]:smile:" in shown and "\x07" not in shown
    assert pipefit("outputs", "a", "-k", "train.exitCode").out == f"{HOSTILE}\n"


def test_one_value_is_bare_and_never_a_wrong_one(pipefit, client, recorded):
    recorded.finished("loop", name="a", swap={"large": "x" * 5000})

    assert pipefit("outputs", "a", "-k", "each(0).said") == (0, "small\n", "")
    assert ["each(0:small)", "inputs", "word", "small"] in pipefit("outputs", "a").rows
    assert "fits several values" in pipefit("outputs", "a", "-k", "said").error
    assert "was cut" in pipefit("outputs", "a", "-k", "each(1).said").error
    assert 'has no value "sad"' in pipefit("outputs", "a", "-k", "sad").error
    assert "write -k KEY" in pipefit("outputs", "a", "said").error


def test_runs_are_compared_as_a_table_json_or_csv(pipefit, recorded):
    for name, source in (("a", "trips"), ("b", "=cmd()")):
        recorded.finished(
            "kfp1-outputs", name=name, parameters={"source": source}, labels={"sweep": "x"}, cpu=2
        )
    asked = ("outputs", "-l", "sweep=x", "-k", "accuracy", "-k", "loss")

    assert pipefit(*asked).rows[:2] == [
        [
            "NAME",
            "PHASE",
            "REASON",
            "parameters.source",
            "CPU",
            "MEMORY",
            "GPU",
            "train.accuracy",
            "train.loss",
        ],
        ["a", "Succeeded", "Completed", "trips", "2", "-", "-", "0.75", "nan"],
    ]
    row = json.loads(pipefit(*asked, "-o", "json").out)[1]
    assert (row["parameters.source"], row["train.accuracy"], row["train.loss"]) == ("=cmd()", 0.75, "nan")
    assert [
        row["parameters.source"] for row in csv.DictReader(io.StringIO(pipefit(*asked, "-o", "csv").out))
    ] == [
        "trips",
        "'=cmd()",
    ]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+a", "-2+3", "@SUM(A1)", " =1", "\uff1d1")),
        ("\t=1", "' =1"),
        ("\r\n=1", "'  =1"),
        ("-0.5", "-0.5"),
        (-1e-07, "-1e-07"),
        ('a;=1,"b"', 'a;=1,"b"'),
        (None, ""),
    ],
)
def test_a_spreadsheet_runs_no_cell(capsys, value, cell):
    print_csv(["=name"], [{"=name": value}])
    text = capsys.readouterr().out
    assert list(csv.reader(io.StringIO(text))) == list(csv.reader(io.StringIO(text), delimiter=";"))
    assert list(csv.reader(io.StringIO(text))) == [["'=name"], [cell]]


@pytest.mark.parametrize(("seconds", "text"), [(0, "0s"), (200, "3m20s"), (3601, "1h"), (187_300, "2d4h")])
def test_durations_are_short(seconds, text):
    assert spell_duration(timedelta(seconds=seconds)) == text


def test_a_limit_is_shown_where_it_differs_from_the_request(recorded, pipefit):
    sizes = {"train": {"memory": "48Mi", "cpu": "1", "limits": {"memory": "96Mi", "cpu": "1000m"}}}
    train = pipefit("get", recorded.finished("success", steps=sizes).name).rows[-1]
    assert train[:6] == ["train", "Succeeded", "1", "48Mi", "(limit", "96Mi)"]
