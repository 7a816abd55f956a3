import pytest

from pipefit.api.definition import definition_hash, part_hashes
from pipefit.api.names import workflow_name
from pipefit.api.spec import SizedRunSpec

BASE = {
    "pipeline": {"configMapRef": {"name": "taxi"}},
    "resources": {"cpu": 2, "memory": "1Gi"},
    "parameters": {"n": 10},
}

DEFINING = {
    "pipeline": {"configMapRef": {"name": "taxi", "key": "other.yaml"}},
    "parameters": {"n": 11, "layers": [1, {"a": None}]},
    "resources": {"cpu": 2, "memory": "1G", "oomRetry": {"maxMemory": "8Gi"}},
    "steps": {
        "train": {"gpu": 0, "profile": "big", "nodeSelector": {"a": "b"}, "tolerations": [{"key": "k"}]}
    },
    "serviceAccountName": "runner",
    "entrypoint": "other",
    "kubeflow": {},
    "cache": False,
    "capture": ["path"],
    "activeDeadlineSeconds": 60,
    "rerunToken": "1",
}
CONTROLS = {"updatePolicy": "Replace", "suspend": True, "cancel": True, "workflowTTLSeconds": 0}
CONTROLS |= {"measure": False, "usageKey": "other", "retryFrom": ["train"], "queue": {"name": "team"}}
RELEASED = dict(DEFINING)
DEFINING |= {"retryToken": "1"}


def test_every_field_is_either_defining_or_a_control():
    assert {field.alias for field in SizedRunSpec.model_fields.values()} == {*DEFINING, *CONTROLS}


@pytest.mark.parametrize("field", DEFINING)
def test_an_edit_of_a_defining_field_changes_the_digest(field):
    assert definition_hash(BASE | {field: DEFINING[field]}) != definition_hash(BASE)


@pytest.mark.parametrize(
    "same",
    [
        CONTROLS,
        {"resources": {"cpu": "2000m", "memory": "1024Mi"}},
        {"resources": {"requests": {"cpu": 2.0, "memory": 1073741824}, "limits": {}}},
        {"parameters": {"n": "10"}},
        {"steps": {}, "capture": [], "rerunToken": ""},
    ],
)
def test_a_control_or_another_spelling_keeps_the_digest(same):
    assert definition_hash(BASE | same) == definition_hash(BASE)


def test_cases_define_a_run_as_sizes_in_their_order_whatever_their_spelling():
    def spec(*cases):
        return BASE | {"steps": {"train": {"byInput": [{"match": {"n": n}, "memory": m} for n, m in cases]}}}

    first = spec((1, "1Gi"), ("*", "2Gi"))
    assert definition_hash(first) == definition_hash(spec(("1", "1024Mi"), ("*", "2Gi")))
    assert definition_hash(spec()) == definition_hash(BASE | {"steps": {"train": {}}})
    before = part_hashes(first)
    for edit in (
        spec(("*", "2Gi"), (1, "1Gi")),
        spec((2, "1Gi"), ("*", "2Gi")),
        spec((1, "3Gi"), ("*", "2Gi")),
    ):
        assert [name for name, digest in part_hashes(edit).items() if digest != before[name]] == ["sizes"]


def test_digests_and_names_never_change_between_releases():
    """If this fails, an upgrade would start stored runs again. Change the code, not these values."""
    assert definition_hash(BASE) == "fdb587abc29a1e4d"
    assert definition_hash(BASE | RELEASED) == "d92d9fb11d2188cd"
    assert workflow_name("taxi", "0b7c1b5e-7a57-4c2f-9d0e-3f6f5d1c2a44", 2) == "taxi-eb037b90-2"


def test_a_long_name_gives_a_workflow_name_that_argo_takes():
    names = {workflow_name("a.b-" * 60 + "c", uid, attempt) for uid in "xy" for attempt in (1, 10, 12345)}
    assert len(names) == 6
    assert all(len(name) <= 63 and "." not in name and "--" not in name for name in names)
