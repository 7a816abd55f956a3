"""The operator: Kopf watches feed a keyed queue, and one idempotent reconcile decides from what is there."""
