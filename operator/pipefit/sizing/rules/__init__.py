"""The rules that turn a run's settings into a decision for each step."""
