"""What templates, schedules and sweeps do next."""
