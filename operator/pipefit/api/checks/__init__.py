"""Turning a spec into its model, with every problem that can be found without the pipeline."""
