import pytest

from tests.controller.runs import Runs
from tests.recordings.kubeflow import load, reply

V1_TEXT, V2_TEXT = (load(name).spec["pipeline"]["inline"] for name in ("v1", "single"))


def by_name(bench, **reference):
    bench.create(pipeline={"kubeflowRef": reference}, parameters={}, resources={"cpu": "40m"})


def test_the_experiment_is_made_once_in_the_runs_namespace(bench):
    name = "50% + more"
    bench.kubeflow.experiments.append({"experiment_id": "theirs", "display_name": name, "namespace": "other"})
    first = bench.submit("first", kubeflow={"experiment": name})
    # As if the two had looked at the same moment.
    bench.server.inject("GET", "/experiments", reply("empty-list"), times=1)
    second = bench.submit("second", kubeflow={"experiment": name})
    _, made = bench.kubeflow.experiments
    assert (made["display_name"], made["namespace"]) == (name, bench.namespace)
    assert first["kubeflow"]["experimentId"] == second["kubeflow"]["experimentId"] == made["experiment_id"]


def test_too_long_an_experiment_is_refused(bench):
    bench.create(kubeflow={"experiment": "x" * 129})
    assert bench.wait("Rejected")["message"].startswith("spec.kubeflow.experiment: ")


@pytest.mark.parametrize(
    "spec", [{}, {"pipeline": {"kubeflowRef": {"name": "taxi"}}}], ids=["inline", "upload"]
)
def test_a_single_user_install_hears_nothing_of_a_run_from_another_namespace(bench, spec):
    bench.kubeflow.multi_user = False
    bench.create(**spec)
    assert f'starts every pod in "{bench.kubeflows_namespace}"' in bench.wait("Rejected")["message"]
    assert bench.server.requests == bench.server.seen("GET", "/healthz")


def test_a_single_user_install_serves_its_own_namespace_without_a_token_or_a_store(
    bench, bare_control_plane, start_operator
):
    bench.kubeflow.multi_user = False
    home, misled = Runs(bench.kube, bench.kubeflows_namespace), Runs(bench.kube)
    for runs in (home, misled):
        flags = (f"--kubeflow-endpoint={bench.server.endpoint}", f"--kubeflow-namespace={runs.namespace}")
        start_operator(bare_control_plane, "-n", runs.namespace, *flags)

    # The setting is wrong, which only the first run can show.
    for name in ("first", "second"):
        misled.create(name, **load("single").spec)
        assert "--kubeflow-namespace names; correct" in misled.wait("Rejected", name)["message"]
    assert len(bench.server.seen("POST", "/runs")) == 1
    assert (bench.kubeflow.runs, bench.kube.list("Workflow", home.namespace)) == ({}, [])

    # A pipeline that is stored as a Kubernetes object has Kubeflow's namespace.
    upload(bench, home.namespace, only=V2_TEXT)
    bench.server.inject("GET", "/pipelines$", (200, {"pipelines": bench.kubeflow.pipelines}))
    bench.kubeflow.play(home.submit(pipeline={"kubeflowRef": {"name": "taxi"}}))
    assert "without --kubeflow-metadata-address" in home.wait("Succeeded")["missingResults"]
    assert {request.token for request in bench.server.requests} == {None}


def upload(bench, namespace, **versions):
    """Versions are texts by name, oldest first."""
    pipeline_id = bench.kubeflow.upload(None, "taxi", namespace)
    for name, text in versions.items():
        bench.kubeflow.upload(text, name, pipeline_id=pipeline_id)


def test_a_version_is_found_by_name_and_sized(bench):
    upload(bench, bench.namespace, v1=V1_TEXT, v2=V2_TEXT, v3=V2_TEXT)
    by_name(bench, name="taxi", version="v1")
    workflow = bench.workflow(bench.wait("Submitted"))
    assert workflow["spec"]["entrypoint"] == "scoring"
    assert workflow["spec"]["templates"][0]["container"]["resources"] == {"requests": {"cpu": "40m"}}


def test_the_newest_version_of_the_namespaces_own_pipeline_wins(bench):
    upload(bench, None, shared=V1_TEXT)
    upload(bench, bench.namespace, old=V1_TEXT, new=V2_TEXT)
    by_name(bench, name="taxi")
    bench.wait("Submitted")
    [request] = bench.server.seen("POST", "/runs")
    assert request.body["pipeline_spec"]["pipelineInfo"]["name"] == "single"


def test_a_run_waits_for_a_shared_upload_and_never_takes_another_teams(bench):
    upload(bench, "other", v1=V2_TEXT)
    # Not what the recorded server does, but a release that listed them must not leak them either.
    bench.server.inject("GET", "/pipelines$", (200, {"pipelines": [bench.kubeflow.pipelines[0]]}))
    by_name(bench, name="taxi")
    bench.wait("Pending", reason="PipelineNotFound")
    bench.server.heal()
    upload(bench, None, v1=V2_TEXT)
    bench.wait("Submitted")


@pytest.mark.parametrize(
    ("versions", "words"), [({"release-1": V2_TEXT}, 'did you mean "release-1"?'), ({}, "upload one")]
)
def test_a_missing_version_is_named(bench, versions, words):
    upload(bench, bench.namespace, **versions)
    by_name(bench, name="taxi", version="release1")
    assert bench.wait("Pending", reason="PipelineNotFound")["message"].endswith(words)
