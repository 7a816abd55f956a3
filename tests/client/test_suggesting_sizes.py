"""`pipefit suggest`: the sizes, and that committing them gives the steps exactly those."""

import json
import re

import pytest
import yaml

from pipefit import Client, Run, Schedule, Sweep, recommend_memory
from pipefit.api.history import HistoryStatus
from pipefit.api.names import API_VERSION, history_name
from pipefit.cli.main import main
from pipefit.client.reports.suggestions import suggestions
from pipefit.client.starters import as_run
from pipefit.client.submitting.manifests import build_manifests
from pipefit.kube import kinds
from pipefit.kube.kind import Kind
from tests.client.commands import Commands
from tests.client.measured import manifest, store
from tests.deploy.manifests import kustomize
from tests.harness.pipelines import dag, step, task, workflow
from tests.starting.objects import schedule, sweep

KEY = "Taxi / nightly"
TEMPLATES = dag("main", task("load"), task("train")), step("load"), step("train")
SIZES = [{"steps": ["load", "train"]}]


def size_for(mebibytes, count=1):
    """By the rule, which is tested elsewhere."""
    return f"{recommend_memory([(mebibytes * 2**20, 1)] * count) >> 20}Mi"


def record(name, mebibytes, count=1, **requests):
    measurement = {"peakMemory": f"{mebibytes}Mi", "cpu": "200m"}
    return {"name": name, "requests": requests, "measurements": [measurement] * count}


RECORDS = [
    record("train", 200, memory="1Gi", cpu="1"),
    record("load", 400, 9, memory="220Mi"),
    record("gone", 100),
]


def suggested(records, steps, sizes=None):
    sizes = sizes or [{"steps": [entry["name"] for entry in records]}]
    run = Run(manifest("a", spec={"steps": steps}, sizes=sizes))
    return suggestions(KEY, HistoryStatus.model_validate({"steps": records}), run)


@pytest.fixture
def kube(bare_control_plane):
    return bare_control_plane.kube


@pytest.fixture
def control_plane(bare_control_plane):
    return bare_control_plane


@pytest.fixture
def client(kube, namespace):
    history = {"metadata": {"name": history_name(KEY)}, "spec": {"key": KEY}, "status": {"steps": RECORDS}}
    kube.create({"apiVersion": API_VERSION, "kind": "SizeHistory", **history}, namespace)
    with Client(namespace, kubeconfig=kube.kubeconfig) as opened:
        yield opened


@pytest.fixture
def commit(kube, client):
    """Puts a measured run on the cluster, and gives its manifests as Git would hold them."""

    def commit(**spec):
        config_map, run = build_manifests(json.dumps(workflow(*TEMPLATES)).encode(), name="a", spec=spec)
        kube.create(config_map, client.namespace)
        store(kube, client.namespace, run | {"status": {"usageKey": KEY, "sizes": SIZES}})
        return config_map, run

    return commit


def test_the_table_has_the_evidence_and_the_saving(pipefit, commit):
    commit()
    shown = pipefit("suggest", "a")
    load, train = int(size_for(400, 9)[:-2]), int(size_for(200)[:-2])
    assert shown.rows[1:5] == [
        ["load", "cpu", "-", "230m", "-", "9"],
        ["load", "memory", "220Mi", f"{load}Mi", "none,", f"{load / 220 - 1:.0%}", "more", "9"],
        ["train", "cpu", "1", "230m", "77%", "1"],
        ["train", "memory", "1Gi", f"{train}Mi", f"{1 - train / 1024:.0%}", "1"],
    ]
    assert f"memory goes from 1244Mi to {load + train}Mi" in shown.out and '"gone"' in shown.err
    assert "cpu goes from 1 to 230m (saving: 77%)" in shown.out
    by_key = yaml.safe_load(pipefit("suggest", KEY, "-o", "yaml").out)["steps"]
    assert by_key["gone"] == {"cpu": "230m", "memory": size_for(100), "limits": {"memory": size_for(100)}}


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {
            "resources": {"memory": "auto"},
            "steps": {"tr*": {"memory": "2Gi", "nodeSelector": {"disk": "ssd"}}},
        },
        {
            "steps": {
                "train": {"cpu": 2, "requests": {"memory": "1Gi"}, "limits": {"memory": "2Gi"}, "gpu": 1}
            }
        },
    ],
)
def test_the_patch_and_the_block_give_the_steps_those_sizes(pipefit, commit, tmp_path, capsys, spec):
    config_map, run = commit(**spec)
    (tmp_path / "run.yaml").write_text(yaml.safe_dump_all([config_map, run]))
    (tmp_path / "sizes.yaml").write_text(pipefit("suggest", "a", "-o", "patch").out)
    overlay = {"namespace": "prod", "resources": ["run.yaml"], "patches": [{"path": "sizes.yaml"}]}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay))

    built = kustomize(tmp_path)

    block = yaml.safe_load(pipefit("suggest", "a", "-o", "yaml").out)
    assert built["SizedRun", "prod", "a"]["spec"] == run["spec"] | block
    (tmp_path / "built.yaml").write_text(yaml.safe_dump_all(built.values()))
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(tmp_path / "built.yaml"), "--diff"])
    settings = {(row[0], row[1]): row[3] for row in map(str.split, capsys.readouterr().out.splitlines())}
    amounts = [settings.get(("train", name)) for name in ("requests.memory", "limits.memory", "requests.cpu")]
    assert amounts == [size_for(200), size_for(200), "230m"]
    assert settings["load", "limits.memory"] == size_for(400, 9)


