"""Sets examples/taxi up as its README does, with the tests' image and a volume of the namespace's own."""

import json
import os
from contextlib import contextmanager

import yaml

from tests.e2e.runs import PATIENCE
from tests.harness.pipelines import IMAGES
from tests.harness.programs import ROOT

FOLDER = ROOT / "examples/taxi"
# What every run must be given.
PARAMETERS = {"pvc_name": "taxi-data", "image": IMAGES.python}


@contextmanager
def installed(kube, namespace, scratch):
    volume, claim = yaml.safe_load_all((FOLDER / "volume-hostpath.yaml").read_text())
    name = volume["metadata"]["name"] = claim["spec"]["volumeName"] = f"{namespace}-{scratch.name}".replace(
        "_", "-"
    ).lower()
    volume["spec"]["hostPath"]["path"] += f"/{name}"
    image, _, tag = IMAGES.python.rpartition(":")
    overlay = {
        "resources": [os.path.relpath(FOLDER, scratch)],
        "images": [{"name": "python", "newName": image, "newTag": tag}],
    }
    (scratch / "kustomization.yaml").write_text(json.dumps(overlay))
    kube.create(volume)
    try:
        kube.create(claim, namespace)
        kube.kubectl("apply", f"--namespace={namespace}", "-k", scratch)
        kube.wait_for(
            "Pod", "taxi-data", namespace, lambda pod: pod["status"]["phase"] == "Running", PATIENCE
        )
        yield
    finally:
        kube.delete("PersistentVolume", name)
