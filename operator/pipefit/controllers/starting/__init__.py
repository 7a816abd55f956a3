"""The controllers of the kinds that start runs."""
