import json
from pathlib import Path

import pytest
import yaml

from pipefit.api.references import References
from pipefit.api.starting.template import parse_template
from pipefit.pipelines.render import render
from tests.commands.manifests import line_of, resources_of, write
from tests.harness.pipelines import inputs, step, workflow
from tests.harness.programs import ROOT
from tests.starting.objects import INLINE, PIPELINE, schedule, sweep, template

CRON = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "CronWorkflow",
    "metadata": {"name": "report"},
    "spec": {
        "schedules": ["0 6 * * *", "0 18 * * 5"],
        "timezone": "Asia/Tokyo",
        "concurrencyPolicy": "Forbid",
        "failedJobsHistoryLimit": 0,
        "workflowSpec": PIPELINE["spec"],
    },
}


def test_a_template_renders_a_workflow_template_whose_parameters_stay_open(offline):
    made = template(pipeline={"inline": Path("argo.yaml").read_text()}, resources={"memory": "2Gi"})
    (rendered,) = offline("render", "-", input=json.dumps(made)).documents
    assert (rendered["kind"], rendered["metadata"]) == ("WorkflowTemplate", {"name": "sized"})
    assert rendered["spec"]["workflowMetadata"]["labels"]["pipefit.dev/sized-template"] == "sized"
    assert {size["requests"]["memory"] for size in resources_of(rendered).values()} == {"2Gi"}


def test_no_default_is_written_into_a_template_and_no_parameter_needs_one(offline):
    requests = {"requests": {"cpu": "{{inputs.parameters.cpus}}"}}
    main = step("main", "echo {{workflow.parameters.data}}", {"resources": requests}, inputs=inputs("cpus"))
    made = template(
        pipeline={"inline": json.dumps(workflow(main))}, parameters={"cpus": 3}, resources={"memory": "1Gi"}
    )
    (rendered,) = offline("render", "-", input=json.dumps(made)).documents
    assert rendered["spec"]["arguments"] == {"parameters": [{"name": "cpus", "value": "3"}]}
    assert "{{inputs.parameters.cpus}}" in rendered["spec"]["templates"][0]["podSpecPatch"]


def test_a_template_refuses_kfp_v2_a_profile_that_needs_a_run_and_the_name_of_its_source(offline):
    def error(*documents):
        return offline("validate", "-", input=yaml.safe_dump_all(documents)).err

    assert "cannot run a KFP v2 pipeline" in error(template(pipeline={"inline": Path("ir.yaml").read_text()}))
    spot = {"apiVersion": "pipefit.dev/v1alpha1", "kind": "SizeProfile", "metadata": {"name": "spot"}}
    words = error(template(resources={"profile": "spot"}), spot | {"spec": {"preemptionRetries": 2}})
    assert "preemptionRetries does not work in a SizedTemplate; set preemptionRetries: 0" in words
    source = PIPELINE | {"kind": "WorkflowTemplate", "metadata": {"name": "sized"}}
    assert "would replace its own source" in error(
        template(pipeline={"workflowTemplateRef": {"name": "sized"}}), source
    )


def test_a_template_warns_of_the_steps_that_no_size_reaches(offline):
    made = template(pipeline={"inline": json.dumps(workflow(step("main"), step("other")))})
    assert 'the entrypoint never calls "other"' in offline("validate", "-", input=json.dumps(made)).err


def test_a_schedule_renders_its_next_run_and_a_sweep_all_of_its_runs(offline):
    made = schedule(scheduledTimeParameter="day", timeZone="Asia/Tokyo")
    (rendered,) = offline("render", "-", input=json.dumps(made)).documents
    assert rendered["spec"]["arguments"]["parameters"][1]["value"].endswith("T02:30:00+09:00")
    made = sweep(matrix={"parameters": {"rate": [1, 2]}, "steps": {"train": [{"cpu": 1}, {"cpu": 4}]}})
    found = [
        (one["spec"]["arguments"]["parameters"][0]["value"], resources_of(one)["train"]["requests"]["cpu"])
        for one in offline("render", "-", input=json.dumps(made)).documents
    ]
    assert found == [("1", "1"), ("1", "4"), ("2", "1"), ("2", "4")]


