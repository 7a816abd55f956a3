"""The rules of sizing, sizes learned from history, and whether a size fits. They read no pipeline format."""
