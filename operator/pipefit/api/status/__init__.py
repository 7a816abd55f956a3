"""The models of a run's status."""
