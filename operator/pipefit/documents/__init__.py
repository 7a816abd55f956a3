"""From bytes to documents, within limits: archives, text, YAML and JSON."""
