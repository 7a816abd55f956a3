"""Beyond the attempt in a run's status: carrying it on, and reading those before it."""
