import os
import subprocess
import sys

from tests.harness.programs import ROOT


def test_without_the_setting_nothing_runs_and_the_error_names_it():
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIPEFIT_E2E_")}
    command = [sys.executable, "-m", "pytest", "tests/e2e"]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 4
    assert "PIPEFIT_E2E_KUBECONFIG is not set" in result.stderr
