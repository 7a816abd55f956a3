import os
import subprocess
import sys
from pathlib import Path

from pipefit.cli.main import COMMANDS
from tests.commands.manifests import config_map_text, run_text, sample, write
from tests.harness.programs import ROOT

PIPEFIT = Path(sys.executable).with_name("pipefit")


def test_help_lists_every_command_and_the_manual_describes_it(pipefit):
    listed, manual = pipefit("--help").out, (ROOT / "docs/reference/commands.md").read_text()
    for name in COMMANDS:
        assert f"  {name} " in listed
        assert pipefit(name, "-h").out.startswith(f"Usage: pipefit {name}")
        assert f"\n## {name}\n" in manual


def test_a_wrong_command_line_exits_with_2(pipefit):
    misspelt = pipefit("rendr")
    assert (misspelt.status, "render" in misspelt.err) == (2, True)
    assert pipefit("render", "a.yaml", "-o", "wide").status == 2


def test_the_namespace_may_come_before_the_command(pipefit):
    expected = pipefit("new", "argo.yaml", "-n", "team").documents
    for leading in (["-n", "team"], ["-nteam"], ["--namespace=team"]):
        assert pipefit(*leading, "new", "argo.yaml").documents == expected


def test_render_loads_nothing_that_it_does_not_need(pipefit):
    write("a.yaml", run_text(), config_map_text(sample("argo-templated")))
    settings = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = subprocess.run(
        [PIPEFIT, "render", "a.yaml"], env=settings, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pipefit.pipelines.render" in loaded
    assert loaded.isdisjoint(
        {"kopf", "kubernetes", "aiohttp", "urllib3", "rich", "kfp", "rattler", "tarfile"}
    )


def test_a_reader_that_has_gone_is_no_error_message(pipefit):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        result = subprocess.run([PIPEFIT, "new", "argo.yaml"], stdout=closed, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"")
