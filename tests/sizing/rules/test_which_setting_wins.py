"""Rules 1, 3, 4 and 5: precedence, GPUs, requests against limits, and the other containers."""

import pytest

from pipefit.api.edits import edited, sets_resource
from tests.sizing.argo_stand_in import gets, main, pods_of
from tests.sizing.workflows import (
    GPU,
    container,
    dag,
    patch,
    refusal,
    rendered,
    sized,
    sizes,
    step,
    task,
    workflow,
)

AMD, MIG = "amd.com/gpu", "nvidia.com/mig-1g.5gb"
THREE = workflow(
    dag("main", "load", "train-a", "train-b"),
    *(step(name, {"cpu": "1", "memory": "1Gi"}) for name in ("load", "train-a", "train-b")),
)


def one(requests=None, limits=None, **size):
    return sizes(workflow(step("train", requests, limits)), resources=size)["train"]


def test_exact_keys_beat_globs_which_beat_the_run_which_beats_the_pipeline_key_by_key():
    run = {"resources": {"cpu": 2}, "steps": {"train-*": {"cpu": 3, "memory": "3Gi"}, "train-b": {"cpu": 4}}}
    assert {name: tuple(found.values()) for name, found in sizes(THREE, **run).items()} == {
        "load": ("2", "1Gi"),
        "train-a": ("3", "3Gi"),
        "train-b": ("4", "3Gi"),
    }
    assert rendered(THREE, **run).steps[2].decided_by == {
        "requests.cpu": "spec.steps.train-b.cpu",
        "requests.memory": 'spec.steps["train-*"].memory',
    }


def test_keys_of_equal_rank_must_agree_unless_a_stronger_one_decides():
    globs = {"train-*": {"cpu": 2}, "*-a": {"requests": {"cpu": 3}}}
    assert 'both reach step "train-a" with equal rank' in str(refusal(THREE, steps=globs))
    assert sizes(THREE, steps=globs | {"train-a": {"cpu": 5}})["train-a"]["requests.cpu"] == "5"
    assert sizes(THREE, steps=globs | {"*-a": {"cpu": "2000m"}})["train-b"]["requests.cpu"] == "2"


def test_fields_beside_a_profile_win():
    profile = {
        "kind": "SizeProfile",
        "metadata": {"name": "big"},
        "spec": {"cpu": 8, "limits": {"memory": "8Gi"}},
    }
    found = sizes(THREE, [profile], resources={"profile": "big", "memory": "16Gi"})
    assert found["load"] == {"requests.cpu": "8", "requests.memory": "16Gi", "limits.memory": "16Gi"}


def test_a_run_wide_gpu_goes_to_the_steps_that_ask_for_one_by_value_or_placeholder():
    pipeline = workflow(
        dag("main", "load", "fixed", "wired", "never"),
        *(step("load"), step("fixed", limits={AMD: 1}), step("never", limits={GPU: 0})),
        step("wired", limits={GPU: "{{workflow.parameters.gpus}}"}),
        given={"gpus": "0"},
    )
    assert sizes(pipeline, resources={"gpu": 2}) == {
        "load": {},
        "fixed": {f"limits.{AMD}": "2"},
        "wired": {f"limits.{GPU}": "2"},
        "never": {f"limits.{GPU}": "0"},
    }
    assert not rendered(pipeline, resources={"gpu": 2}).warnings


def test_where_none_asks_all_get_it_with_a_warning_if_they_are_several():
    assert all(found[f"limits.{GPU}"] == "1" for found in sizes(THREE, resources={"gpu": 1}).values())
    assert "gives GPUs to all 3 steps" in rendered(THREE, resources={"gpu": 1}).warnings[0]
    assert not rendered(workflow(step("train")), resources={"gpu": 1}).warnings


def test_a_step_ends_with_one_kind_of_gpu_whose_request_equals_its_limit():
    assert one({GPU: 1}, {GPU: 1}, gpu=4) == {f"requests.{GPU}": "4", f"limits.{GPU}": "4"}
    assert one({GPU: 1}, {GPU: 1}, gpu=2, gpuResource=MIG) == {f"limits.{MIG}": "2"}
    assert one(None, {GPU: 3}, gpuResource=AMD) == {f"limits.{AMD}": "3"}
    assert one(None, {"amd": 1}) == {f"limits.{AMD}": "1"}


