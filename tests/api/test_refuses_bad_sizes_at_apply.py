"""The admission policy on a real API server, and the operator's own checks beside it."""

import random

import pytest
import yaml

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.problems import Refusal
from pipefit.api.spec import MAX_LISTED_SIZES, MAX_STEP_KEYS
from tests.api.amounts import size
from tests.harness.kube import ApiError

SOURCE = {"pipeline": {"configMapRef": {"name": "absent"}}}


def run(**spec):
    return {
        "apiVersion": "pipefit.dev/v1alpha1",
        "kind": "SizedRun",
        "metadata": {"name": "run"},
        "spec": SOURCE | spec,
    }


def server_says(kube, manifest):
    try:
        kube.create(manifest, "default", dry_run=True)
    except ApiError as error:
        assert error.status == 422, error
        return error.message
    return None


def operator_says(manifest):
    try:
        parse_spec(manifest["spec"])
    except Refusal as refusal:
        return str(refusal)
    return None


@pytest.mark.parametrize(
    "text",
    [
        "{cpu: 16, memory: 32G, gpu: 1}",
        "{cpu: 0.5}",
        '{cpu: "0.5", memory: 1.5Gi}',
        "{cpu: 500m, memory: 1e9}",
        "{memory: 1.0e+9, gpu: 0}",
        "{requests: {cpu: 1, ephemeral-storage: 1Gi}, limits: {cpu: 1000m, amd.com/gpu: 2}}",
    ],
)
def test_kubectl_apply_accepts_a_size_as_people_write_it(kube, text):
    manifest = yaml.safe_dump(run(resources="SIZE")).replace("SIZE", text)
    applied = kube.kubectl("apply", "--dry-run=server", "-f", "-", input=manifest)
    assert "sizedrun.pipefit.dev/run created" in applied.stdout
    assert operator_says(yaml.safe_load(manifest)) is None


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"memory": "32GB"}, 'memory: "32GB" is not a Kubernetes quantity; did you mean 32G or 32Gi?'),
        ({"memory": "500K"}, 'memory: "500K" is not a Kubernetes quantity; did you mean 500k or 500Ki?'),
        ({"memory": "4gib"}, 'memory: "4gib" is not a Kubernetes quantity; did you mean 4Gi?'),
        ({"cpu": "4 cores"}, 'cpu: "4 cores" is not a Kubernetes quantity; did you mean 4?'),
        ({"cpu": True}, 'cpu: "true" is not a Kubernetes quantity; write a number'),
        ({"cpu": -1}, 'cpu: "-1" is negative; write an amount of 0 or more'),
        ({"gpu": 0.5}, 'gpu: "0.5" is not a whole number; devices cannot be split, so write 1'),
        ({"memory": 32}, 'memory: "32" is in bytes; did you mean 32Gi or 32Mi?'),
        ({"memory": "512m"}, 'memory: "512m" is in thousandths of a byte; did you mean 512Mi?'),
        ({"memory": "8Ei"}, 'memory: "8Ei" is too large for Kubernetes; write less than 8Ei'),
        (
            {"cpu": "500M"},
            'cpu: "500M" has a unit of memory, which makes it a vast number of CPUs; did you mean 500m?',
        ),
        ({"sharedMemory": "1GB"}, 'sharedMemory: "1GB" is not a Kubernetes quantity'),
        ({"cpu": 4, "limits": {"cpu": 2}}, 'cpu: "4" is above the limit "2"; lower it or raise the limit'),
        (
            {"cpu": 4, "requests": {"cpu": 4}},
            'cpu: "4" is short for requests.cpu, also set; keep one of them',
        ),
        ({"limits": {"gpu": 1}}, 'limits.gpu: "gpu" is not a resource name; did you mean nvidia.com/gpu?'),
        (
            {"memory": "8Gi", "oomRetry": {"maxMemory": "4Gi"}},
            'memory: "8Gi" is above oomRetry.maxMemory "4Gi"',
        ),
    ],
)
def test_a_bad_size_is_refused_with_its_field_and_the_fix(kube, wrong, message):
    for field, manifest in (
        ("resources", run(resources=wrong)),
        ("steps.train", run(steps={"train": wrong})),
        ("resources.fallback[0]", run(resources={"fallback": [wrong]})),
        ("steps.train.fallback[7]", run(steps={"train": {"fallback": [*[{"cpu": 1}] * 7, wrong]}})),
    ):
        assert f"spec.{field}.{message}" in server_says(kube, manifest)
        assert f"spec.{field}.{message}" in operator_says(manifest)
    assert f"spec.{message}" in server_says(kube, run() | {"kind": "SizeProfile", "spec": wrong})


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ({}, "it names no source"),
        ({"inline": "x", "configMapRef": {"name": "x"}}, "it has inline and configMapRef"),
    ],
)
def test_a_run_names_exactly_one_source(kube, source, found):
    for message in (server_says(kube, run(pipeline=source)), operator_says(run(pipeline=source))):
        assert f"spec.pipeline: {found}; set exactly one of inline, configMapRef" in message


