"""Real parts for tests: a control plane, the operator's process, and pinned command-line programs."""
