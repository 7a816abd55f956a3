"""The workloads that a step creates from a manifest: their roles, and writing sizes into them.

It knows nothing of Argo. A kind takes part by listing its roles, in a module beside `kinds.py`.
"""
