"""What the benchmarks share. All of it sees the operator from outside, as a user of the cluster does."""
