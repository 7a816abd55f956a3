"""Sidecars, init containers, Argo's own containers, and leaving the compiled placement."""

import json

import pytest

from pipefit.api.names import API_VERSION
from pipefit.api.reasons import Reason
from pipefit.cli.options.sizes import SizesAlone
from pipefit.kube.errors import ApiError
from pipefit.pipelines.kubeflow.pod_settings import write_settings
from pipefit.sizing.compiled_step import CompiledStep, Decision
from pipefit.sizing.largest import largest_step
from pipefit.sizing.sized_step import Resources
from tests.sizing.argo_stand_in import gets, pods_of
from tests.sizing.workflows import container, dag, refusal, rendered, sized, step, templates, workflow

GPU_POOL = {
    "nodeSelector": {"pool": "gpu"},
    "tolerations": [{"key": "gpu", "operator": "Exists"}],
    "affinity": {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {}},
        "podAffinity": {"a": 1},
    },
}


def pipeline(**fields):
    sidecars = [container({"cpu": "1"}, {"memory": "1Gi"}, name="proxy")]
    starters = [container(name=name) for name in ("fetch", "unpack")]
    train = step("train", {"cpu": "2"}, sidecars=sidecars, initContainers=starters, **fields)
    return workflow(dag("main", "train", "report"), train, step("report"))


def patch_of(document):
    return json.loads(templates(document)["train"]["podSpecPatch"])


def test_a_sidecar_is_sized_like_a_main_container_and_nothing_else_changes():
    result = rendered(pipeline(), steps={"train/proxy": {"memory": "3Gi"}})
    pod = pods_of(result.documents[0])["train"]
    assert gets(pod, "proxy") == {"requests.cpu": "1", "requests.memory": "3Gi", "limits.memory": "3Gi"}
    assert gets(pod) == {"requests.cpu": "2"}
    assert [one.name for one in result.steps] == ["train", "train/proxy", "report"]
    assert largest_step(result.steps) == {"cpu": "2"}


def test_init_containers_keep_their_order_in_the_patch():
    own = json.dumps({"initContainers": [{"name": "unpack", "workingDir": "/tmp"}]})
    steps = {"train/fetch": {"cpu": 3}, "train/init": {"memory": "2Gi"}}
    entries = patch_of(sized(pipeline(podSpecPatch=own), steps=steps))["initContainers"]
    assert [one["name"] for one in entries] == ["init", "fetch", "unpack"]
    # A limit of Argo's executor would cap the request.
    assert entries[0]["resources"] == {"requests": {"memory": "2Gi"}, "limits": {"memory": None}}


def test_a_glob_of_steps_reaches_every_wait():
    result = rendered(pipeline(), steps={"*/wait": {"memory": "1Gi"}})
    assert [one.name for one in result.steps if "/" in one.name] == ["train/wait", "report/wait"]


def test_a_key_that_reaches_a_step_goes_no_further():
    document = workflow(dag("main", "inner", "train"), dag("inner", "wait"), step("wait"), step("train"))
    result = rendered(document, steps={"*/wait": {"cpu": 2}})
    assert {one.name: one.sized.requests for one in result.steps} == {"inner/wait": {"cpu": "2"}, "train": {}}


def test_a_glob_of_containers_passes_over_argos():
    names = [one.name for one in rendered(pipeline(), steps={"train/*": {"cpu": 1}}).steps]
    assert names == ["train", "train/fetch", "train/unpack", "train/proxy", "report"]


def test_a_sidecar_keeps_its_size_while_the_step_grows_or_falls_back():
    main = {"memory": "1Gi", "oomRetry": {"maxMemory": "4Gi"}, "fallback": [{"cpu": 1}]}
    result = rendered(pipeline(), steps={"train": main, "train/proxy": {"memory": "3Gi"}})
    for size in (result.steps[0], *result.steps[0].following):
        assert size.pod["containers"][1]["resources"]["limits"] == {"memory": "3Gi"}
    assert len(result.steps[0].following) == 1
    assert "retries" in templates(result.documents[0])["train"]["podSpecPatch"]


@pytest.mark.parametrize(
    ("key", "size"),
    [
        ("train/proxy", {"memory": "auto"}),
        ("train/proxy", {"oomRetry": {"maxMemory": "9Gi"}}),
        ("train/proxy", {"nodeSelector": {"a": "b"}}),
        ("train/proxy", {"replicas": 2}),
        ("train/fetch", {"tolerations": [{"key": "a"}]}),
        ("train/fetch", {"sharedMemory": "1Gi"}),
        ("train/init", {"inheritPlacement": False}),
        ("*/wait", {"preemptionRetries": 2}),
        ("train/wait", {"fallback": [{"cpu": 1}]}),
        ("train/wait", {"gpu": 1}),
    ],
)
def test_a_field_that_makes_no_sense_there_is_refused_by_name(key, size):
    (problem,) = refusal(pipeline(), steps={key: size}).problems
    assert (problem.reason, problem.field[:4]) == (Reason.UNSUPPORTED, ("spec", "steps", key, *size))


def test_replicas_for_the_whole_run_are_refused():
    assert "spec.resources.replicas" in str(refusal(pipeline(), resources={"replicas": 2}))


@pytest.mark.parametrize("where", ["template", "workflow", "patch"])
@pytest.mark.parametrize("own", [{}, {"nodeSelector": {"zone": "a"}, "tolerations": [{"key": "spot"}]}])
def test_a_step_can_drop_the_compiled_placement(where, own):
    document = pipeline(
        **{"template": GPU_POOL, "patch": {"podSpecPatch": json.dumps(GPU_POOL)}}.get(where, {})
    )
    document["spec"] |= GPU_POOL if where == "workflow" else {}
    result = rendered(document, steps={"train": {"inheritPlacement": False} | own})
    for pod in (pods_of(result.documents[0])["train"], result.steps[0].pod):
        placement = {field: pod[field] for field in GPU_POOL if pod.get(field)}
        assert placement == own | {"affinity": {"podAffinity": {"a": 1}}}


def test_a_fallback_that_only_leaves_the_pool_is_worth_trying():
    result = rendered(pipeline(**GPU_POOL), steps={"train": {"fallback": [{"inheritPlacement": False}]}})
    assert [one.pod.get("nodeSelector") for one in result.steps[0].following] == [None]


def test_a_kfp_v2_task_can_drop_the_compiled_placement():
    compiled = {
        "nodeSelector": {"labels": {"pool": "gpu"}},
        "tolerations": [{"key": "gpu"}],
        "nodeAffinity": [{}],
    }
    size = Decision(CompiledStep((), Resources(), ""), Resources(), inherits_placement=False)
    assert write_settings(compiled | {"podMetadata": {}}, size, None) == {"podMetadata": {}}


def test_the_step_flag_takes_the_new_fields():
    flags = SizesAlone(steps=["launch/Worker:replicas=4,inheritPlacement=false"])
    assert (
        json.dumps(flags.spec()) == '{"steps": {"launch/Worker": {"replicas": 4, "inheritPlacement": false}}}'
    )


def test_the_admission_policy_refuses_replicas_for_the_whole_run(kube, namespace):
    def create(**sizes):
        run = {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": "run"}}
        kube.create(run | {"spec": {"pipeline": {"inline": "x"}, **sizes}}, namespace, dry_run=True)

    create(steps={"launch/Worker": {"replicas": 2}}, resources={"inheritPlacement": False})
    with pytest.raises(ApiError, match="move it to spec"):
        create(resources={"replicas": 2})
