"""Reading compiled pipelines and writing sizes into them. Nothing here does I/O."""
