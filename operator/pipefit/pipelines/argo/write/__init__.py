"""From decided sizes back to a Workflow."""
