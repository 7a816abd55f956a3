"""Short ways to write a run and to read what the operator made of it."""

import json
from contextlib import closing

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.names import API_VERSION
from pipefit.api.references import References
from pipefit.client.cluster import Cluster
from pipefit.client.rendering import preview
from tests.harness.kube import eventually


def sized_run(name="run", train=None, template=None, **spec):
    """Two steps, `prepare` and then `train`. `train` is that step's size, `template` more of its template."""
    container = {"image": "none", "command": ["true"]}
    workflow = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Workflow",
        "spec": {
            "entrypoint": "main",
            "templates": [
                {"name": "main", "steps": [[{"name": n, "template": n}] for n in ("prepare", "train")]},
                {"name": "prepare", "container": container},
                {"name": "train", "container": container, **(template or {})},
            ],
        },
    }
    spec |= {"pipeline": {"inline": json.dumps(workflow)}} | ({"steps": {"train": train}} if train else {})
    return {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": name}, "spec": spec}


def profile(name, **size):
    return {"apiVersion": API_VERSION, "kind": "SizeProfile", "metadata": {"name": name}, "spec": size}


def mounting(claim):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]}


def dry_run(kubeconfig, namespace, run, executor=None):
    with closing(Cluster(namespace, str(kubeconfig), None, 60)) as cluster:
        return preview(cluster, parse_spec(run["spec"]), References(complete=False), executor)


def status_once(kube, namespace, until, name="run"):
    return kube.wait_for("SizedRun", name, namespace, lambda run: until(run["status"]))["status"]


def condition(status, kind):
    return next((entry for entry in status.get("conditions", ()) if entry["type"] == kind), {})


def event(kube, namespace, reason, name="run"):
    fields = f"involvedObject.kind=SizedRun,involvedObject.name={name},reason={reason}"
    return eventually(lambda: kube.list("Event", namespace, fields=fields))[0]
