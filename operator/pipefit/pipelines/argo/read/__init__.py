"""From a compiled Workflow to its calls and their pods. Nothing here changes it."""
