"""Runs and sizes as people and scripts read them."""
