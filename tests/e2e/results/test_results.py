"""Values, logs and progress through the commands, from real pods."""

import json
import textwrap

import pytest
import yaml

from tests.client.commands import Commands
from tests.e2e.runs import PATIENCE, resources
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, dag, step, task, workflow
from tests.results.pipelines import hungry, kfp1_outputs, reporting


@pytest.fixture
def pipefit(capsys, kube, namespace):
    return Commands(capsys, kube.kubeconfig, namespace)


@pytest.fixture
def submit(pipefit, tmp_path):
    def submit(pipeline, *flags):
        (tmp_path / "pipeline.json").write_text(json.dumps(pipeline))
        return pipefit("submit", tmp_path / "pipeline.json", "--name", "run", *flags)

    return submit


def test_kfp_v1_files_become_values_and_a_missing_one_fails_no_step(submit, client):
    result = submit(kfp1_outputs(), "-p", "source=cabs", "--capture", "note", "--timeout", PATIENCE)

    assert result.status == 0 and "step train-2: Succeeded" in result.err
    run = client.get("run")
    assert run.step("data-load-features").outputs == {
        "DATA_SET_PATH": "/data/cabs.csv",
        "rows": "42",
        "complete": "True",
        "note": "looks fine",
        "exitCode": "0",
    }
    assert run.step("Train the model").metrics["accuracy"] == 0.75 and run.step("train-2").metrics == {}


def test_a_large_captured_file_is_cut_and_fails_nothing(submit, client):
    assert submit(reporting(500_000), "--capture", "report", "--timeout", PATIENCE).status == 0

    train = client.get("run").step("train")
    assert train.outputs["report"].startswith("words\n") and train.truncated == ["outputs.report"]


def test_logs_are_followed_into_steps_that_start_later(submit, pipefit, runs):
    first = step("first", rf"printf '\033[31mbefore\033[0m\n'; {HOLD}; echo after")
    submit(
        workflow(
            dag("main", task("first"), task("second", after=["first"])),
            first,
            step("second", "echo last; exit 3"),
        )
    )

    with pipefit.start("logs", "run", "-f") as following:
        next(line for line in following.stdout if line == "first: before\n")
        assert "second" not in runs.pods()
        runs.release("first")
        later = following.stdout.read().splitlines()

    # The last is the executor's, which nothing tells from a step's own. It is on the other stream.
    assert following.returncode == 0 and later[0] == "first: after"
    assert set(later[1:]) == {"second: last", "second: Error: exit status 3"} and len(later) == 3
    assert pipefit("logs", "run", "first").out == "before\nafter\n"
    assert pipefit("logs", "run", "first", "--tail", "1").out == "after\n"
    assert "\x1b[31mbefore" in pipefit("logs", "run", "first", "--raw").out
    assert pipefit("outputs", "run", "-k", "second.exitCode").out == "3\n"


def test_the_lines_printed_after_an_oom_retry_start_the_step_large_enough(submit, pipefit, runs, client):
    assert (
        submit(hungry(), "--step", "train:memory=64Mi,oomRetry.maxMemory=512Mi", "--timeout", PATIENCE).status
        == 0
    )
    assert client.get("run").step("train").oom_kills == ["64Mi"]

    lines = pipefit("get", "run").out.partition("commit:\n")[2]
    runs.edit(**yaml.safe_load(textwrap.dedent(lines))["spec"])

    again = client.wait("run", PATIENCE)
    assert (again.succeeded, again.attempt, again.step("train").tries) == (True, 2, 1)
    assert resources(runs.pods()["train(0)"])["limits"] == {"memory": "128Mi"}


def test_the_log_of_a_pod_that_was_collected_is_found_in_the_archive(submit, pipefit, runs):
    pipeline = workflow(step("main", "echo hello"), archiveLogs=True, podGC={"strategy": "OnPodCompletion"})
    assert submit(pipeline, "--timeout", PATIENCE).status == 0
    eventually(lambda: not runs.pods(), PATIENCE)
    assert "is gone; Argo archived its log at s3://" in pipefit("logs", "run").err
