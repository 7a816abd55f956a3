"""What steps used: the figures of each try, the hours of a run, and the record that outlives it."""