@pytest.mark.parametrize(
    ("made", "line", "words"),
    [
        (
            sweep(matrix={"parameters": {"rat": [1, 2]}}),
            "rat:",
            "spec.matrix.parameters.rat: the pipeline has no such",
        ),
        (
            sweep(matrix={"steps": {"trian": [{}, {"cpu": 1}]}}),
            "trian:",
            "spec.matrix.steps.trian: no step has this name",
        ),
        (
            sweep(run={"steps": {"lod": {"cpu": 1}}}),
            "lod:",
            "spec.template.spec.steps.lod: no step has this name",
        ),
        (
            schedule(scheduledTimeParameter="dya"),
            "dya",
            "spec.scheduledTimeParameter: the pipeline has no such",
        ),
        (
            schedule(backfill={"from": "1.3.2026", "to": "2026-03-05"}, scheduledTimeParameter="day"),
            "1.3.2026",
            'spec.backfill.from: "1.3.2026" is not a time',
        ),
        (
            schedule(backfill={"from": "2020-01-01", "to": "2026-01-01"}, scheduledTimeParameter="day"),
            "backfill:",
            "has over 1,000 times",
        ),
        (schedule(backfill={"from": "2026-01-01", "to": "2026-01-02"}), "backfill:", "would all be the same"),
    ],
)
def test_validate_points_at_the_field_of_the_object_itself(offline, made, line, words):
    result = offline("validate", write("made.yaml", yaml.safe_dump(made)))
    assert result.err.startswith(f"made.yaml:{line_of('made.yaml', line)}: error: ") and words in result.err
    assert result.out == "1 object checked: 1 error, 0 warnings\n"


def test_new_turns_a_cron_workflow_into_schedules_only_when_asked(offline):
    write("pipeline.yaml", json.dumps(CRON))
    assert offline("new", "pipeline.yaml").documents[1]["kind"] == "SizedRun"
    result = offline("new", "pipeline.yaml", "--kind", "schedule", "--memory", "auto")
    _, first, second = result.documents
    assert [(one["metadata"]["name"], one["spec"]["schedule"]) for one in (first, second)] == [
        ("report", "0 6 * * *"),
        ("report-2", "0 18 * * 5"),
    ]
    kept = {"timeZone": "Asia/Tokyo", "concurrencyPolicy": "Forbid", "failedRunsHistoryLimit": 0}
    assert kept.items() <= first["spec"].items() and first["spec"]["startingDeadlineSeconds"] == 60
    assert offline("validate", "--strict", "-", input=result.out).status == 0
    write("pipeline.yaml", json.dumps(CRON | {"spec": CRON["spec"] | {"when": "true"}}))
    assert "spec.when: a schedule has no such field" in offline("new", "pipeline.yaml", "--kind=schedule").err


def test_new_prints_the_other_kinds(offline):
    write("train.yaml", json.dumps(PIPELINE))

    def new(*options):
        return offline("new", "train.yaml", *options)

    assert new("--kind=template", "--cpu=2").documents[1]["spec"]["resources"] == {"cpu": 2}
    assert new("--schedule=@daily", "--time-parameter=day").documents[1]["kind"] == "SizedRunSchedule"
    options = ("-m", "rate=1.10, 2", "-m", 'day=["a,b"]', "--size=train:gpu=1", "--size=train:gpu=2,cpu=4")
    assert new(*options).documents[1]["spec"]["matrix"] == {
        "parameters": {"rate": ["1.10", "2"], "day": ["a,b"]},
        "steps": {"train": [{"gpu": 1}, {"gpu": 2, "cpu": 4}]},
    }
    assert "spec.matrix.steps.trian: no step" in new("--size=trian:gpu=1").err
    assert "both a schedule and a sweep" in new("--schedule=@daily", "-m", "rate=1").err
    assert "say when to run" in new("--kind=schedule").err


def test_the_examples_are_valid(offline):
    result = offline("validate", "--strict", ROOT / "examples/starting", ROOT / "examples/auto/pipeline.yaml")
    assert result.out == "3 objects checked: 0 errors, 0 warnings\n", result.err


@pytest.mark.parametrize("off", [{"preemptionRetries": 0}, {"fallback": []}, {"fallbackAfterSeconds": 0}])
def test_what_a_template_may_say_at_apply_can_be_rendered(off):
    assert render(
        parse_template({"pipeline": INLINE, "resources": off}), References(), is_template=True
    ).steps
