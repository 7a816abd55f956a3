"""Runs whose loops are over differently named items, in the wide form and in the long one."""

import pytest

from pipefit import Run, to_dataframe
from pipefit.client.reports.comparison import compare


def scan(number, key="rows"):
    steps = [
        {
            "name": f"read({n}:file-{number}-{n})",
            "phase": "Succeeded",
            "outputs": {key: str(n), "exitCode": "0"},
        }
        for n in range(8)
    ]
    status = {
        "observedGeneration": 1,
        "phase": "Succeeded",
        "steps": steps,
        "defaultParameters": {"rate": "0.5"},
    }
    spec = {"parameters": {"rate": 2} if number else {}}
    return Run({"metadata": {"name": f"run-{number}", "generation": 1}, "spec": spec, "status": status})


def test_the_wide_form_is_refused_before_it_explodes_and_the_long_one_is_not():
    runs = [scan(number) for number in range(3000)]
    with pytest.raises(ValueError, match=r"24,007 columns.*--long"):
        compare(runs)
    table = to_dataframe(runs, long=True)
    assert table.shape == (24_000, 8) and table.memory_usage(deep=True).sum() < 20e6
    assert table.loc[("run-7", "read(3:file-7-3)"), "outputs.rows"] == 3
    assert list(to_dataframe(runs[:2], long=True)["parameters.rate"].unique()) == [0.5, 2]


def test_keys_that_are_named_after_their_run_take_no_room_in_other_rows():
    table = to_dataframe([scan(number, f"rows-{number}") for number in range(500)], long=True)
    assert table.shape == (4000, 507) and table.memory_usage(deep=True).sum() < 3e6
    assert table["outputs.rows-7"].sum() == 28


def test_a_key_keeps_only_the_steps_that_have_it_and_every_run():
    failed = Run({"metadata": {"name": "failed"}, "status": {"phase": "Rejected", "observedGeneration": 0}})
    _, rows = compare([scan(1), failed], ["read(2).rows"], long=True)
    assert [(row["name"], row.get("outputs.rows")) for row in rows] == [("run-1", "2"), ("failed", None)]
