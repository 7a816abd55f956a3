"""What works on a cluster, and what to do about the rest. It only reads, with the user's own login."""