def test_the_policy_and_the_operator_agree_on_generated_sizes(kube):
    chance = random.Random(7)
    accepted = 0
    for manifest in (run(resources=size(chance)) for _ in range(400)):
        server, operator = server_says(kube, manifest), operator_says(manifest)
        assert (server is None) == (operator is None), (manifest["spec"], server, operator)
        assert server is None or "spec.resources." in server, (manifest["spec"], server)
        accepted += server is None
    assert 100 < accepted < 300


def test_the_policy_can_afford_the_most_steps_that_a_run_may_have(kube):
    full = {"cpu": 2, "memory": "4Gi", "gpu": 1, "sharedMemory": "1Gi", "limits": {"cpu": 4, "memory": "8Gi"}}
    steps = {f"step-{number}": full for number in range(MAX_STEP_KEYS)}
    assert "spec.steps.step-77.memory" in server_says(kube, run(steps=steps | {"step-77": {"memory": "4GB"}}))
    steps = dict.fromkeys(steps, full | {"fallback": [full] * (MAX_LISTED_SIZES // MAX_STEP_KEYS)})
    assert server_says(kube, run(steps=steps)) is None


def test_more_fallback_sizes_than_the_policy_could_check_are_refused_for_their_number(kube):
    manifest = run(steps={f"step-{number}": {"fallback": [{"cpu": 1}] * 8} for number in range(63)})
    for message in (server_says(kube, manifest), operator_says(manifest)):
        assert "spec.steps: it has 504 fallback sizes, and a run may have 500; let steps share" in message


def test_cases_are_checked_and_counted_like_fallback_sizes(kube):
    fine = {"match": {"n": 1}, "cpu": 2, "memory": "4Gi", "gpu": 1, "limits": {"cpu": 4, "memory": "8Gi"}}
    many = {f"step-{number}": {"byInput": [fine] * 25} for number in range(20)}
    assert server_says(kube, run(steps=many)) is None
    for spec, message in (
        (
            {"steps": {"a": {"byInput": [*[fine] * 31, fine | {"memory": "4GB"}]}}},
            'a.byInput[31].memory: "4GB" is',
        ),
        ({"steps": {"a": {"byInput": [fine | {"cpu": 5}]}}}, 'a.byInput[0].cpu: "5" is above the limit'),
        ({"resources": {"byInput": [fine]}}, "spec.resources.byInput: each step has inputs of its own"),
        (
            {"steps": many | {"a": {"fallback": [{"cpu": 1}]}}},
            "it has 501 cases of byInput and fallback sizes",
        ),
    ):
        assert message in server_says(kube, run(**spec))
        assert message in operator_says(run(**spec))


def test_a_null_in_a_fallback_entry_is_no_value(kube):
    manifest = run(steps={"train": {"fallback": [{"cpu": None, "limits": {"cpu": None}}]}})
    assert (server_says(kube, manifest), operator_says(manifest)) == (None, None)


def test_a_misspelt_field_is_refused_by_kubectl_and_by_the_operator(kube):
    manifest = run(resources={"memroy": "4Gi"})
    applied = kube.kubectl("apply", "--dry-run=server", "-f", "-", input=manifest, check=False)
    assert 'unknown field "spec.resources.memroy"' in applied.stderr
    assert 'spec.resources.memroy: there is no such field; did you mean "memory"?' in operator_says(manifest)


@pytest.mark.parametrize(
    "spec",
    [
        {"activeDeadlineSeconds": "60"},
        {"workflowTTLSeconds": "60"},
        {"suspend": "true"},
        {"resources": {"oomRetry": {"maxMemory": "1Gi", "factor": "2"}}},
        {"resources": {"tolerations": [{"key": "a", "effect": "NoExecute", "tolerationSeconds": "60"}]}},
    ],
)
def test_what_the_schema_refuses_for_its_quotes_is_refused_offline_too(kube, spec):
    assert "must be of type" in server_says(kube, run(**spec))
    assert "without quotes" in operator_says(run(**spec))


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ({"cpu": 2}, "spec.cpu: there is no such field; put it under spec.resources"),
        ({"steps": {"train": {"resources": {"limits": {}}}}}, "write requests and limits here directly"),
        ({"parameters": [{"name": "epochs"}]}, "a list will not do; write a mapping, such as {epochs: 10}"),
        (
            {"resources": {"fallback": [{"fallbackAfterSeconds": 5}]}},
            "fallback[0].fallbackAfterSeconds: there is no such field; put it directly under",
        ),
        ({"resources": {"fallback": [{"memroy": 1}]}}, 'did you mean "memory"?'),
        ({"resources": {"fallback": {"gpu": 1}}}, "fallback: a mapping will not do; write a list"),
        ({"entrypoint": True}, 'spec.entrypoint: "true" will not do; write text'),
    ],
)
def test_a_habit_from_pods_or_workflows_gets_the_way_to_write_it_here(spec, advice):
    assert advice in operator_says(run(**spec))
