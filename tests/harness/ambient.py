"""Keeps tests away from whatever cluster the person running them is logged in to."""

import json
import os

# With no context at all, kubectl would try localhost:8080. One that does not exist makes every client stop.
MISSING_CONTEXT = "tests-must-name-their-kubeconfig"


def shut_out(folder):
    kubeconfig = folder / "kubeconfig"
    empty = {"clusters": [], "users": [], "contexts": []}
    kubeconfig.write_text(
        json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": MISSING_CONTEXT, **empty})
    )
    for name in list(os.environ):
        if name.startswith(("KUBERNETES_", "HELM_KUBE", "ARGO_", "ARGOCD_", "KF_PIPELINES_")):
            del os.environ[name]
    for name in ("PIPEFIT_KUBECONFIG", "PIPEFIT_CONTEXT", "PIPEFIT_NAMESPACE"):
        os.environ.pop(name, None)
    os.environ.update(KUBECONFIG=str(kubeconfig), KUBECACHEDIR=str(folder / "cache"), KUBERC="off")
