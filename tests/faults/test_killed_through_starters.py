"""A run's name would hide a second one while the first exists, so a sweep's are deleted as they end."""

import random
from collections import Counter

import pytest

from tests.controller.argo_stand_in import ArgoStandIn, recorded_pipeline
from tests.faults.trial import CREATE, ELECTED, LONG
from tests.harness.kube import eventually
from tests.starting.objects import schedule, sweep

KILLS = 40 if LONG else 4
RUNS, DAYS = 200, 31
CREATE_RUN = ("POST", "/sizedruns$")
WRITE = ("POST|PATCH|DELETE", "/workflows|/sizedrun")


class Starters:
    """A sweep and a backfill, and the stand-in for Argo on their runs."""

    def __init__(self, trial, runs, days):
        self._kube, self._namespace, self.expected = trial.kube, trial.namespace, runs + days
        self.uids, self.most_at_once = {}, Counter()
        pipeline = recorded_pipeline("single")["inline"].replace(
            '"entrypoint"', '"arguments": {"parameters": [{"name": "day"}]}, "entrypoint"'
        )
        trial.add_pipeline("single", data={"workflow.json": pipeline})
        run = {"pipeline": {"configMapRef": {"name": "single"}}}
        backfill = {"from": "2026-01-01", "to": f"2026-01-{days:02}", "parallelism": 5}
        for made in (
            sweep(run=run, matrix={"parameters": {"day": list(range(runs))}}, parallelism=25),
            schedule(
                run=run,
                schedule="0 0 * 1 *",
                startingDeadlineSeconds=1,
                scheduledTimeParameter="day",
                backfill=backfill,
            ),
        ):
            self._kube.create(made, self._namespace)

    def advance(self):
        """Whether both have ended."""
        kube, namespace = self._kube, self._namespace
        swept = kube.get("SizedRunSweep", "grid", namespace)["status"]
        filled = kube.get("SizedRunSchedule", "nightly", namespace)["status"].get("backfill", {})
        working = Counter()
        for run in kube.list("SizedRun", namespace):
            name, uid = run["metadata"]["name"], run["metadata"]["uid"]
            assert self.uids.setdefault(name, uid) == uid, f"{name} was made twice"
            working[name.partition("-")[0]] += run["status"].get("phase") != "Succeeded"
            if f"{name.removeprefix('grid-')}:S" in swept.get("started", ""):
                kube.delete("SizedRun", name, namespace)
        self.most_at_once |= working
        for workflow in kube.list("Workflow", namespace, "pipefit.dev/unsaved"):
            if "status" not in workflow:
                ArgoStandIn(kube, namespace, workflow["metadata"]["name"], "single").finish()
        return swept.get("phase") == "Succeeded" and filled.get("succeeded") == filled.get("total", -1)

    def check(self, *proxies):
        eventually(self.advance, 120)
        assert len(self.uids) == self.expected == len(self._kube.list("Workflow", self._namespace))
        assert sum(len(proxy.seen(*CREATE, 201)) for proxy in proxies) <= self.expected
        assert self.most_at_once["grid"] <= 25 and self.most_at_once["nightly"] <= 5


@pytest.mark.timeout(180 + 20 * KILLS)
def test_sigkills_through_a_sweep_and_a_backfill_give_each_run_once(trial):
    starters, chance = Starters(trial, RUNS, DAYS), random.Random(16)
    for _ in range(KILLS):
        # A run takes at least five writes, so every kill falls into the work.
        fatal = len(trial.proxy.seen(*WRITE)) + chance.randint(1, 4 * starters.expected // KILLS)
        operator = trial.start_operator(wait=False)
        reached = trial.proxy.when(lambda fatal=fatal: len(trial.proxy.seen(*WRITE)) >= fatal)
        while not reached.wait(0.3):
            assert not starters.advance()
        operator.kill()
        starters.advance()
    trial.start_operator()
    starters.check(trial.proxy)


def test_a_create_whose_reply_is_lost_and_a_change_of_leader_give_each_run_once(trial):
    trial.cluster.clear_lease()
    leader = trial.start_operator(ELECTED)
    eventually(lambda: leader.metric("pipefit_leader"))
    trial.start_operator(ELECTED)
    trial.proxy.inject(*CREATE_RUN, "reset", times=3, delivered=True)
    starters = Starters(trial, 30, 10)
    eventually(lambda: len(trial.proxy.seen(*CREATE_RUN)) > 10)
    leader.stop()
    starters.check(trial.proxy)
