"""A listing holds one short page of parsed runs at a time, and loses nothing by it."""

import gc
import pickle
import tracemalloc

import pytest

from pipefit import Client, Run
from pipefit.api.names import API_VERSION
from pipefit.client.reports.comparison import compare
from pipefit.kube import blocking

STEPS = 500


@pytest.fixture(scope="module")
def client(bare_control_plane):
    """Small runs come first, so that the pages have grown when the large ones arrive."""
    kube = bare_control_plane.kube
    namespace = kube.new_namespace()
    for number in range(50):
        name, spec = f"run-{number:02}", {"pipeline": {"configMapRef": {"name": "absent"}}}
        run = {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": name}, "spec": spec}
        kube.create(run, namespace)
        if number >= 20:
            steps = [
                {"name": f"each({item})", "message": "x" * 400, "metrics": {"loss": number / (item + 1)}}
                for item in range(STEPS)
            ]
            kube.patch("SizedRun", name, namespace, {"status": {"steps": steps}}, "status")
    with Client(namespace, kubeconfig=kube.kubeconfig) as opened:
        yield opened


def test_every_run_comes_once_and_whole(client, bare_control_plane):
    stored = bare_control_plane.kube.list("SizedRun", client.namespace)
    assert [run.manifest for run in client.list()] == stored
    assert [run.status for run in client.list()] == [run.get("status", {}) for run in stored]
    assert pickle.loads(pickle.dumps(client.list()[-1])).as_dict() == Run(stored[-1]).as_dict()
    keys = ["each(7).loss", "loss"]
    assert compare(client.list()[18:22], keys) == compare([*map(Run, stored[18:22])], keys)


def test_parsed_steps_are_not_kept(client):
    tracemalloc.start()
    try:
        runs = client.list()
        columns, _ = compare(runs)
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(columns) > STEPS and held < 4 * 2**20  # As JSON alone, the steps take 7 MB.


def test_no_page_of_many_megabytes_is_parsed(client, monkeypatch):
    sizes, read = [], blocking.read_answer

    def measured(status, content, headers):
        sizes.append(len(content))
        return read(status, content, headers)

    monkeypatch.setattr(blocking, "read_answer", measured)
    assert len(client.list()) == 50
    assert max(sizes) < 2 * 2**20 < sum(sizes) and len(sizes) < 15
