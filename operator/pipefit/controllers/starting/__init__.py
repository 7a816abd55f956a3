"""The controllers of templates, schedules and sweeps."""
