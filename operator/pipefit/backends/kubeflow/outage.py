"""While a server is down, one request at a time finds out whether it is back.

More would tie up the workers that other runs need.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Outage:
    def __init__(self, error: Callable[[str], Exception]) -> None:
        """`error` makes what a request that is not sent raises, from the last failure's message."""
        self._error = error
        self._failure: str | None = None
        self._under_way = 0

    @contextmanager
    def request(self) -> Iterator[None]:
        if self._failure and self._under_way:
            raise self._error(self._failure)
        self._under_way += 1
        try:
            yield
        except Exception as error:
            self._failure = str(error)
            raise
        finally:
            self._under_way -= 1
        self._failure = None
