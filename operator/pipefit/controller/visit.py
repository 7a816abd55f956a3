"""One reconcile of one run: the run as it is stored, and when to come back."""

from dataclasses import dataclass

from pipefit.controller.run import Run


@dataclass
class Visit:
    # Replaced after each write, so that the next one names the right version.
    run: Run
    # The monotonic time of the latest change that asked for this visit.
    since: float
    back_in: float | None = None
    # It waits for something that cannot be watched: come back with backoff.
    waiting: bool = False

    def come_back_in(self, seconds: float | None) -> None:
        if seconds is not None:
            self.back_in = seconds if self.back_in is None else min(self.back_in, seconds)
