import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.harness.ambient import MISSING_CONTEXT
from tests.harness.kube import eventually
from tests.harness.programs import ROOT

PIPEFIT = Path(sys.executable).parent / "pipefit"

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds child processes through /proc")


def working_in(folder):
    """The processes whose working folder lies in `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder):
                found.append(link.parent.name)
        except OSError:
            continue
    return found


@pytest.fixture
def start_sandbox(tmp_path):
    started = []

    def start(**settings):
        (tmp_path / "tmp").mkdir()
        environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp"), **settings}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([PIPEFIT, "sandbox"], env=environment, text=True, **pipes))
        return started[-1], tmp_path / "tmp"

    yield start
    for process in started:
        process.kill()
        process.communicate()


@needs_proc
def test_it_serves_runs_until_ctrl_c_and_leaves_the_users_kubeconfig_alone(start_sandbox, programs, tmp_path):
    own = tmp_path / "own-kubeconfig"
    own.write_text("not even YAML: [")
    sandbox, folder = start_sandbox(
        KUBECONFIG=str(own), PIPEFIT_NAMESPACE="elsewhere", ETCD_DATA_DIR="/nowhere"
    )
    line = next(line for line in sandbox.stdout if line.startswith("export KUBECONFIG="))
    kubeconfig = Path(shlex.split(line)[1].removeprefix("KUBECONFIG="))
    assert kubeconfig.stat().st_mode & 0o077 == kubeconfig.parent.stat().st_mode & 0o077 == 0

    def kubectl(*arguments):
        return programs.run(
            "kubectl", f"--kubeconfig={kubeconfig}", *arguments, cwd=ROOT / "examples/quickstart"
        )

    kubectl("create", "configmap", "train", "--from-file=workflow.yaml")
    kubectl("apply", "-f", "run.yaml")
    kubectl("wait", "szr/train", "--for=jsonpath={.status.phase}=Submitted")
    assert len(working_in(folder)) == 3

    sandbox.send_signal(signal.SIGINT)
    assert "Traceback" not in sandbox.communicate(timeout=20)[1]
    assert (sandbox.returncode, working_in(folder), list(folder.iterdir())) == (0, [], [])
    assert own.read_text() == "not even YAML: ["


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda n: n.name)
def test_a_signal_while_it_starts_stops_its_servers(start_sandbox, number):
    sandbox, folder = start_sandbox()
    eventually(lambda: len(working_in(folder)) >= 2, 120)
    time.sleep(0.2)
    sandbox.send_signal(number)
    assert "Traceback" not in sandbox.communicate(timeout=20)[1]
    eventually(lambda: not working_in(folder), 10)
    if number != signal.SIGKILL:
        assert list(folder.iterdir()) == []


def test_a_server_that_fails_is_reported_in_its_own_words(start_sandbox, tmp_path):
    broken = tmp_path / "kube-apiserver"
    broken.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo Kubernetes v1.99.0\necho unknown flag; exit 3'
    )
    broken.chmod(0o755)
    sandbox, folder = start_sandbox(PATH=f"{tmp_path}:{os.environ['PATH']}")
    errors = sandbox.communicate(timeout=120)[1]
    assert f"error: {broken} stopped with exit code 3" in errors
    assert "unknown flag" in errors
    assert (sandbox.returncode, list(folder.iterdir())) == (1, [])


def test_tests_cannot_reach_an_ambient_cluster(programs):
    result = programs.run("kubectl", "config", "view", "--minify", check=False)
    assert result.returncode != 0
    assert MISSING_CONTEXT in result.stderr
