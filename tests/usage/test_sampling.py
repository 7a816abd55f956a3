"""The sampler, on stand-ins that replay what the real metrics-server and Prometheus answered."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from pipefit.kube.errors import ApiError
from pipefit.monitoring import sampler as module
from pipefit.monitoring.prometheus import samples_in
from pipefit.monitoring.sampler import Sampler
from pipefit.results.usage.tries import Samples, Try, used_by
from pipefit.runtime.cache import Key
from tests.recordings.argo import load

ANSWERS = [state.answers for state in load("sampled").states if state.answers]
POD = ANSWERS[-1]["metrics"]["items"][0]["metadata"]["name"]
RUNNING, ENDED = Try("train", POD, "Running", {}), Try("train", POD, "Succeeded", {}, 57)
KEY, PEAK, STARTED = Key("team", "run"), 226388 * 1024, time.time()


class Scene:
    def __init__(self, fault=None, prometheus=None):
        self.asked, self.woken, self._fault = [], [], fault
        kube = SimpleNamespace(get=self._get, may_write=lambda: True)
        self.sampler = Sampler(
            kube, prometheus and SimpleNamespace(read=prometheus), 0.001, self.woken.append
        )

    async def _get(self, path):
        self.asked.append(path)
        if self._fault:
            raise self._fault
        return ANSWERS[min(len(self.asked), len(ANSWERS)) - 1]["metrics"]

    async def look(self, *tries, key=KEY, saved=(), final=False, started=STARTED):
        self.sampler.follow(key, "rec-sampled", started, lambda: dict(saved))
        return await self.sampler.samples(key, tries, are_final=final)

    async def poll(self, times=20):
        task, goal = asyncio.create_task(self.sampler.run()), len(self.asked) + times
        while len(self.asked) < goal:
            assert not task.done()
            await asyncio.sleep(0.001)
        task.cancel()


def test_a_running_step_shows_new_samples_once_a_minute_and_an_ended_one_at_once():
    async def scenario(scene):
        assert await scene.look(RUNNING) == {}
        await scene.poll()
        first = (await scene.look(RUNNING))[POD]
        assert (scene.woken, first.peak, first.cpu) == ([KEY], PEAK, 0.029)
        last = (await scene.look(ENDED))[POD]
        assert (last.peak, last.seconds, round(last.cpu, 3)) == (PEAK, 34, 0.001)

    asyncio.run(scenario(Scene()))


def test_requests_follow_the_namespaces_that_have_a_running_step():
    async def scenario(scene):
        for number in range(50):
            await scene.look(RUNNING, key=Key(f"team-{number % 2}", f"run-{number}"))
        await scene.look(ENDED, key=Key("idle", "run"))
        await scene.poll(4)
        assert [path.split("/")[5] for path in scene.asked[:4]] == ["team-0", "team-1"] * 2

    asyncio.run(scenario(Scene()))


def test_a_restarted_operator_keeps_what_status_showed():
    async def scenario(scene):
        usage = used_by([RUNNING], {POD: Samples(600, 2**30, 2.0, None, 2**31, 80)})[0].usage()
        saved = {POD: Samples.shown_in(usage)}
        assert used_by([RUNNING], await scene.look(RUNNING, saved=saved))[0].usage() == usage
        await scene.poll()
        assert (await scene.look(ENDED))[POD].peak == 2**30

    asyncio.run(scenario(Scene()))


def test_a_retry_in_the_same_workflow_inherits_no_samples_though_its_pod_has_the_same_name():
    async def scenario(scene):
        await scene.look(RUNNING)
        await scene.poll()
        assert POD in await scene.look(ENDED, final=True)
        assert await scene.look(ENDED, final=True, started=STARTED + 1) == {}

    asyncio.run(scenario(Scene()))


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (ApiError(404, "not found"), "install metrics-server"),
        (ApiError(403, "forbidden"), "let the operator list pods in metrics.k8s.io"),
        (KeyError("usage"), "usage"),
    ],
)
def test_a_source_that_fails_is_named_once(fault, advice, caplog):
    async def scenario(scene):
        await scene.look(RUNNING)
        await scene.poll(3)
        assert (await scene.look(ENDED, final=True), scene.woken) == ({}, [])

    asyncio.run(scenario(Scene(fault)))
    (message,) = caplog.messages
    assert advice in message


def test_prometheus_adds_gpus_and_a_step_that_was_never_seen_running():
    async def read(*_):
        return samples_in(ANSWERS[-1]["prometheus"])

    samples = asyncio.run(Scene(prometheus=read).look(ENDED, final=True))
    assert used_by([ENDED], samples)[0].usage().manifest() == {
        "seconds": 57,
        "peakMemory": "222Mi",
        "memoryBasis": "Sampled",
        "cpu": "6m",
        "cpuBasis": "Sampled",
        "gpuMemory": "1234Mi",
        "gpuUtilization": 3,
        "gpuBasis": "Sampled",
    }


def test_a_prometheus_that_hangs_is_given_up_and_then_left_alone(monkeypatch):
    asked = []

    async def hang(*_):
        asked.append(True)
        await asyncio.Future()

    async def scenario(scene):
        assert await scene.look(ENDED, final=True) == await scene.look(ENDED, final=True) == {}

    monkeypatch.setattr(module, "_LAST_QUERY_SECONDS", 0.01)
    monkeypatch.setattr(module, "_PAUSE_INTERVALS", 1e5)
    asyncio.run(scenario(Scene(prometheus=hang)))
    assert len(asked) == 1
