"""What the client raises. Each message is one line that names the cause and the way out."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipefit.results.stored.run import Run
    from pipefit.results.stored.starters import Starter


class ClusterError(Exception):
    """The cluster could not do what was asked. `status` is the HTTP status, if it answered."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UnreachableError(ClusterError):
    """No answer, or one that asks to try again later."""


class ForbiddenError(ClusterError):
    pass


class NotFoundError(ClusterError):
    pass


class ConflictError(ClusterError):
    pass


class ClusterWarning(UserWarning):
    """Something worked, but not quite as asked, or the API server had a remark."""


class WaitTimeout(TimeoutError):
    """The run or the sweep goes on. `run` is how it last stood."""

    def __init__(self, message: str, run: "Run | Starter") -> None:
        super().__init__(message)
        self.run: Any = run


class TooWide(ValueError):
    """A comparison would be nearly all empty cells."""
