from contextlib import ExitStack

import pytest


@pytest.fixture
def for_this_test(kube):
    """Creates a node or a profile, which every namespace sees, and removes it after the test."""
    with ExitStack() as stack:

        def create(manifest):
            kube.create(manifest)
            stack.callback(kube.delete, manifest["kind"], manifest["metadata"]["name"])

        yield create