def test_a_target_lets_the_patch_reach_a_run_with_a_namespace_and_another_name(tmp_path):
    found = suggested(RECORDS[:1], {})
    (tmp_path / "run.yaml").write_text(json.dumps(manifest("base")))
    (tmp_path / "sizes.yaml").write_text(json.dumps(found.patch()))
    patch = {"path": "sizes.yaml", "target": {"kind": "SizedRun", "name": "base"}}
    (tmp_path / "kustomization.yaml").write_text(json.dumps({"resources": ["run.yaml"], "patches": [patch]}))
    assert kustomize(tmp_path)["SizedRun", "team", "base"]["spec"]["steps"] == found.steps


def test_a_rerun_takes_the_suggested_steps(client, commit):
    commit(steps={"train": {"requests": {"memory": "1Gi"}}})
    steps = client.suggest("a").steps
    assert client.rerun("a", steps=steps).spec["steps"] == steps
    assert steps["train"]["requests"] == {"memory": size_for(200)}


def test_keys_that_reach_one_step_are_made_to_agree():
    records = [record("inner/a", 200), record("inner/b", 400), record("inner/fit", 100), record("fit", 600)]
    found = suggested(records[:2], {"inner": {"memory": "4Gi"}})
    assert found.steps == {
        "inner": {"memory": size_for(400), "limits": {"memory": size_for(400)}},
        "inner/a": {"cpu": "230m"},
        "inner/b": {"cpu": "230m"},
    }
    assert "the hungriest decides" in found.remarks[0]
    # The key `fit` reaches inner/fit too.
    assert {size["memory"] for size in suggested(records[2:], {}).steps.values()} == {size_for(600)}


def test_a_key_that_also_sizes_an_unmeasured_step_is_left_alone():
    found = suggested(
        [record("inner/a", 200)], {"inner": {"memory": "4Gi"}}, [{"steps": ["inner/a", "inner/b"]}]
    )
    assert found.changes == {"inner/a": {"cpu": "230m"}} and '"inner/b" was not measured' in found.remarks[0]


def test_cpu_stays_within_its_limit_and_a_cut_name_is_no_key():
    sizes = [{"steps": ["train"], "resources": {"limits": {"cpu": "200m"}}}]
    assert suggested(RECORDS[:1], {}, sizes).steps["train"]["cpu"] == "200m"
    assert suggested([record("...0123456789/deep", 100)], {}).steps == {}


def test_a_conflict_that_only_the_pipeline_shows_is_told(pipefit, commit):
    commit(steps={"main": {"memory": "4Gi"}})
    assert "run a would be Rejected: spec.steps" in pipefit("suggest", "a").err


def test_each_reason_for_no_answer_is_told(pipefit, client, kube, namespace, login_with, capsys, monkeypatch):
    store(kube, namespace, manifest("old"))
    store(kube, namespace, manifest("new", usageKey="bus"))
    assert 'no run and no history of "typo"' in pipefit("suggest", "typo").error
    assert "`measure: false`" in pipefit("suggest", "old").error
    assert 'there is no history of "bus"' in pipefit("suggest", "new").error
    assert "name a run, or use -o yaml" in pipefit("suggest", KEY, "-o", "patch").error

    limited = Commands(capsys, login_with(sizedruns="get"), namespace)
    assert re.search('cannot get resource "sizehistories".*ask the cluster', limited("suggest", KEY).error)

    damaged = {"status": {"steps": [record("train", "lots")]}}
    kube.patch("SizeHistory", history_name(KEY), namespace, damaged)
    assert "is damaged (status.steps[0].measurements[0].peakMemory" in pipefit("suggest", KEY).error

    # A version that is not served is answered as a missing CRD is.
    monkeypatch.setitem(kinds.BY_NAME, "SizeHistory", Kind("SizeHistory", "pipefit.dev", "v0"))
    assert "has no SizeHistory CRD of pipefit; install it" in pipefit("suggest", KEY).error


def test_auto_passes_through_as_text(pipefit, client, pipeline):
    name = pipefit("submit", pipeline, "--cpu", "auto", "--step", "train:memory=auto", "--timeout", "0s").out
    run = client.rerun(name.strip(), memory="auto")
    assert run.spec["resources"] == {"cpu": "auto", "memory": "auto"}
    assert run.spec["steps"] == {"train": {"memory": "auto"}}


def test_a_sweep_is_judged_by_its_best_run_and_a_schedule_by_its_latest():
    statuses = [
        {},
        *({"startTime": "2026-03-01T00:00:00Z", "usageKey": key} for key in ("first", "last")),
        {},
    ]
    runs = [Run({"metadata": {"name": "a"}, "spec": {}, "status": status}) for status in statuses]
    assert as_run(Sweep(sweep()), runs).status["usageKey"] == "first"
    assert as_run(Schedule(schedule()), runs).status["usageKey"] == "last"
