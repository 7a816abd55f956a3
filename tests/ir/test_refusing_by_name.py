import json
import random
from contextlib import suppress

import pytest

from pipefit.api.problems import Refusal
from tests.ir.sized_ir import one_step, placeholder, platform, refused, render_text, sample, task

LATER = {"taskOutputParameter": {"producerTask": "plan", "outputParameterKey": "labels"}}


@pytest.mark.parametrize(
    ("spec", "field", "named"),
    [
        (
            {"resources": {"requests": {"ephemeral-storage": "1Gi"}}},
            "resources.requests.ephemeral-storage",
            "no field",
        ),
        (
            {"steps": {"train": {"limits": {"hugepages-2Mi": "4Mi"}}}},
            "steps.train.limits.hugepages-2Mi",
            "no field",
        ),
        ({"resources": {"gpu": 1, "limits": {"rdma/hca": 1}}}, "resources.", "rdma/hca"),
        ({"entrypoint": "inner"}, "entrypoint", "root"),
        ({"capture": ["path"]}, "capture", "return the value"),
    ],
)
def test_what_v2_has_no_field_for(spec, field, named):
    (problem,) = refused(one_step(), **spec).problems
    assert problem.reason == "Unsupported"
    assert str(problem).startswith(f"spec.{field}")
    assert named in problem.message


@pytest.mark.parametrize(
    ("compiled", "size"),
    [
        ({"nodeSelector": {"nodeSelectorJson": LATER}}, {"nodeSelector": {"pool": "gpu"}}),
        ({"pvcMount": [{"constant": "data", "mountPath": "/dev/shm/"}]}, {"sharedMemory": "1Gi"}),
    ],
)
def test_what_cannot_be_added_to_the_compiled_settings(compiled, size):
    (problem,) = refused(one_step(), platform(**compiled), resources=size).problems
    assert (problem.reason, problem.field[:3]) == ("Unsupported", ("spec", "resources", *size))


def test_a_task_with_no_pod_cannot_be_named():
    assert "no container to size" in str(
        refused(one_step(image="argostub/createpvc"), steps={"train": {"cpu": 1}})
    )


def test_a_count_is_checked_though_its_device_is_left_to_run_time():
    accelerator = {"resourceType": placeholder("device"), "resourceCount": "0.5"}
    assert "not a whole number" in str(refused(one_step({"accelerator": accelerator}, {"device": LATER})))


def test_a_placeholder_that_nothing_would_fill():
    ir = one_step({"resourceCpuRequest": placeholder("cpu")}, {"cpu": {"componentInputParameter": "absent"}})
    assert "takes cpu from an input that nothing supplies" in str(refused(ir))


def doubling(levels):
    ir = one_step()
    for level in range(levels):
        ir["components"][f"comp-{level}"] = ir["root"]
        ir["root"] = {"dag": {"tasks": {key: task(f"comp-{level}") for key in "ab"}}}
    return ir


BROKEN = {
    "runs only 2.1.0": [one_step() | {"schemaVersion": "2.0.0"}],
    "root has no tasks": [one_step() | {"root": {}}],
    '"comp-train", which it lacks': [one_step() | {"components": {}}],
    '"exec-train", which it lacks': [one_step() | {"deploymentSpec": {}}],
    "contains itself": [one_step() | {"components": {"comp-train": one_step()["root"]}}],
    "components is not a mapping": [one_step() | {"components": []}],
    "holds 2 KFP v2 pipelines": [one_step(), one_step()],
    "more than 20,000 tasks": [doubling(40)],
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_ir(cause):
    refusal = refused(*BROKEN[cause])
    assert refusal.reason == "InvalidPipeline"
    assert cause in str(refusal)


def slots(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from slots(value)


def test_a_mangled_ir_gives_no_other_exception():
    ir = sample("kfp2-parameters")
    component = ir["components"]["comp-train-model"]
    component["taskConfigPassthroughs"] = [{"field": "RESOURCES", "applyToTask": True}]
    ir["deploymentSpec"]["executors"]["exec-train"] = ir["deploymentSpec"]["executors"].pop(
        "exec-train-model"
    )
    component["executorLabel"] = "exec-train"
    given = {"componentInputParameter": "s", "parameterExpressionSelector": 'parseJson(string_value)["a"]'}
    pod = platform(
        nodeSelector={"labels": {"a": "b"}},
        tolerations=[{"key": "a"}, {"tolerationJson": given}],
        emptyDirMounts=[{"volumeName": "shm", "mountPath": "/dev/shm", "sizeLimit": "1Gi"}],
        pvcMount=[{"pvcNameParameter": {"runtimeValue": {"constant": "data"}}}],
        activeDeadlineSeconds="60",
    )
    originals = [
        json.dumps([ir, pod]),
        json.dumps([sample("kfp2-fixed")]),
        json.dumps([sample("kfp2-nested")]),
    ]
    junk = [None, True, 0, -1, 1e300, 0.5, "", "x", "{{", "²", [], [None], [[]], {}, {"x": None}, {"x": {}}]
    size = {"cpu": 3, "gpu": 1, "sharedMemory": "1Gi", "nodeSelector": {"a": "c"}}
    specs = [
        {},
        {"resources": size, "cache": False},
        {"steps": {"tr*": {"gpu": 0}}, "parameters": {"gpu": "2"}},
    ]
    rng, rendered = random.Random(6), 0
    for _ in range(2000):
        documents = json.loads(rng.choice(originals[:1] * 3 + originals))
        for node, key in rng.sample(list(slots(documents)), rng.randint(1, 2)):
            node[key] = rng.choice(junk)
        with suppress(Refusal):
            json.dumps(render_text(json.dumps(documents), **rng.choice(specs)).documents, allow_nan=False)
            rendered += 1
    assert 200 < rendered < 1800


@pytest.mark.parametrize(
    ("compiled", "entry", "words"),
    [
        ({}, {"sharedMemory": "1Gi"}, "cannot change sharedMemory"),
        ({"nodeAffinity": [{"weight": 1}]}, {"inheritPlacement": False}, "cannot change the node affinity"),
        (
            {"tolerations": [{"tolerationJson": LATER}]},
            {"tolerations": [{"operator": "Exists"}]},
            "a parameter",
        ),
    ],
)
def test_what_a_fallback_cannot_change(compiled, entry, words):
    (problem,) = refused(one_step(), platform(**compiled), steps={"train": {"fallback": [entry]}}).problems
    assert problem.reason == "Unsupported"
    assert "spec.steps.train.fallback[0]" in problem.message and words in problem.message
