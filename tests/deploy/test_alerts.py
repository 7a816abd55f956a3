"""The example alerts, judged by Prometheus's own promtool, against the metrics that the operator has."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import urllib3

from tests.harness.cluster import shipped

# conda-forge has no promtool, so it is not among the pinned programs. .ci/run puts Debian's into .venv/bin.
PROMTOOL = shutil.which("promtool", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

(RULES,) = shipped("deploy/monitoring/alerts.yaml")
ALERTS = {rule["alert"]: rule for group in RULES["spec"]["groups"] for rule in group["rules"]}

# One sample a minute for three hours: when all is well, and when the alert is due.
SERIES = {
    "PipefitHasNoLeader": ("pipefit_leader{%s}", "1+0x180", "0+0x180"),
    "PipefitErrors": ('pipefit_errors_total{%s,kind="api"}', "3+0x180", "0+1x180"),
    "PipefitQueueBacklog": ("pipefit_queue_depth{%s}", "0+0x170 900+0x2 0+0x7", "500+0x180"),
    "PipefitSlowSubmissions": ('pipefit_submit_seconds_bucket{%s,le="1"}', "0+10x180", "0+1x180"),
    "PipefitRunsPending": ('pipefit_runs{%s,phase="Pending"}', "0+0x150 1+0x29", "1+0x180"),
    "PipefitFrequentOOMRetries": ("pipefit_oom_retries_total{%s}", "9+0x180", "0+1x180"),
}
UPPER_BUCKETS = [
    (f'pipefit_submit_seconds_bucket{{%s,le="{bound}"}}', "0+10x180") for bound in ("10", "+Inf")
]


def scenario(due):
    series = [(name, bad if alert == due else good) for alert, (name, good, bad) in SERIES.items()]
    expected = [{"labels": f'{{alertname="{due}"}}', "value": 1}] if due else []
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "interval": "1m",
        "input_series": [
            {"series": name % 'job="pipefit"', "values": v} for name, v in series + UPPER_BUCKETS
        ],
        "promql_expr_test": [{"expr": firing, "eval_time": "175m", "exp_samples": expected}],
    }


@pytest.mark.skipif(not PROMTOOL, reason="needs Prometheus's promtool on PATH")
def test_each_alert_fires_for_its_own_trouble_only(tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps(RULES["spec"]))
    tests = {"rule_files": ["rules.json"], "tests": [scenario(due) for due in (None, *ALERTS)]}
    (tmp_path / "tests.json").write_text(json.dumps(tests))
    result = subprocess.run(
        [PROMTOOL, "test", "rules", "tests.json"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_alerts_name_metrics_that_the_operator_serves(operator):
    served = urllib3.request("GET", f"{operator.address}/metrics").data.decode()
    for rule in ALERTS.values():
        (name,) = set(re.findall(r"pipefit_\w+", rule["expr"]))
        assert f"# TYPE {name.removesuffix('_bucket')} " in served
