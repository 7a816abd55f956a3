"""The Grafana dashboard's queries, evaluated by Prometheus's own promtool. Grafana itself is not run."""

import json
import re
import subprocess

import pytest
import urllib3

from tests.deploy.manifests import kustomize
from tests.deploy.test_alerts import PROMTOOL

UNITS = {"cpu": "CPU-hours", "memory": "GiB-hours", "gpu": "GPU-hours"}
SCALES = {"cpu": 1, "memory": 2, "gpu": 4}
# What each namespace adds to the hours of CPU in a minute. The dashboard is set to show a and b.
RATES = {
    "a": {"requested": 10, "used": 2, "wasted": 7},
    "b": {"requested": 6, "used": 1, "wasted": 5},
    "c": {"requested": 900, "used": 800, "wasted": 100},
}
VARIABLES = {"$namespace": "(a|b)", "$__range": "2h", "$__rate_interval": "5m"}
# Both replicas report the gauges.
OTHERS = {
    **{f'pipefit_runs{{%s,phase="Running",pod="{pod}"}}': "3+0x180" for pod in "xy"},
    **{f'pipefit_requested_gpus{{%s,pod="{pod}"}}': "8+0x180" for pod in "xy"},
    "pipefit_queue_depth{%s}": "4+0x180",
    "pipefit_oom_retries_total{%s}": "0+2x180",
    'pipefit_errors_total{%s,kind="api"}': "0+1x180",
    'pipefit_submit_seconds_bucket{%s,le="1"}': "0+60x180",
    'pipefit_submit_seconds_bucket{%s,le="+Inf"}': "0+60x180",
}
# For each panel, the samples of each of its queries.
EXPECTED = {
    "Runs by phase, in all namespaces": [{'{phase="Running"}': 3}],
    "GPUs requested, in all namespaces": [{"{}": 8}],
    "Out-of-memory retries in the hour before, in all namespaces": [{"{}": 120}],
    "Time to submit, 90th percentile": [{"{}": 0.9}],
    "Runs that wait for a worker": [{"{}": 4}],
    "Operator errors in the hour before": [{'{kind="api"}': 60}],
}
for resource, unit in UNITS.items():
    scale = SCALES[resource]
    EXPECTED[f"Share of {unit} wasted"] = [{"{}": 0.75}]
    by_namespace = {'{namespace="a"}': 840 * scale, '{namespace="b"}': 600 * scale}
    EXPECTED[f"{unit} wasted, by namespace"] = [by_namespace]
    EXPECTED[f"{unit} in the hour before"] = [{"{}": hours * scale} for hours in (960, 180, 720)]


@pytest.fixture(scope="module")
def shipped():
    return {kind: manifest for (kind, *_), manifest in kustomize("deploy/monitoring").items()}


@pytest.fixture
def text(shipped):
    return shipped["ConfigMap"]["data"]["pipefit-dashboard.json"]


def test_it_is_shipped_where_grafana_looks_and_keeps_the_runs_namespace(shipped):
    assert shipped["ConfigMap"]["metadata"]["labels"] == {"grafana_dashboard": "1"}
    assert shipped["ServiceMonitor"]["spec"]["endpoints"][0]["honorLabels"] is True


@pytest.mark.skipif(not PROMTOOL, reason="needs Prometheus's promtool on PATH")
def test_every_query_gives_the_right_values(text, tmp_path):
    series = OTHERS | {
        f'pipefit_{name}_hours_total{{%s,namespace="{namespace}",resource="{resource}"}}': f"0+{n * by}x180"
        for namespace, rates in RATES.items()
        for name, n in rates.items()
        for resource, by in SCALES.items()
    }
    for variable, value in VARIABLES.items():
        text = text.replace(variable, value)
    panels = json.loads(text)["panels"]
    assert {panel["title"] for panel in panels} == EXPECTED.keys()
    queries = [
        {
            # promtool compares floats exactly.
            "expr": f"round(1000 * ({target['expr']}))",
            "eval_time": "175m",
            "exp_samples": [{"labels": labels, "value": round(1000 * n)} for labels, n in samples.items()],
        }
        for panel in panels
        for target, samples in zip(panel["targets"], EXPECTED[panel["title"]], strict=True)
    ]
    given = [{"series": name % 'job="pipefit"', "values": values} for name, values in series.items()]
    test = {"interval": "1m", "input_series": given, "promql_expr_test": queries}
    (tmp_path / "tests.json").write_text(json.dumps({"tests": [test]}))
    result = subprocess.run(
        [PROMTOOL, "test", "rules", tmp_path / "tests.json"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_it_names_metrics_that_the_operator_serves(text, operator):
    served = urllib3.request("GET", f"{operator.address}/metrics").data.decode()
    names = {name.removesuffix("_bucket") for name in re.findall(r"pipefit_\w+", text)}
    assert names - set(re.findall(r"^# TYPE (\w+)", served, re.MULTILINE)) == set()
