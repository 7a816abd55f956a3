"""What goes wrong between pipefit and an API server."""

from pipefit.api.model import Json


class LoginError(Exception):
    """There are no usable credentials. The message says what to set."""


class ApiError(Exception):
    """The API server said no. Status 0 means that no answer came, so the request may have taken effect."""

    def __init__(self, status: int, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.details = details or {}

    @property
    def kind_is_missing(self) -> bool:
        """A missing object is named in the answer; a missing CRD gives a bare 404."""
        return self.status == 404 and "name" not in self.details

    @property
    def object_is_missing(self) -> bool:
        return self.status == 404 and "name" in self.details

    @property
    def too_large(self) -> bool:
        """etcd's own limit comes back as a 500."""
        return self.status == 413 or "too large" in str(self) or "larger than max" in str(self)

    @property
    def is_blocked(self) -> bool:
        """By RBAC or an admission webhook. One that is down comes back as a 500."""
        return self.status == 403 or "webhook" in self.message

    @property
    def is_invalid(self) -> bool:
        """The same object would be refused again."""
        return self.status in (400, 422) or self.too_large

    @property
    def retry_after(self) -> float:
        return float(self.details.get("retryAfterSeconds", 0))
