"""The tests' pipelines as text."""

from functools import cache
from pathlib import Path

from pipefit.client.submitting.compiling import compile_function
from tests.harness.pipelines import IMAGES


@cache
def v2(name):
    """One of pipelines.py."""
    from tests.e2e.kubeflow import pipelines

    return compile_function(getattr(pipelines, name)).decode()


def v1():
    return Path(__file__).with_name("v1-scoring.yaml").read_text().replace("busybox:1.37", IMAGES.shell)
