"""The command-line programs that judge pipefit's output, always at their pinned versions."""

import subprocess
from pathlib import Path

from pipefit.sandbox.binaries import PROGRAMS, Program, install

ROOT = Path(__file__).parents[2]

_PINNED = {
    **PROGRAMS,
    "helm": Program("kubernetes-helm", "4.2.0"),
    "argocd": Program("argocd-cli", "3.4.3"),
}


class Programs:
    def __getitem__(self, name):
        return install(name, _PINNED[name])

    def run(self, name, *arguments, input=None, check=True, **options):
        command = [self[name], *map(str, arguments)]
        result = subprocess.run(command, input=input, capture_output=True, text=True, timeout=120, **options)
        assert not check or result.returncode == 0, f"{name} {arguments}:\n{result.stdout}{result.stderr}"
        return result


PINNED = Programs()
