"""Argo Workflows, KFP v1's among them: listing their steps, and writing sizes into them."""
