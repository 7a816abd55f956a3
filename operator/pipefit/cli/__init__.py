"""The `pipefit` command. Each module that main.py lists is one subcommand, named `command` in it."""
