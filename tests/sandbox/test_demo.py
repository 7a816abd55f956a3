import json
import re
import subprocess
import sys

from tests.harness.programs import ROOT


def test_the_demo_shows_the_problem_the_sized_workflow_a_refused_slip_and_auto():
    result = subprocess.run(
        [sys.executable, ROOT / "examples/quickstart/demo.py"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "quantities must match the regular expression" in result.stdout
    train = json.loads(re.search(r'^train: (\{".*)$', result.stdout, re.MULTILINE)[1])
    assert train["requests"].items() >= {"cpu": "16", "memory": "32G"}.items()
    assert train["limits"]["nvidia.com/gpu"] == "1"
    assert re.search(r"^train +Submitted .* 16 +32G +1 ", result.stdout, re.MULTILINE)
    assert re.search(r"32GB.*32G", result.stdout.split("kubectl apply -f -")[1])
    recorded = result.stdout.split("were recorded on a real cluster")[1]
    suggested = set(re.findall(r"memory +1Gi +(\d+Mi)", recorded))
    assert len(suggested) == 3 and suggested == set(re.findall(r'"memory":"(\w+)"', recorded))
