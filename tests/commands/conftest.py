import io
import shutil
import sys
from typing import NamedTuple

import pytest
import yaml

from pipefit.cli.main import main
from tests.harness.programs import ROOT


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def documents(self):
        assert self.status == 0, self.err
        return list(yaml.load_all(self.out, yaml.CSafeLoader))


@pytest.fixture
def pipefit(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in a folder that holds `argo.yaml` and `ir.yaml`."""
    shutil.copy(ROOT / "tests/inputs/argo-templated.yaml", tmp_path / "argo.yaml")
    shutil.copy(ROOT / "tests/inputs/kfp2-parameters.yaml", tmp_path / "ir.yaml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIPEFIT_TRACEBACK", "")

    def run(*arguments, input=b""):
        content = input.encode() if isinstance(input, str) else input
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        result = Result(stopped.value.code, *capsys.readouterr())
        assert "error: unexpected" not in result.err
        return result

    return run
