"""Kubernetes timestamps."""

from datetime import UTC, datetime


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text: str) -> float:
    """Since the epoch, like time.time()."""
    return datetime.fromisoformat(text).timestamp()
