"""What the measurements of earlier runs suggest."""
