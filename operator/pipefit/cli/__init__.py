"""The `pipefit` command."""
