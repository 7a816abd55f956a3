"""What is computed over several runs or steps: usage, comparisons and suggested sizes."""
