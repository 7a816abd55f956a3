"""From a Workflow and its nodes to a run's status. Nothing here does I/O."""
