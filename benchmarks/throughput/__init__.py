"""The operator's speed and memory, beside the API server's own speed and a textbook Kopf operator."""
