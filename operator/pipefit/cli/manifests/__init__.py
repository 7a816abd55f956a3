"""Reading and checking the files that a command is given."""
