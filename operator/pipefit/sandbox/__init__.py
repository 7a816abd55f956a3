"""A throwaway Kubernetes control plane on this machine, for trying pipefit and for its tests."""
