"""The Python client, which the cluster commands are built on too."""