def test_gpu_0_removes_the_gpu_and_hides_the_nodes_until_a_gpu_is_given_again():
    variables = [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}, {"name": "A", "value": "b"}]
    pipeline = workflow({"name": "train", "container": container({GPU: 1}, {GPU: 1}, env=variables)})
    without = sized(pipeline, resources={"gpu": 0})
    assert gets(pods_of(without)["train"]) == {}
    assert main(pods_of(without)["train"])["env"] == [variables[0] | {"value": "none"}, variables[1]]
    assert main(pods_of(sized(without, resources={"gpu": 1}))["train"])["env"] == variables[1:]


def test_any_resource_of_a_pod_can_be_set():
    requests = {"ephemeral-storage": "10Gi", "hugepages-2Mi": "4Mi", "example.com/fpga": 2}
    assert one(None, {"ephemeral-storage": "1Gi"}) == {"limits.ephemeral-storage": "1Gi"}
    found = sizes(
        workflow(step("train", limits={"ephemeral-storage": "1Gi"})), resources={"requests": requests}
    )
    assert found["train"] == {
        f"{side}.{k}": str(v) for side in ("requests", "limits") for k, v in requests.items()
    }


def test_an_inherited_value_gives_way_only_as_far_as_it_must():
    assert one({"cpu": 1}, {"cpu": 2}, cpu=4) == {"requests.cpu": "4", "limits.cpu": "4"}
    assert one({"cpu": 1}, {"cpu": 8}, cpu=4) == {"requests.cpu": "4", "limits.cpu": "8"}
    found = sizes(
        workflow(step("train", {"cpu": 4, "memory": "1Gi"})), resources={"limits": {"cpu": 2, "memory": "2G"}}
    )
    assert found["train"] == {
        "requests.cpu": "2",
        "limits.cpu": "2",
        "requests.memory": "1Gi",
        "limits.memory": "2G",
    }


@pytest.mark.parametrize(
    ("compiled", "run", "words"),
    [
        (
            ({}, {}),
            {"resources": {"limits": {"cpu": 2}}, "steps": {"train": {"cpu": 4}}},
            "spec.resources.limits.cpu",
        ),
        (
            ({"cpu": 4}, {"cpu": 2}),
            {"resources": {"memory": "1Gi"}},
            'the request "4" is above the limit "2"',
        ),
        (({GPU: 1}, {GPU: 2}), {}, "must equal"),
        (({}, {GPU: "0.5"}), {}, "devices cannot be split"),
        (({"gpu": 1}, {}), {}, "did you mean nvidia.com/gpu?"),
    ],
)
def test_a_conflict_among_the_runs_values_or_among_inherited_ones_is_an_error(compiled, run, words):
    refused = refusal(workflow(step("train", *compiled)), **run)
    assert refused.reason == "InvalidResources"
    assert words in str(refused)


def test_a_limit_ranges_default_limit_is_raised_only_where_it_is_below_the_request():
    result = rendered(THREE, default_limits={"cpu": "2", "memory": "512Mi"}, steps={"load": {"cpu": 4}})
    pods = pods_of(result.documents[0])
    assert gets(pods["load"]).items() >= {"limits.cpu": "4", "limits.memory": "1Gi"}.items()
    assert "limits.cpu" not in gets(pods["train-a"])
    assert result.steps[0].decided_by["limits.cpu"] == "the namespace's LimitRange"


def test_sidecars_and_init_containers_keep_their_sizes():
    others = {
        "sidecars": [container({"cpu": "100m"}, name="proxy")],
        "initContainers": [container(name="fetch")],
    }
    script = {"name": "train", "script": container(source="print(1)")} | others
    result = rendered(workflow(script), resources={"cpu": 2}, measure=False)
    pinned = {"podSpecPatch": patch({"cpu": "2"}, {"cpu": None})}
    assert result.documents[0]["spec"]["templates"] == [
        script | {"script": container({"cpu": "2"}, source="print(1)")} | pinned
    ]
    assert result.steps[0].pod == {
        "containers": [
            {"name": "main", "resources": {"requests": {"cpu": "2"}}},
            {"name": "proxy", "resources": {"requests": {"cpu": "100m"}}},
        ],
        "initContainers": [{"name": "fetch"}],
    }


