"""What any controller needs: caches, a fair queue, status writes, Events, a Lease and probes.

It knows none of pipefit's kinds. A kind is a reconcile function that `Manager.control` is given.
"""
