"""The CRDs and the admission policy, generated from the models."""
