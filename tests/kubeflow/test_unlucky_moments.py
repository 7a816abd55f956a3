"""The backend at moments that are hard to bring about with a running operator."""

import asyncio
import time
from contextlib import AsyncExitStack
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from pipefit.api.problems import Refusal
from pipefit.api.status.run import SizedRunStatus
from pipefit.api.timestamps import timestamp
from pipefit.backends.kubeflow.api import V2, KubeflowError
from pipefit.backends.kubeflow.backend import KubeflowBackend
from pipefit.backends.kubeflow.run_ids import new_id
from pipefit.backends.kubeflow.strays import Strays
from pipefit.backends.kubeflow.workflows import Workflows
from pipefit.backends.protocol import Attempt, Submission
from pipefit.kube.login import Login
from pipefit.kube.transport import Kube
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.lifecycle.statuses import apply_observation
from pipefit.runtime.cache import Key
from tests.ir.sized_ir import sized
from tests.ir.test_carrying_on_from_the_cache import pipeline
from tests.recordings.kubeflow import load

EARLIER = timestamp(0)


class Server:
    """Kubeflow's records, by run id."""

    timeout = 30

    def __init__(self, runs, multi_user=False):
        self.runs, self.multi_user, self.post = runs, multi_user, AsyncMock()

    async def get(self, path):
        if path == f"{V2}/healthz":
            return {"multi_user": self.multi_user}
        if (run_id := path.rpartition("/")[2]) not in self.runs:
            raise KubeflowError("absent", 404, f"{run_id} not found")
        return {"run_id": run_id, "created_at": EARLIER} | self.runs[run_id]

    async def delete(self, path):
        del self.runs[(await self.get(path))["run_id"]]

    async def items(self, *_):
        yield {"experiment_id": "1"} | ({"namespace": "home"} if self.multi_user else {})


def backend(server, workflows=()):
    async def get(path):
        named = (one for one in workflows if path.endswith("/" + one["metadata"]["name"]))
        return {"items": list(workflows)} if "?" in path else next(named, None)

    kube = AsyncMock(get=get, may_write=lambda: True)
    return KubeflowBackend(kube, server, Mock(get=lambda _: None), lambda *_: {}, "home", None)


def attempt(run_id="id", metadata=None, **status):
    metadata = {"namespace": "home", "name": "run", "uid": "1", "generation": 1, **(metadata or {})}
    saved = {"runId": run_id, "requestedTime": timestamp(time.time())}
    return Attempt(
        StoredSizedRun({"metadata": metadata}), SizedRunStatus(attempt=1, kubeflow=saved, **status)
    )


def submission(*retry_from):
    spec = SimpleNamespace(retry_from=retry_from, service_account_name=None, kubeflow=None)
    return Submission(spec, sized(pipeline()), None)


@pytest.mark.parametrize("deleted", [2, 3])
@pytest.mark.parametrize("unseen", ["cancelled-before-start", "omitted"])
def test_a_retry_needs_the_runs_whose_steps_status_does_not_show(unseen, deleted):
    history = [
        {
            "attempt": n,
            "cause": cause,
            "startTime": EARLIER,
            "kubeflow": {"runId": str(n), "uncachedSteps": []},
        }
        for n, cause in ((3, "Retry"), (2, "Edit"), (1, "Created"))
    ]
    results = {"steps": [{"name": "report", "phase": "Failed"}], "stepsOmitted": 9}
    if unseen != "omitted":
        history, results = [{"attempt": 4, "cause": "Retry"}, *history], {}
    retry, server = (
        attempt(cause="Retry", history=history, previous_results=results),
        Server({"2": {}, "3": {}}),
    )
    asyncio.run(backend(server).reserve(retry, submission()))
    del server.runs[str(deleted)]
    with pytest.raises(Refusal, match=f"attempt {deleted} has been deleted"):
        asyncio.run(backend(server).reserve(retry, submission()))
    asyncio.run(backend(server).reserve(retry, submission("load", "other")))


