"""The operator that Kopf's tutorial leads to. Its arguments are a kubeconfig and a namespace.

Synchronous handlers, the official client, a finalizer, and a status patch for each event of a Workflow.
It checks and sizes nothing.
"""

import sys
from typing import Any

import kopf
import yaml
from kubernetes import client, config

_RUNS = ("pipefit.dev", "v1alpha1")
_WORKFLOWS = ("argoproj.io", "v1alpha1")


@kopf.on.login()
def log_in(**_: Any) -> kopf.ConnectionInfo:
    settings = client.Configuration.get_default_copy()
    scheme, _space, token = next(iter(settings.api_key.values())).partition(" ")
    return kopf.ConnectionInfo(server=settings.host, ca_path=settings.ssl_ca_cert, scheme=scheme, token=token)


@kopf.on.create(*_RUNS, "sizedruns")
def submit(spec: kopf.Spec, name: str, namespace: str, patch: kopf.Patch, **_: Any) -> None:
    workflow = yaml.load(spec["pipeline"]["inline"], Loader=yaml.CSafeLoader) | {"metadata": {"name": name}}
    kopf.adopt(workflow)
    api.create_namespaced_custom_object(*_WORKFLOWS, namespace, "workflows", workflow)
    patch.status["workflowName"] = name


@kopf.on.delete(*_RUNS, "sizedruns")
def clean_up(name: str, namespace: str, **_: Any) -> None:
    api.delete_namespaced_custom_object(*_WORKFLOWS, namespace, "workflows", name)


@kopf.on.event(*_WORKFLOWS, "workflows")
def mirror(name: str, namespace: str, status: kopf.Status, **_: Any) -> None:
    patch = {"status": {"phase": status.get("phase", "Submitted")}}
    api.patch_namespaced_custom_object_status(*_RUNS, namespace, "sizedruns", name, patch)


if __name__ == "__main__":
    config.load_kube_config(sys.argv[1])
    api = client.CustomObjectsApi()
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    kopf.run(standalone=True, namespaces=[sys.argv[2]], settings=settings)
