"""What Kustomize and Helm make of deploy/, keyed so that the two can be compared."""

import json
import os

import yaml

from tests.harness.programs import PINNED, ROOT

CHART = ROOT / "deploy/helm/pipefit"


def keyed(text):
    documents = [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]
    found = {(d["kind"], d["metadata"].get("namespace"), d["metadata"]["name"]): d for d in documents}
    assert len(found) == len(documents)
    return found


def kustomize(folder):
    return keyed(PINNED.run("kubectl", "kustomize", ROOT / folder).stdout)


def overlay(folder, resources, components=()):
    """A user's own kustomization in `folder`, over parts of the repository."""

    def relative(paths):
        return [os.path.relpath(ROOT / path, folder) for path in paths]

    content = {"resources": relative(resources), "components": relative(components)}
    (folder / "kustomization.yaml").write_text(json.dumps(content))
    return kustomize(folder)


def helm_template(*options, values=None, check=True):
    arguments = ["pipefit", CHART, "--namespace=pipefit-system", "--values=-", *options]
    return PINNED.run("helm", "template", *arguments, input=json.dumps(values or {}), check=check)


def pod_of(manifests):
    return manifests["Deployment", "pipefit-system", "pipefit"]["spec"]["template"]["spec"]
