"""`--wait` and `--timeout`, for the commands that start something."""

from dataclasses import dataclass
from typing import Annotated

from pipefit.cli.options.cluster import Timeout
from pipefit.cli.options.flags import flag
from pipefit.cli.terminal import Failure


@dataclass(frozen=True)
class Waiting:
    wait: Annotated[
        bool, flag("-w --wait", None, "Show progress until the end, and exit with the result.")
    ] = False
    timeout: Timeout = None

    @property
    def asked(self) -> bool:
        return self.wait or self.timeout is not None

    def refuse_with(self, *, dry_run: bool) -> None:
        if dry_run and self.asked:
            raise Failure("--dry-run starts nothing to wait for; drop it, or --wait and --timeout")
