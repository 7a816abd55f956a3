"""Revising a Workflow in place: the one mechanism behind retries, resizes, growth and fallback."""
