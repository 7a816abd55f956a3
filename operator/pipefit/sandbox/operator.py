"""`pipefit operator` as a child process, which sees one control plane and none of the user's settings."""

import os
import sys
from pathlib import Path

import urllib3

from pipefit.sandbox.control_plane import LOOPBACK, free_port
from pipefit.sandbox.process import Process

_ENTRY = "from pipefit.cli.main import main; main()"


class OperatorProcess(Process):
    def __init__(
        self, kubeconfig: Path, log: Path, *flags: str, settings: dict[str, str] | None = None
    ) -> None:
        port = free_port()
        self.address = f"http://{LOOPBACK}:{port}"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIPEFIT_", "KUBERNETES_"))}
        options = [f"--kubeconfig={kubeconfig}", f"--http-address={LOOPBACK}", f"--http-port={port}", *flags]
        super().__init__(
            "the operator",
            [sys.executable, "-c", _ENTRY, "operator", *options],
            log,
            {**inherited, "KUBECONFIG": str(kubeconfig), **(settings or {})},
        )

    def probe(self, path: str) -> int | None:
        """The HTTP status of /healthz or /readyz, or None if it does not listen."""
        try:
            return urllib3.request("GET", self.address + path, retries=False, timeout=5).status
        except urllib3.exceptions.HTTPError:
            return None

    def wait_ready(self) -> None:
        self.wait_until(lambda: self.probe("/readyz") == 200)
