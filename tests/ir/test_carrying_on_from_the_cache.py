import pytest

from pipefit.api.problems import Refusal
from pipefit.api.status.run import SizedRunStatus
from pipefit.results.kubeflow.run import Records, read_run
from pipefit.revisions.cached_retry import carry_on_from_cache, uncached_steps
from tests.ir.sized_ir import one_step, render_text, sized, task
from tests.recordings.kubeflow import load

CACHED = {"cachingOptions": {"enableCache": True}}
DONE = {"load": "Succeeded", "loop(0)/fit": "Succeeded", "loop(1)/fit": "Failed", "other": "Succeeded"}


def pipeline(**load_fields):
    """load, then a loop of fit, then report. Beside them, other."""
    ir, step = one_step(), task("comp-train") | CACHED
    ir["components"]["comp-loop"] = {"dag": {"tasks": {"fit": step}}}
    ir["root"]["dag"]["tasks"] = {
        "load": step | load_fields,
        "loop": task("comp-loop") | {"dependentTasks": ["load"]},
        "report": step | {"dependentTasks": ["loop"]},
        "other": step,
    }
    return ir


def retry(
    rendered, retry_from=(), uncached=(), steps=DONE, attempt=1, kept_from=None, cached=None, **results
):
    kubeflow = {"runId": "1", "uncachedSteps": uncached and list(uncached)}
    shown = [
        {"name": name, "phase": phase, "keptFrom": kept_from, "cached": cached}
        for name, phase in steps.items()
    ]
    status = SizedRunStatus(
        history=[{"attempt": attempt, "kubeflow": kubeflow}], previous_results={"steps": shown, **results}
    )
    return carry_on_from_cache(status, status.history[0], rendered, retry_from)


def test_finished_steps_are_kept_and_the_pipeline_is_sent_as_it_is():
    found = retry(rendered := sized(pipeline()))
    assert found == (
        rendered,
        {"load": 1, "loop(0)/fit": 1, "other": 1},
        {"loop(1)/fit": "it did not succeed"},
        {1},
    )


@pytest.mark.parametrize(
    ("key", "again"),
    [("load", ["load", "loop/fit", "report"]), ("loop(1)/fit", ["loop/fit", "report"]), ("oth*", ["other"])],
)
def test_retry_from_turns_the_cache_off_for_a_step_and_all_that_follow_it(key, again):
    found = retry(sized(pipeline()), [key])
    assert uncached_steps(found.rendered) == again
    assert not {name.replace("(0)", "") for name in found.kept} & set(again)


def test_an_unknown_name_in_retry_from_is_refused():
    with pytest.raises(Refusal, match=r'spec.retryFrom\[0\]: "lod": .* did you mean "load"'):
        retry(sized(pipeline()), ["lod"])


OF_THE_RUN = {"parameters": {"id": {"runtimeValue": {"constant": "{{$.pipeline_job_uuid}}"}}}}
WORKSPACE = {"platforms": {"kubernetes": {"pipelineConfig": {"workspace": {"size": "1Gi"}}}}}


@pytest.mark.parametrize(
    ("documents", "before", "why"),
    [
        ([pipeline(cachingOptions={})], {}, "its caching is off"),
        (
            [pipeline(cachingOptions={})],
            {"steps": {"other": "Failed"}, "stepsOmitted": 9},
            "its caching is off",
        ),
        ([pipeline(inputs=OF_THE_RUN)], {}, "it takes the name, id or time"),
        ([pipeline(), WORKSPACE], {}, "each Kubeflow run gets an empty workspace"),
        ([pipeline()], {"uncached": ["load"]}, "its caching was off in attempt 1"),
        ([pipeline()], {"uncached": ["*"]}, "its caching was off in attempt 1"),
        ([pipeline()], {"uncached": None}, "attempt 1 did not record"),
        ([pipeline()], {"attempt": 11, "kept_from": 1}, "attempt 1 has left status.history"),
    ],
)
def test_finished_work_is_repeated_only_when_asked_for(documents, before, why):
    with pytest.raises(Refusal, match=rf'would repeat step "load" \({why}'):
        retry(sized(*documents), **before)
    assert retry(sized(*documents), ["load", "other"], **before).kept == {}


def test_an_uncached_step_that_failed_or_is_an_exit_task_just_runs():
    uncached = pipeline(cachingOptions={})
    assert retry(sized(uncached), steps={"load": "Failed"}).dropped == {"load": "it did not succeed"}
    exit_task = pipeline(cachingOptions={}, triggerPolicy={"strategy": "ALL_UPSTREAM_TASKS_COMPLETED"})
    assert retry(sized(exit_task), steps={"load": "Succeeded"}).dropped == {"load": "its caching is off"}


def test_an_importer_runs_again_and_only_one_that_reimports_costs_work():
    ir = one_step()
    ir["deploymentSpec"]["executors"]["exec-train"] = {"importer": (importer := {"artifactUri": {}})}
    assert list(retry(sized(ir), steps={"train": "Succeeded"}).dropped) == ["train"]
    importer["reimport"] = True
    with pytest.raises(Refusal, match="imports its artifact anew"):
        retry(sized(ir), steps={"train": "Succeeded"})


def test_a_v1_run_is_refused_by_name():
    with pytest.raises(Refusal, match="it is a KFP v1 run"):
        retry(render_text(load("v1").spec["pipeline"]["inline"], kubeflow={}))


@pytest.mark.parametrize("steps", [{"load": "Failed"}, {}], ids=["failed", "not-reached"])
@pytest.mark.parametrize("uncached", [["load"], ["load", "loop/fit", "report"]])
def test_what_was_to_run_uncached_and_has_not_stays_uncached(steps, uncached):
    found = retry(sized(pipeline()), uncached=uncached, steps=steps | {"other": "Succeeded"})
    assert (uncached_steps(found.rendered), found.kept) == (["load", "loop/fit", "report"], {"other": 1})


def test_a_finished_item_of_a_loop_that_stays_uncached_is_not_repeated_unasked():
    with pytest.raises(Refusal, match='would repeat step "loop/fit"'):
        retry(sized(pipeline()), uncached=["loop/fit", "report"])


def test_a_step_that_was_cached_from_another_run_is_not_promised():
    found = retry(rendered := sized(pipeline()), cached=True)
    assert (found.rendered, found.kept) == (rendered, {})
    assert found.dropped["load"].endswith("the cache decides")
    assert retry(rendered, cached=True, kept_from=1).kept["load"] == 1


@pytest.mark.parametrize(("cached", "kept_from"), [(None, 1), (True, None)])
def test_only_a_step_that_an_attempt_ran_is_kept_from_it(cached, kept_from):
    before = {"steps": [{"name": "square", "phase": "Succeeded", "cached": cached}]}
    status = SizedRunStatus(cause="Retry", history=[{"attempt": 1}], previous_results=before)
    recorded = load("cached")
    [step] = read_run(Records(), status, "run", recorded.workflow("last")).steps
    assert step.get("keptFrom") == kept_from
