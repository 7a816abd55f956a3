"""The cluster that PIPEFIT_E2E_KUBECONFIG names, and namespaces on it in which Argo's pods can run."""

import json
import os
from pathlib import Path

from pipefit.api.names import STARTER_KINDS
from pipefit.kube.login import Login
from pipefit.sandbox.install import answers
from tests.harness.admin import Admin
from tests.harness.kube import Kube, eventually
from tests.harness.programs import ROOT

STEP_RBAC = ROOT / "examples/taxi/step-rbac.yaml"
GPU = "nvidia.com/gpu"
INSTANCE_LABEL = "workflows.argoproj.io/controller-instanceid"


class NoCluster(Exception):
    pass


def setting(name, default=None):
    return os.environ.get(f"PIPEFIT_E2E_{name}") or default


def is_argo_3():
    return (setting("ARGO_VERSION") or "").startswith("v3.")


def connect():
    named = setting("KUBECONFIG")
    if not named:
        raise NoCluster(
            "PIPEFIT_E2E_KUBECONFIG is not set. These tests install pipefit and run pods, so they never "
            "use your current context: set it to the kubeconfig of a throwaway cluster with Argo "
            "(see docs/explanation/testing.md)"
        )
    if not Path(named).is_file():
        raise NoCluster(f"PIPEFIT_E2E_KUBECONFIG: there is no file {named}")
    login = Admin(Login(named))
    if not answers(login, "/version"):
        raise NoCluster(f"PIPEFIT_E2E_KUBECONFIG: the cluster in {named} does not answer")
    if not answers(login, "/apis/argoproj.io/v1alpha1/workflows?limit=1"):
        raise NoCluster("PIPEFIT_E2E_KUBECONFIG: cannot list Workflows; install Argo, and log in as an admin")
    return Kube(login, Path(named).resolve())


def account_kubeconfig(kube, account, namespace, path):
    document = json.loads(kube.kubectl("config", "view", "--minify", "--flatten", "--output=json").stdout)
    document["users"][0]["user"] = {"token": kube.token(account, namespace)}
    path.touch(mode=0o600)
    path.write_text(json.dumps(document))
    return path


def open_namespace(kube, name):
    """Both `default` and KFP's `pipeline-runner` may run steps in it."""
    kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    files = [STEP_RBAC, *filter(None, [setting("NAMESPACE_MANIFESTS")])]
    kube.kubectl("apply", f"--namespace={name}", *(f"--filename={file}" for file in files))
    binding = ("rolebinding", "default-executor", "--role=argo-executor", f"--serviceaccount={name}:default")
    kube.kubectl("create", f"--namespace={name}", *binding)
    kube.wait_for("ServiceAccount", "default", name, timeout=120)
    return name


def empty_namespace(kube, name):
    """Removes what a test may have made. The operator must be running, to release its finalizers."""
    kinds = (
        *STARTER_KINDS,
        "CronWorkflow",
        "SizedRun",
        "Workflow",
        "Pod",
        "WorkflowTemplate",
        "ResourceQuota",
        "LimitRange",
    )
    kinds += ("PersistentVolumeClaim", "ConfigMap", "SizeHistory")
    own = "metadata.name!=kube-root-ca.crt,metadata.name!=artifact-repositories"

    def is_empty():
        left = [kind for kind in kinds if kube.list(kind, name, fields=own)]
        for kind in left:
            kube.request("DELETE", f"{kube.path(kind, None, name)}?gracePeriodSeconds=1&fieldSelector={own}")
        return not left

    eventually(is_empty, 120, lambda: f"namespace {name} is not empty")


def close_namespace(kube, name):
    """With the operator gone, nobody else would let go of what it held."""
    for kind in ("SizedRun", "Workflow"):
        for left in kube.list(kind, name):
            kube.patch(kind, left["metadata"]["name"], name, {"metadata": {"finalizers": None}})
    kube.delete("Namespace", name)
