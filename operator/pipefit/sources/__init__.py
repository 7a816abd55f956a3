"""From what a run refers to, to its sized pipeline and that pipeline's digest."""
