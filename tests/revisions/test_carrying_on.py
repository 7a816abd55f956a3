"""Which steps a retry keeps, on Workflows as the real Argo left them. tests/e2e/progress runs the results."""

import copy
import time

import pytest

from pipefit.api.problems import Refusal
from pipefit.api.timestamps import seconds_of
from pipefit.revisions.pod_cleanup import cleanup_ends
from pipefit.revisions.retry import carry_on
from tests.recordings.argo import load
from tests.results.readings import node_called, wide_loop
from tests.revisions.recorded import phases, rendered, steps


def retry(scenario, mend=None, retry_from=(), workflow=None, attempt=1, **run):
    pipeline = rendered(scenario, mend, **run)
    return carry_on(workflow or load(scenario).last, attempt, pipeline, retry_from, same_pipeline=False)


def refusal(*arguments, **options):
    with pytest.raises(Refusal) as caught:
        retry(*arguments, **options)
    return caught.value.reason, str(caught.value)


@pytest.mark.parametrize(
    ("scenario", "kept", "dropped"),
    [
        ("failure", ["load"], {"train": "it failed", "report": 'it follows "train"'}),
        (
            "default-retries",
            ["first", "each(0:a)/work", "each(1:b)/work"],
            {"fails": "it failed", "omitted": 'it follows "fails"'},
        ),
        ("stop", [], {"first": "it failed", "onExit": "it is a handler of the run's end"}),
        ("retries-exhausted", [], {"train": "it failed"}),
        ("oom-ceiling", ["load"], {"train": "it failed"}),
        ("continue-on-failure", ["flaky", "train"], {}),
        ("inline-and-hooks", ["load", "train", "train.onExit", "onExit"], {}),
    ],
)
def test_what_has_succeeded_is_kept(scenario, kept, dropped):
    before = copy.deepcopy(workflow := load(scenario).last)
    result = retry(scenario, workflow=workflow)
    assert (list(result.kept), result.dropped) == (kept, dropped)
    assert steps(result.workflow) == {name: steps(before)[name] | {"keptFrom": 1} for name in kept}
    assert workflow == before


def test_argo_finds_a_new_workflow_with_its_kept_nodes_and_none_of_the_pods_that_run_again():
    result = retry("failure")
    assert phases(result.workflow) == {"": "Running", ".load": "Succeeded"}
    assert not {"phase", "finishedAt", "startedAt"} & result.workflow["status"].keys()
    assert "workflows.argoproj.io/completed" not in result.workflow["metadata"]["labels"]
    assert list(result.pods) == [steps(load("failure").last)["train"]["podName"]]


@pytest.mark.parametrize(
    "size",
    [
        {"cpu": 2, "memory": "1Gi", "gpu": 1},
        {
            "gpu": 0,
            "sharedMemory": "1Gi",
            "nodeSelector": {"pool": "a"},
            "tolerations": [{"operator": "Exists"}],
        },
        {
            "memory": "64Mi",
            "oomRetry": {"maxMemory": "1Gi"},
            "preemptionRetries": 2,
            "fallback": [{"cpu": 1}],
        },
    ],
)
@pytest.mark.parametrize(
    "scenario", ["success", "nested-steps", "loop", "inline-and-hooks", "script-outputs"]
)
def test_no_size_makes_a_step_another_or_changes_what_it_had(scenario, size):
    before, result = steps(load(scenario).last), retry(scenario, resources=size)
    assert result.dropped == {}
    assert steps(result.workflow) == {name: step | {"keptFrom": 1} for name, step in before.items()}


@pytest.mark.parametrize(
    ("mend", "dropped"),
    [
        (lambda _, t: t["load"]["container"].update(image="other"), {"load", "train"}),
        (lambda _, t: t["train"]["container"].update(env=[{"name": "A", "value": "1"}]), {"train"}),
        (lambda _, t: t["train"].pop("outputs"), {"train"}),
        (
            lambda _, t: t["train"].update(podSpecPatch='{"containers": [{"name": "main", "image": "b"}]}'),
            {"train"},
        ),
        (lambda _, t: t["main"]["dag"]["tasks"][1].update(when="1 == 1"), {"train"}),
        (lambda _, t: t["main"]["dag"]["tasks"].pop(), {"train"}),
        (lambda _, t: t["train"].update(activeDeadlineSeconds=5, retryStrategy={"limit": 1}), set()),
        (lambda _, t: t["main"]["dag"]["tasks"].append({"name": "more", "template": "load"}), set()),
        (lambda _, t: (t["load"].update(name="x"), t["main"]["dag"]["tasks"][0].update(template="x")), set()),
    ],
)
def test_a_mended_step_and_those_after_it_run_again(mend, dropped):
    assert retry("success", mend).dropped.keys() == dropped


def test_a_loop_whose_items_have_changed_runs_again():
    result = retry("loop", lambda _, t: t["main"]["dag"]["tasks"][0].update(withItems=["small", "huge"]))
    assert (result.kept, phases(result.workflow)) == ({}, {"": "Running"})


