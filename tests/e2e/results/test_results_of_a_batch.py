"""examples/batch, as it is shipped, and again once the Workflows are gone."""

import json
import runpy

import pytest

import pipefit
from tests.harness.kube import eventually
from tests.harness.programs import ROOT


def test_three_runs_make_a_table_that_outlives_their_workflows(kube, taxi, tmp_path, monkeypatch, capsys):
    pytest.importorskip("pandas", reason="needs the pandas extra")
    login = json.loads(kube.kubectl("config", "view", "--minify", "--flatten", "--output=json").stdout)
    login["contexts"][0]["context"]["namespace"] = taxi
    (tmp_path / "kubeconfig").touch(mode=0o600)
    (tmp_path / "kubeconfig").write_text(json.dumps(login))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.chdir(ROOT)

    example = runpy.run_path("examples/batch/batch.py")

    table, client = example["table"], example["client"]
    printed = capsys.readouterr().out
    print(printed)
    assert table.to_string() in printed and list(table["phase"]) == ["Succeeded"] * 3
    assert list(table["parameters.epochs"]) == [1, 5, 20]
    assert list(table["memory"]) == ["128Mi", "256Mi", "512Mi"]
    assert all(name in path for name, path in table["preprocess.data_path"].items())
    assert table["evaluate.accuracy"].between(0.5, 1).all() and table["evaluate.accuracy"].nunique() > 1

    kube.kubectl("delete", "workflows", "--all", f"--namespace={taxi}")
    eventually(lambda: not kube.list("Pod", taxi, labels="workflows.argoproj.io/workflow"), 120)

    again = pipefit.to_dataframe(map(client.get, table.index), ["data_path", "accuracy"])
    assert not kube.list("Workflow", taxi) and again.equals(table)
