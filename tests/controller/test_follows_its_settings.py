import json

import yaml

from tests.controller.argo_stand_in import recorded_pipeline
from tests.controller.runs import TEMPLATED, Runs
from tests.harness.programs import ROOT


def test_settings_come_from_flags_and_the_environment(own_runs, serve, bare_control_plane):
    operator = serve("--log-format=json", settings={"PIPEFIT_INSTANCE_ID": "team-a"})
    elsewhere = Runs(bare_control_plane.kube)
    elsewhere.create()
    workflow = own_runs.workflow(own_runs.submit())
    own_runs.settle()

    assert workflow["metadata"]["labels"]["workflows.argoproj.io/controller-instanceid"] == "team-a"
    assert elsewhere.get()["status"] == {"observedGeneration": -1}
    records = [json.loads(line) for line in operator.output().splitlines()]
    (about_run,) = (
        r for r in records if r.get("run") == f"{own_runs.namespace}/run" and "Submitted" in r["message"]
    )
    assert about_run["level"] == "info"


def test_without_an_instance_id_a_compiled_one_is_dropped(runs):
    pipeline = yaml.safe_load(TEMPLATED)
    pipeline["metadata"]["labels"] = {"workflows.argoproj.io/controller-instanceid": "elsewhere"}
    pipeline["spec"]["workflowMetadata"] = {"labels": pipeline["metadata"]["labels"]}
    workflow = runs.workflow(runs.submit(pipeline={"inline": json.dumps(pipeline)}))
    assert "controller-instanceid" not in json.dumps(workflow)


def test_the_allow_list_is_checked_on_the_rendered_workflow(own_runs, serve):
    serve("--allowed-service-account=runner")

    def with_train(**fields):
        pipeline = yaml.safe_load(TEMPLATED)
        pipeline["spec"]["templates"][2] |= fields
        return {"pipeline": {"inline": json.dumps(pipeline)}, "serviceAccountName": "runner"}

    refused = {
        "unset": ({}, '"default"'),
        "named": ({"serviceAccountName": "admin"}, '"admin"'),
        "in-template": (with_train(serviceAccountName="admin"), '"admin"'),
        "in-patch": (with_train(podSpecPatch="serviceAccountName: admin"), '"admin"'),
        "executor": (with_train(executor={"serviceAccountName": "admin"}), '"admin"'),
    }
    for name, (spec, account) in refused.items():
        own_runs.create(name, **spec)
        assert account in own_runs.wait("Rejected", name=name, reason="ServiceAccountNotAllowed")["message"]
    own_runs.submit(serviceAccountName="runner")

    stored = yaml.safe_load(recorded_pipeline("single")["inline"]) | {"kind": "WorkflowTemplate"}
    for account, phase in (("admin", "Rejected"), ("runner", "Submitted")):
        stored["spec"]["serviceAccountName"] = account
        own_runs.kube.create(stored | {"metadata": {"name": account}}, own_runs.namespace)
        own_runs.create(account, pipeline={"workflowTemplateRef": {"name": account}})
        own_runs.wait(phase, name=account)
    assert len(own_runs.kube.list("Workflow", own_runs.namespace)) == 2


def test_every_setting_is_documented():
    import inspect

    from pipefit.cli.commands.operator import command

    manual = (ROOT / "docs/how-to/operations.md").read_text()
    flags = [f"--{name.replace('_', '-')}" for name in inspect.signature(command).parameters]
    assert [flag for flag in flags if f"`{flag}" not in manual] == []
