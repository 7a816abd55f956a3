"""A stored run as people read it: steps by any of their names, and values by key."""
