"""The kinds that start runs: SizedTemplate, SizedRunSchedule and SizedRunSweep."""
