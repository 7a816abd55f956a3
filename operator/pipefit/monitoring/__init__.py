"""The optional sources of figures about running pods. None of them can hold up or fail a run."""
