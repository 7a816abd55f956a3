"""All that a run changes in a Workflow beside sizes."""
