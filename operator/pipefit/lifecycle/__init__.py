"""The life of a SizedRun, as pure functions. Every transition is in `decide`."""
