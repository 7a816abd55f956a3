import pytest

from tests.starting.objects import sweep, template


@pytest.mark.parametrize("kind", ["run", "szr", "sizedrun.pipefit.dev"])
def test_every_command_takes_every_spelling_of_a_run(pipefit, recorded, kind):
    recorded.finished("success", name="a")
    assert pipefit("outputs", f"{kind}/a", "-k", "rows").out == "42\n"
    assert pipefit("logs", f"{kind}/a") == pipefit("logs", "a")
    assert pipefit("get", f"{kind}/a", "--attempt=1").status == 0
    assert len(pipefit("outputs", f"{kind}/a", "a").rows) == 2
    assert pipefit("rerun", f"{kind}/a").out == "a\n"


def test_a_name_with_a_kind_means_no_other_kind(pipefit, kube, namespace):
    kube.create(sweep(suspend=True), namespace)
    assert 'there is no run "grid"' in pipefit("outputs", "szr/grid").error
    assert '"sweep" is no kind that will do here' in pipefit("logs", "sweep/grid").error


@pytest.mark.parametrize("verb", ["suspend", "resume"])
def test_a_refusal_names_what_was_asked(pipefit, kube, namespace, verb):
    kube.create(template(), namespace)
    assert f"template sized has no {verb};" in pipefit(verb, "template/sized").error