@pytest.mark.parametrize(
    ("scenario", "key", "kept"),
    [
        ("nested-steps", "inner/train", ["load", "check"]),
        ("nested-steps", "inner", ["load", "check"]),
        ("loop", "each(1:large)", ["each(0:small)"]),
        ("loop", "echo", []),
        ("failure", "report", ["load"]),
    ],
)
def test_retry_from_takes_a_name_or_a_key(scenario, key, kept):
    assert list(retry(scenario, retry_from=[key]).kept) == kept


def test_a_misspelt_retry_from_is_refused():
    reason, message = refusal("failure", retry_from=["laod"])
    assert (reason, "spec.retryFrom[0]" in message, "load" in message) == ("UnknownStep", True, True)


def test_a_step_stays_kept_from_the_attempt_that_ran_it():
    assert retry("failure", workflow=retry("failure").workflow, attempt=2).kept == {"load": 1}


def test_compressed_nodes_stay_compressed():
    result = retry("compressed", retry_from=["each(0:0)"])
    assert ("nodes" in result.workflow["status"], len(result.kept)) == (False, 119)
    assert ".each(0:0)" not in phases(result.workflow)


def test_only_the_failed_items_of_a_wide_loop_go_and_the_time_follows_its_width():
    def seconds(count):
        workflow = wide_loop(count, failing={3, 7})
        for name in ("rec-loop", "each"):
            node_called(workflow, name)["phase"] = "Failed"
        node_called(workflow, "report")["phase"] = "Omitted"

        def widen(_, templates):
            templates["main"]["dag"]["tasks"][0]["withItems"] = [f"item-{n}" for n in range(count)]

        workflow["spec"] = rendered("loop", widen).documents[0]["spec"]
        started = time.process_time()
        assert retry("loop", widen, workflow=workflow).dropped.keys() == {
            "each(3:item-3)",
            "each(7:item-7)",
            "report",
        }
        return time.process_time() - started

    assert seconds(2000) < 3 * 8 * seconds(250)


def test_a_collected_artifact_is_refused_unless_its_step_runs_again():
    workflow = load("success").last
    node_called(workflow, "train")["outputs"]["artifacts"][0]["deleted"] = True
    reason, message = refusal("success", workflow=workflow)
    assert (reason, 'the artifact "model" of step "train"' in message) == ("CannotRetry", True)
    assert list(retry("success", workflow=workflow, retry_from=["train"]).kept) == ["load"]


@pytest.mark.parametrize(
    ("part", "fields", "words"),
    [
        ("metadata", {"deletionTimestamp": "2026-01-01T00:00:00Z"}, "has been deleted"),
        ("status", {"nodes": None, "offloadNodeStatusVersion": "fnv:1"}, "its steps cannot be read"),
        (
            "spec",
            {
                "volumeClaimTemplates": [{"metadata": {"name": "work"}}],
                "volumeClaimGC": {"strategy": "OnWorkflowCompletion"},
            },
            "has deleted the volume rec-failure-work",
        ),
    ],
)
def test_it_never_starts_over_in_silence(part, fields, words):
    workflow = load("failure").last
    workflow[part] |= fields
    reason, message = refusal("failure", workflow=workflow)
    assert (reason, words in message, "spec.rerunToken" in message) == ("CannotRetry", True, True)


def test_it_waits_only_for_a_kill_or_a_deletion_that_argo_still_has_in_mind():
    failed, stopped = load("failure").last, load("stop").last
    assert cleanup_ends(failed, node_called(failed, "train"), {"spec": {}}) == 0
    node = node_called(stopped, "first")
    assert cleanup_ends(stopped, node, None) > seconds_of(node["finishedAt"]) + 30
    failed["spec"]["podGC"] = {"strategy": "OnPodCompletion", "deleteDelayDuration": "1m30s"}
    due = cleanup_ends(failed, node_called(failed, "train"), {"spec": {}})
    assert due > seconds_of(failed["status"]["finishedAt"]) + 90
    failed["spec"]["podGC"]["labelSelector"] = {"matchLabels": {"collect": "yes"}}
    assert cleanup_ends(failed, node_called(failed, "train"), {"spec": {}}) == 0
    assert (
        cleanup_ends(failed, node_called(failed, "train"), {"metadata": {"labels": {"collect": "yes"}}})
        == due
    )


def test_the_refusal_gives_the_whole_cause_of_unreadable_nodes():
    workflow = {"metadata": {"name": "w"}, "status": {"compressedNodes": "AAAA"}}
    assert "is not JSON in gzip, zstd or brotli); change" in refusal("failure", workflow=workflow)[1]


@pytest.mark.parametrize(("written", "seconds"), [("1m30s", 90), ("2500ms", 2.5), ("soon", 5)])
def test_the_delay_of_podgc_is_a_go_duration(written, seconds):
    failed = load("failure").last
    failed["spec"]["podGC"] = {"strategy": "OnPodCompletion", "deleteDelayDuration": written}
    due = cleanup_ends(failed, node_called(failed, "train"), {"spec": {}})
    assert due == seconds_of(failed["status"]["finishedAt"]) + seconds + 5
