"""The operator and the commands beside large runs: who waits, what is written, and how much is held."""
