"""One module for each subcommand that main.py lists. Its function is named `command`."""
