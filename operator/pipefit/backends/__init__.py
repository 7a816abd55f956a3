"""The systems that run attempts, behind one protocol."""
