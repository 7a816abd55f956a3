"""From the bytes of a compiled pipeline to its documents: archives, encodings, YAML and JSON."""
