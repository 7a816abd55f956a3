"""Kubernetes timestamps."""

from datetime import UTC, datetime


def now_text() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(timestamp: str) -> float:
    """Since the epoch, like time.time()."""
    return datetime.fromisoformat(timestamp).timestamp()
