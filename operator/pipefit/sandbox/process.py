"""A child process that logs to a file and never outlives its parent.

The child has a session of its own, so Ctrl-C reaches only the parent, which stops things in order. A parent
that is killed outright cannot do that, so a tiny shell waits on a pipe from it and kills the child when the
pipe closes.
"""

import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

_GUARD = 'read -r _; kill -KILL "$0"'


class SandboxError(Exception):
    """The sandbox cannot go on. The message is for the user and says what to do about it."""


class Process:
    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.log = log
        try:
            with log.open("ab") as output:
                self._child = subprocess.Popen(
                    command,
                    cwd=log.parent,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as error:
            raise SandboxError(f"cannot run {command[0]}: {error.strerror}") from error
        self.pid = self._child.pid
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def exit_code(self) -> int | None:
        """None while it runs."""
        code = self._child.poll()
        if code is not None:
            self._dismiss_guard()
        return code

    def check(self) -> None:
        if (code := self.exit_code()) is not None:
            raise self.failure(f"stopped with exit code {code}")

    def wait_until(self, ready: Callable[[], bool], timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {timeout:g} s")
            time.sleep(0.1)

    def stop(self, grace: float = 10) -> int:
        """SIGTERM, then SIGKILL after `grace` seconds. Returns the exit code."""
        self._child.terminate()
        try:
            self._child.wait(grace)
        except subprocess.TimeoutExpired:
            pass
        finally:
            code = self.kill()
        return code

    def kill(self) -> int:
        self._child.kill()
        self._dismiss_guard()
        return self._child.wait()

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def failure(self, what: str) -> SandboxError:
        last = "\n".join(f"  {line[:300]}" for line in self.output().splitlines()[-10:])
        return SandboxError(f"{self.name} {what}" + (f". Its last output:\n{last}" if last else ""))

    def _dismiss_guard(self) -> None:
        self._guard.kill()
        self._guard.communicate()
