"""Running an attempt straight on Argo."""
