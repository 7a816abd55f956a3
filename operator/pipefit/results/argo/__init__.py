"""From an Argo Workflow's nodes to steps, a phase and a reason."""
