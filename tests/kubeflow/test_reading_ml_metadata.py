import asyncio
import math
import threading

import pytest

from pipefit.backends.kubeflow.metadata_messages import MESSAGES
from pipefit.backends.kubeflow.metadata_store import MetadataStore
from pipefit.results.kubeflow.executions import Artifact, Context, Execution, MetadataUnavailable, read_values
from tests.kubeflow.metadata_server import metadata_server, read_executions
from tests.recordings.kubeflow import METADATA_PAGE_SIZE, load


def test_pages_give_the_same_as_one_answer():
    recording, asked = load("tour"), []

    def answer(method, request):
        asked.append(method)
        return recording.metadata[method, request]

    with metadata_server(answer) as address:
        whole = read_executions(address, recording.workflow("last"))
        assert asked.count("GetExecutionsByContext") == 1
        assert read_executions(address, recording.workflow("last"), METADATA_PAGE_SIZE) == whole
    assert asked.count("GetExecutionsByContext") > 3


def test_a_run_that_has_no_context_yet_has_no_executions():
    with metadata_server(lambda method, request: b"") as address:
        assert read_executions(address, load("single").workflow("last")) == []


def test_an_answer_that_is_not_protobuf_is_an_outage():
    with (
        metadata_server(lambda method, request: b"\xff") as address,
        pytest.raises(MetadataUnavailable, match="an unreadable answer"),
    ):
        read_executions(address, load("single").workflow("last"))


def test_a_silent_store_holds_up_one_reader_at_a_time():
    released, asked = threading.Event(), []

    def silent(method, request):
        asked.append(MESSAGES[f"{method}Request"].FromString(request).context_name)
        released.wait()

    async def read(address):
        store = MetadataStore(address, 0.5)
        with pytest.raises(MetadataUnavailable, match="DEADLINE_EXCEEDED"):
            await store.executions(Context("run", "first"))
        readers = (store.executions(Context("run", name)) for name in ("probe", "spared"))
        failures = await asyncio.gather(*readers, return_exceptions=True)
        await store.close()
        released.set()
        return failures

    with metadata_server(silent) as address:
        assert all(isinstance(failure, MetadataUnavailable) for failure in asyncio.run(read(address)))
    assert "spared" not in asked


def test_a_diverged_loss_is_kept_apart_from_the_numbers():
    scores = Artifact("s3://scores", "system.Metrics", {"loss": math.nan, "steps": 3.0})
    values = read_values(Execution({}, {}, {"scores": [scores]}))
    assert (values["metrics"], values["nonFiniteMetrics"]) == ({"steps": 3}, {"loss": "nan"})


def test_a_list_of_artifacts_is_numbered():
    parts = [Artifact(f"s3://part-{n}", "system.Dataset", {}) for n in (0, 1)]
    inputs = read_values(Execution({}, {"parts": parts}, {}))["inputs"]
    assert inputs == {"parts[0]": "s3://part-0", "parts[1]": "s3://part-1"}
