"""One controller for each kind. None imports another, and main.py wires them."""
