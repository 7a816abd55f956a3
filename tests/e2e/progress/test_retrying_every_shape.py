import pytest

from tests.e2e.progress.attempts import results
from tests.e2e.progress.shapes import SHAPES, STEP_LABEL
from tests.e2e.runs import conditions


@pytest.mark.parametrize("name", SHAPES)
def test_no_finished_step_runs_twice_and_the_outputs_are_those_of_an_unbroken_run(
    name, story, runs, kube, namespace
):
    pipeline, failures, repeated, objects = SHAPES[name]
    for manifest in objects:
        kube.create(manifest, namespace)
    story.fail(pipeline, failures[0])
    failed_pods = []
    for broken in (*failures[1:], ""):
        pods = runs.pods().values()
        failed_pods += [pod["metadata"]["labels"][STEP_LABEL] for pod in pods if _has_failed(pod)]
        if name == "compressed":
            assert "compressedNodes" in runs.workflows()[0]["status"]
        story.retry(broken)
        if broken:
            story.wait("Failed")
    runs.submit(pipeline, "unbroken")
    status, unbroken = story.wait(), runs.wait(name="unbroken")

    assert results(status) == results(unbroken)
    names = [pod["metadata"]["labels"][STEP_LABEL] for pod in runs.pods("unbroken").values()]
    assert set(failed_pods) == set(" ".join(failures).split())
    assert story.pod_counts() == {name: 1 + failed_pods.count(name) for name in names} | repeated
    assert (status["attempt"], status["cause"]) == (len(failures) + 1, "Retry")
    assert [one["phase"] for one in status["history"]] == ["Failed"] * len(failures)
    assert conditions(status)["ResourcesAsRequested"] == "True"
    assert len(runs.workflows()) == 1


def _has_failed(pod):
    return any(
        one["state"].get("terminated", {}).get("exitCode") for one in pod["status"]["containerStatuses"]
    )
