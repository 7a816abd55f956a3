"""One pipeline, and the ways in which it gets packed."""

import io
import tarfile
import zipfile

import pytest
import yaml

from pipefit.api.problems import Refusal
from pipefit.documents.package import read_package

TEXT = """\
# Entraînement
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: train-
spec:
  entrypoint: main
  templates:
    - name: main
      script:
        image: python:3.12
        source: |
          print("größe", 1)

          print("done")
        resources: {requests: {cpu: 2, memory: 1Gi}}
"""
WORKFLOW = yaml.safe_load(TEXT)
CONTENT = TEXT.encode()


def tar(files, mode="w:gz", format=tarfile.PAX_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode, format=format) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def refusal(content):
    with pytest.raises(Refusal) as caught:
        read_package(content)
    assert caught.value.reason == "InvalidPipeline"
    return str(caught.value)