def test_the_members_of_a_container_set_answer_only_to_their_own_names():
    pipeline = workflow(
        dag("main", "pair"),
        {"name": "pair", "containerSet": {"containers": [container(name=n) for n in "ab"]}},
    )
    result = rendered(pipeline, resources={"cpu": 9}, steps={"pair/a": {"cpu": 2}})
    assert [(each.name, each.sized.requests) for each in result.steps] == [
        ("pair/a", {"cpu": "2"}),
        ("pair/b", {}),
    ]
    assert result.warnings == [
        'step "pair/b": spec.resources leaves a containerSet\'s containers alone; size each as step/container'
    ]
    assert 'write "pair/a"' in str(refusal(pipeline, steps={"pair": {"cpu": 2}}))
    rivals = {f"pair/{name}": {"nodeSelector": {"pool": name}} for name in "ab"}
    assert 'select two values of "pool"' in str(refusal(pipeline, steps=rivals))


@pytest.mark.parametrize(
    ("limits", "size", "words"),
    [
        ({}, {"gpuResource": AMD}, 'gpuResource names "amd.com/gpu", but no step gets one'),
        ({GPU: "1"}, {"gpuResource": AMD}, None),
        ({}, {"gpuResource": AMD, "gpu": 0}, None),
        ({GPU: "1"}, {"limits": {MIG: 1}}, 'adds a second kind of GPU to its "nvidia.com/gpu"'),
        ({GPU: "1"}, {"limits": {MIG: 1, GPU: 1}}, None),
        ({GPU: "1"}, {"limits": {MIG: 1, GPU: 0}}, None),
        ({"memory": "2Gi"}, {"sharedMemory": "8Gi"}, "is 8Gi, but counts towards the memory limit of 2Gi"),
        ({"memory": "2Gi"}, {"sharedMemory": "8Gi", "memory": "16Gi"}, None),
        ({"memory": "2Gi"}, {"sharedMemory": "8Gi", "oomRetry": {"maxMemory": "16Gi"}}, None),
    ],
)
def test_a_size_that_cannot_do_what_it_seems_to_gives_a_warning(limits, size, words):
    warnings = rendered(workflow(step("train", None, limits)), steps={"train": size}).warnings
    assert [words in warning for warning in warnings] == ([True] if words else [])


@pytest.mark.parametrize("side", ["requests", "limits"])
@pytest.mark.parametrize("count", [0, 2])
def test_gpu_and_the_gpus_own_name_must_agree_at_equal_rank(side, count):
    pipeline, by_name = workflow(dag("main", task("train", "op")), step("op")), {side: {GPU: 1}}
    found = refusal(pipeline, steps={"op": by_name, "train": {"gpu": count}})
    assert 'both reach step "train" with equal rank' in str(found)
    assert sizes(pipeline, steps={"op": by_name, "train": {"gpu": 1}})["train"][f"limits.{GPU}"] == "1"
    assert sizes(pipeline, steps={"op*": by_name, "train": {"gpu": 2}})["train"][f"limits.{GPU}"] == "2"


def test_an_edit_takes_gpu_and_the_gpus_own_name_for_one_setting():
    def after(size, change):
        return edited({"resources": size}, {"resources": change})["resources"]

    assert sets_resource({"limits": {GPU: 1}}, "gpu") and not sets_resource({"limits": {"cpu": 1}}, "gpu")
    assert after({"limits": {GPU: 1, "cpu": 1}}, {"gpu": 2}) == {"limits": {"cpu": 1}, "gpu": 2}
    assert after({"gpu": 2}, {"limits": {GPU: 1}}) == {"limits": {GPU: 1}}
    assert after({"gpuResource": AMD, "requests": {AMD: 1}}, {"gpu": 2}) == {"gpuResource": AMD, "gpu": 2}
