"""`make soak`: schedules, a sweep, auto, retries and evictions together, while the operator is killed.

The scheduler's Events are the witness: each pod that got a node has one, even if the pod is gone. A process
that is killed has no time to leak, so the last third goes without kills, and shows whether memory is flat.
"""

import itertools
import random
import statistics
import time
from collections import Counter

import pytest

from benchmarks.instruments.gauges import resident_megabytes
from pipefit.api.timestamps import seconds_of
from tests.e2e.cluster import setting
from tests.e2e.runs import PATIENCE, steps
from tests.e2e.soak.loads import STORIES, starters
from tests.harness.kube import eventually

SECONDS = 60 * float(setting("SOAK_MINUTES", 0))
_MEAN_LIFE, _LONGEST_OUTAGE, _LOOK_EVERY = 20, 10, 2
_MOST_GROWTH = 0.05

pytestmark = [
    pytest.mark.skipif(not SECONDS, reason="it takes 45 minutes; run `make soak`"),
    pytest.mark.skipif(
        bool(setting("OPERATOR_IMAGE")), reason="the operator is a pod, not a process to signal"
    ),
]


class Witness:
    def __init__(self, kube, namespace, runs):
        self._kube, self._namespace, self._runs = kube, namespace, runs
        self._stories, self._working, self._numbers = {}, {}, itertools.count()
        # By the run's name.
        self.uids, self.ended, self.longest = {}, {}, 0
        self._pods, self._pods_read_at = {}, 0
        self.missed = {"allow": {}, "forbid": {}}

    def look(self, *, goes_on=True):
        """Whether every run has ended."""
        found = {run["metadata"]["name"]: run for run in self._kube.list("SizedRun", self._namespace)}
        for name, run in found.items():
            self._note(name, run)
        for story, (name, script) in list(self._working.items()):
            if next(script, "done") and name in self.ended:
                self._kube.delete("SizedRun", name, self._namespace)
                del self._working[story]
        for story in STORIES.keys() - self._working.keys() if goes_on else ():
            name = f"{story.__name__}-{next(self._numbers)}"
            self._stories[name] = story
            self._working[story] = (name, story(self._kube, self._namespace, self._runs, name))
        for schedule in self._kube.list("SizedRunSchedule", self._namespace):
            missed = schedule["status"].get("missed", ())
            self.missed[schedule["metadata"]["name"]] |= {one["first"]: one["count"] for one in missed}
        if time.monotonic() > self._pods_read_at + 120:
            self._read_pods()
        return not self._working and found.keys() <= self.ended.keys()

    def _note(self, name, run):
        status, metadata = run["status"], run["metadata"]
        assert self.uids.setdefault(name, metadata["uid"]) == metadata["uid"], f"{name} was made twice"
        if name not in self.ended:
            age = time.time() - seconds_of(metadata["creationTimestamp"])
            assert age < 2 * PATIENCE, f"{name} is stuck: {status}"
            if status.get("phase") == "Succeeded":
                self.ended[name], self.longest = status, max(self.longest, age)
            assert name in self._stories or status.get("phase") not in ("Failed", "Rejected"), status

    def _read_pods(self):
        events = self._kube.list("Event", self._namespace, fields="reason=Scheduled,involvedObject.kind=Pod")
        self._pods |= {one["involvedObject"]["uid"]: one["involvedObject"]["name"] for one in events}
        self._pods_read_at = time.monotonic()

    def check_runs(self):
        """The number of pods."""
        self._read_pods()
        assert self.ended.keys() == self.uids.keys()
        pods = Counter(name.rpartition("-")[0] for name in self._pods.values())
        expected = {}
        for name, status in self.ended.items():
            attempts, lasts = STORIES.get(self._stories.get(name), (1, 1))
            first, last = steps(status)["first"], steps(status)["last"]
            assert (status["attempt"], first["outputs"]["out"]) == (attempts, first["podName"]), name
            assert first["usage"]["peakMemory"] and last["phase"] == "Succeeded", name
            # A step under `auto` may be killed like any other, and then says so.
            lasts = lasts if name in self._stories else 1 + len(last.get("oomKills", ()))
            expected |= {f"{status['workflowName']}-first": 1, f"{status['workflowName']}-last": lasts}
        assert pods == expected
        return pods.total()


@pytest.mark.timeout(SECONDS + 1800)
def test_nothing_starts_twice_is_lost_or_stays_stuck_and_memory_is_flat(runs, kube, namespace, operator):
    chance, witness, kills = random.Random(18), Witness(kube, namespace, runs), 0
    made = [kube.create(one, namespace) for one in starters()]
    started = time.monotonic()

    def go_on(seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            witness.look()
            time.sleep(min(left, _LOOK_EVERY))

    while time.monotonic() < started + SECONDS * 2 / 3:
        go_on(chance.expovariate(1 / _MEAN_LIFE))
        operator.kill()
        kills += 1
        go_on(chance.uniform(0, _LONGEST_OUTAGE))
        operator.start()
    memory = []
    while len(memory) < 30:
        go_on(SECONDS / 3 / 30)
        memory.append(resident_megabytes(operator.pid))
    for one in made:
        kube.patch(one["kind"], one["metadata"]["name"], namespace, {"spec": {"suspend": True}})
    for one in made:
        kube.wait_for(
            one["kind"],
            one["metadata"]["name"],
            namespace,
            lambda now: now["status"]["reason"] == "Suspended",
        )
    eventually(lambda: witness.look(goes_on=False), 2 * PATIENCE)

    kinds = Counter(name.partition("-")[0] for name in witness.ended)
    early, late = statistics.median(memory[5:10]), statistics.median(memory[-5:])
    print(
        f"\n{kills} kills; runs: {dict(kinds)}; the longest took {witness.longest:.0f} s; "
        f"missed: {witness.missed}"
    )
    print(f"memory without kills: {early:.1f} MB after a quarter of the time, {late:.1f} MB at its end")
    print(f"{witness.check_runs()} pods, each as expected")
    for one in made[:2]:
        name, status = (
            one["metadata"]["name"],
            kube.get(one["kind"], one["metadata"]["name"], namespace)["status"],
        )
        first = -(-seconds_of(one["metadata"]["creationTimestamp"]) // 60)
        assert (
            kinds[name] + sum(witness.missed[name].values())
            == seconds_of(status["nextScheduleTime"]) / 60 - first
        )
    assert not witness.missed["allow"]
    kube.wait_for(
        "SizedRunSweep", "grid", namespace, lambda sweep: sweep["status"]["succeeded"] == kinds["grid"]
    )
    recorded = kube.get("SizeHistory", "pipeline", namespace)["status"]["attempts"]
    shared = sum(one["attempt"] for name, one in witness.ended.items() if not name.startswith("outgrown"))
    # The only try of a retried run's second attempt exits with an error, and so is no measurement.
    assert recorded == shared - kinds["retried"]
    assert late <= early * (1 + _MOST_GROWTH)
    assert "Traceback" not in operator.output()
