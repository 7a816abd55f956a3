"""The tutorial's `console` blocks, typed into a shell. Each line that a block shows must be printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.cluster import setting
from tests.harness.programs import PINNED, ROOT


def commands():
    page = (ROOT / "docs/tutorial.md").read_text()
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for entry in re.split(r"(?m)^\$ ", block)[1:]:
            command, *shown = entry.splitlines()
            yield command, [line for line in shown if line.strip() not in ("", "...")]


def shape(line):
    """Without what differs from run to run: figures, random names, bars and padding."""
    return " ".join(re.sub(r"(<=|~)?\S*\d\S*|[█░·]+", "#", line).split())


def test_its_commands_print_what_it_shows(kube, tmp_path):
    if setting("OPERATOR_IMAGE") != "pipefit:0.1.0":
        pytest.skip(
            "the tutorial installs the image pipefit:0.1.0, and PIPEFIT_E2E_OPERATOR_IMAGE is another"
        )
    path = os.pathsep.join(
        [str(Path(sys.executable).parent), str(Path(PINNED["kubectl"]).parent), os.defpath]
    )
    environment = os.environ | {
        "PATH": path,
        "KUBECONFIG": shutil.copy(kube.kubeconfig, str(tmp_path / "kubeconfig")),
    }
    differences, count = [], 0
    for command, shown in commands():
        done = subprocess.run(
            command,
            shell=True,
            cwd=ROOT,
            env=environment,
            text=True,
            timeout=900,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        print(f"$ {command}\n{done.stdout}", end="")
        assert bool(done.returncode) == any(line.startswith("error:") for line in shown), done.stdout
        printed = set(map(shape, done.stdout.splitlines()))
        differences += [(command, line) for line in shown if shape(line) not in printed]
        count += len(shown)
    assert differences == [] and count > 20
