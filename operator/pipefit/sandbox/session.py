"""The whole sandbox, from start to the signal that ends it."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from pipefit.api.manifests.admission import policies
from pipefit.api.manifests.crd import definitions
from pipefit.sandbox import install
from pipefit.sandbox.control_plane import ControlPlane
from pipefit.sandbox.operator import OperatorProcess

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Sandbox:
    control_plane: ControlPlane
    operator: OperatorProcess

    def watch(self) -> NoReturn:
        """Raises SandboxError as soon as any part has stopped."""
        while True:
            for process in (self.control_plane.etcd, self.control_plane.api_server, self.operator):
                process.check()
            time.sleep(0.5)


@contextmanager
def open_sandbox() -> Iterator[Sandbox]:
    """Inside the block, SIGTERM and SIGHUP raise KeyboardInterrupt as Ctrl-C does, so all three clean up."""
    with _interrupted_by_signals(), ControlPlane() as plane:
        install.add_default_account(plane.admin, "default")
        install.install_definitions(plane.admin, [*definitions(), *install.argo_definitions()])
        operator = OperatorProcess(plane.kubeconfig, plane.folder / "operator.log")
        try:
            install.install_policies(plane.admin, policies())
            operator.wait_ready()
            yield Sandbox(plane, operator)
        finally:
            operator.kill()


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    before = {number: signal.signal(number, _interrupt) for number in _ENDING_SIGNALS}
    if before[signal.SIGHUP] == signal.SIG_IGN:  # Started with nohup.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    # A second Ctrl-C must not cut the cleaning short.
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