def test_a_stray_that_is_seen_late_leaves_the_next_workflow_of_its_name_alone(bare_control_plane):
    kube, old_id = bare_control_plane.kube, new_id("run")
    namespace, workflow = kube.new_namespace(), load("v1").workflow("created")
    workflow["metadata"] = {"name": "same", "annotations": {"pipelines.kubeflow.org/run_name": "run"}}
    old = kube.create(workflow, namespace)["metadata"] | {"labels": {"pipeline/runid": old_id}}
    kube.delete("Workflow", "same", namespace)
    wanted, runs = kube.create(workflow, namespace), AsyncMock()

    async def act():
        transport = Kube(Login(str(bare_control_plane.kubeconfig)), 30)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(transport.close)
            workflows = Workflows(transport, None)
            request = SimpleNamespace(body={"metadata": old}, key=Key(namespace, "same"))
            await Strays(transport, runs, workflows, 30).reconcile(request)
            await workflows.remove(request.body)

    asyncio.run(act())
    assert kube.list("Workflow", namespace) == [wanted]
    runs.delete.assert_not_called()


def unheld(scenario, moment):
    """Being deleted, so that it needs no claim."""
    workflow = load(scenario).workflow(moment)
    workflow["metadata"]["deletionTimestamp"] = EARLIER
    return workflow


@pytest.mark.parametrize("case", ["multi-user", "seen-before", "gone"])
def test_a_workflow_that_is_deleted_at_once_does_not_turn_later_runs_away(case):
    server = Server({} if case == "gone" else {"id": {}}, multi_user=case == "multi-user")
    kubeflow = backend(server, workflows := [unheld("single", "created")])

    async def act():
        if case == "seen-before":
            await kubeflow.find(attempt(start_time=EARLIER))
        workflows.clear()
        await kubeflow.reserve(attempt(), submission())
        assert (await kubeflow.submit(attempt(), submission())).deleted
        server.multi_user = False
        await kubeflow.reserve(attempt(), submission())

    asyncio.run(act())
    assert server.runs == {}


@pytest.mark.parametrize("down", ["v1beta1", "v2beta1"])
@pytest.mark.parametrize(("seconds_ago", "phase"), [(0, "Running"), (20, "Succeeded")])
def test_run_metrics_that_cannot_be_read_are_waited_for_and_then_named(down, seconds_ago, phase):
    async def get(path):
        if down in path:
            raise KubeflowError("it answered 503; trying again", 503)
        return load("v1").runs["last"]

    workflow = unheld("v1", "last")
    workflow["status"]["finishedAt"] = timestamp(time.time() - seconds_ago)
    found = asyncio.run(backend(Mock(get=get), [workflow]).find(attempt(start_time=EARLIER)))
    assert found.outcome.phase == phase
    assert found.outcome.missing_results.endswith("run metrics that Kubeflow keeps: it answered 503")


@pytest.mark.parametrize(("scenario", "phase"), [("terminated", "Cancelled"), ("oom", "Failed")])
def test_the_record_alone_tells_a_terminated_run_from_a_failed_one(scenario, phase):
    working, server = attempt(start_time=EARLIER), Server({"id": load(scenario).runs["last"]})
    found = asyncio.run(backend(server).find(working))
    assert apply_observation(*working, found, time.time()).phase == phase


@pytest.mark.parametrize(
    ("metadata", "left"), [({}, ["v1", "unknown"]), ({"deletionTimestamp": EARLIER}, [])]
)
def test_a_late_v1_run_stays_while_deleting_it_would_take_a_wanted_workflow(metadata, left):
    kept = {"metadata": {"name": "kept"}}
    specs = {"v2": pipeline(), "v1": kept, "v1-alone": {"metadata": {"name": "gone"}}, "unknown": {}}
    server = Server({run_id: {"pipeline_spec": spec} for run_id, spec in specs.items()})
    ended = attempt(metadata=metadata, abandoned_run_ids=["absent", *specs])
    asyncio.run(backend(server, [kept]).delete_late_runs(ended))
    assert list(server.runs) == left


def test_an_id_of_the_first_release_names_those_that_it_abandoned():
    ids = [f"5a0e7c1e-3f0b-4c57-9d0a-1b2c3d4e{number:04x}" for number in range(4)]
    server = Server({run_id: {} for run_id in ids})
    asyncio.run(backend(server).delete(attempt(ids[2], start_time=EARLIER)))
    assert list(server.runs) == ids[3:]
