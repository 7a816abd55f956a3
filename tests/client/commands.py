"""Runs the command line: in this process, which is quick, or as a program on a terminal of its own."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from pipefit.cli.main import main

SCRIPTS = Path(sys.executable).parent


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [line.split() for line in self.out.splitlines()]

    @property
    def error(self):
        """The one line of a failure."""
        assert self.status == 1 and self.out == "" and self.err.count("\n") == 1, self
        return self.err.removeprefix("error: ").strip()


class Commands:
    def __init__(self, capsys, kubeconfig, namespace):
        self._capsys = capsys
        self._login = [f"--kubeconfig={kubeconfig}", f"--namespace={namespace}"]

    def __call__(self, command, *arguments):
        self._capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([command, *self._login, *map(str, arguments)])
        return Result(ended.value.code, *self._capsys.readouterr())

    def start(self, command, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen([SCRIPTS / "pipefit", command, *self._login, *map(str, arguments)], **options)

    def on_terminal(self, *arguments, meanwhile=lambda: None, **variables):
        ours, theirs = pty.openpty()
        plain = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        environment = plain | {"TERM": "xterm", "COLUMNS": "120", **variables}
        with self.start(*arguments, stdout=theirs, stderr=theirs, env=environment) as process:
            os.close(theirs)
            meanwhile()
            screen = b""
            with suppress(OSError):  # How a terminal says that the program has gone.
                while chunk := os.read(ours, 65536):
                    screen += chunk
        os.close(ours)
        return Result(process.returncode, screen.decode(), "")
