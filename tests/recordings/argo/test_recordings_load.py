"""The recordings are whole, and renaming one keeps Argo's rules for names."""

import pytest

from tests.recordings.argo import load, names
from tests.recordings.argo.scenarios import SCENARIOS


def test_every_scenario_has_a_recording_and_the_reverse():
    assert names() == sorted(SCENARIOS)


@pytest.mark.parametrize("name", names())
def test_a_recording_runs_from_creation_to_the_end(name):
    recording = load(name)
    assert "phase" not in recording.workflows[0].get("status", {})
    assert recording.last["status"]["phase"] in ("Succeeded", "Failed", "Error")


def test_renaming_gives_the_ids_that_argo_gave_under_that_name():
    # Two Workflows that really ran, each with a task named train.
    def train(recording):
        [node] = [
            each for each in recording.last["status"]["nodes"].values() if each["displayName"] == "train"
        ]
        return node["id"], [name for name in recording.states[-1].pods if "-train-" in name]

    assert train(load("success", name="rec-failure")) == train(load("failure"))
