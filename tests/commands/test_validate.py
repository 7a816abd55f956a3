import copy
import difflib
import random
import re
import shlex
from textwrap import indent

import pytest
import yaml

from tests.commands.manifests import config_map_text, line_of, run_text, sample, write
from tests.harness.programs import ROOT
from tests.ir.test_refusing_by_name import slots

PIPELINE = config_map_text(sample("argo-templated"))
CONFLICTING = sample("kfp1-request-above-limit")


def places(result):
    return [line.split(": ")[:2] for line in result.err.splitlines()]


def test_sound_files_pass(pipefit):
    result = pipefit("validate", write("a.yaml", run_text(), PIPELINE, "apiVersion: v1\nkind: Service\n"))
    assert result == (0, "1 object checked: 0 errors, 0 warnings\n", "")


def test_a_bad_fallback_entry_has_its_line_and_hides_no_other_problem(pipefit):
    spec = """\
    steps:
      trian: {cpu: 1}
      train:
        fallback:
          - {cpu: 1}
          - {memory: 32GB}
          - {memroy: 1Gi}
    """
    result = pipefit("validate", write("a.yaml", run_text(spec)), write("b.yaml", PIPELINE))
    assert places(result) == [[f"a.yaml:{line}", "error"] for line in (8, 12, 13)]
    assert 'train.fallback[1].memory: "32GB" is not a Kubernetes quantity; did you mean 32G' in result.err


def test_every_problem_has_its_file_and_line(pipefit):
    spec = """\
    parameters:
      gpu_limits: 1
    resources:
      cpu: 500M
      memory: 32GB
    steps:
      trian:
        gpu: 0.5
      prepare:
        cpus: 1
    """
    profile = (
        "apiVersion: pipefit.dev/v1alpha1\nkind: SizeProfile\nmetadata: {name: big}\nspec:\n  memory: 32\n"
    )
    files = (
        write("a.yaml", run_text(spec)),
        write("b.yaml", PIPELINE, profile),
        write("c.yaml", "a: 1\n\tb: 2"),
    )
    result = pipefit("validate", *files, "d.yaml")
    in_run = [f"a.yaml:{line}" for line in (8, 10, 11, 13, 14, 16)]
    expected = [*in_run, f"b.yaml:{line_of('b.yaml', 'memory: 32')}", "c.yaml:2", "d.yaml"]
    assert places(result) == [[place, "error"] for place in expected]
    assert result.status == 1


@pytest.mark.parametrize(
    "documents",
    [
        [run_text(), config_map_text(CONFLICTING)],
        [run_text(source="inline: |\n" + indent(CONFLICTING, "  "))],
        [CONFLICTING],
    ],
    ids=["ConfigMap", "inline", "alone"],
)
def test_a_fault_of_the_pipeline_is_shown_at_its_template(pipefit, documents):
    result = pipefit("validate", write("a.yaml", *documents))
    assert places(result) == [[f"a.yaml:{line_of('a.yaml', '- name: train')}", "error"]]


def test_broken_yaml_inside_a_config_map_is_shown_at_its_line_of_the_file(pipefit):
    write("map.yaml", config_map_text("kind: Workflow\nspec:\n  a: b: c\n"))
    assert places(pipefit("validate", write("run.yaml", run_text()), "map.yaml")) == [["map.yaml:8", "error"]]


@pytest.mark.parametrize(
    ("written", "slip", "line", "advice"),
    [
        ("v1alpha1", "v1", 1, "write pipefit.dev/v1alpha1"),
        ("SizedRun", "SizeRun", 2, 'did you mean "SizedRun"?'),
        ("{name: train}\nspec", "{name: Train_1}\nspec", 3, "lower-case"),
        ("{name: train}\nspec", "{name: a, labels: {version: 1}}\nspec", 3, "put it in quotes"),
        ("  resources", "resources", 7, "indent it under spec"),
        ("{cpu: 1}", "{cpu: 1}\n  resources: {memory: 1Gi}", 8, "repeats that on line 7"),
        ("Ref: {name: train}", "Ref: {name: train, key: other}", 6, "pipeline.yaml"),
    ],
)
def test_a_slip_around_the_spec(pipefit, written, slip, line, advice):
    run = run_text("resources: {cpu: 1}").replace(written, slip)
    result = pipefit("validate", write("a.yaml", run, PIPELINE))
    assert places(result) == [[f"a.yaml:{line}", "error"]]
    assert advice in result.err


def test_an_absent_object_fails_only_when_strict(pipefit):
    result = pipefit("validate", write("runs/a.yaml", run_text("steps: {absent: {cpu: 1}}")), "argo.yaml")
    assert (result.status, places(result)) == (0, [["runs/a.yaml:6", "warning"]])
    assert pipefit("validate", "runs/a.yaml", "--strict").status == 1


def test_an_absent_profile_does_not_hide_a_wrong_step(pipefit):
    run = run_text("resources: {profile: big}\nsteps: {trian: {cpu: 1}}")
    result = pipefit("validate", write("a.yaml", run, PIPELINE))
    assert places(result) == [["a.yaml:7", "warning"], ["a.yaml:8", "error"]]


def test_files_with_nothing_to_check_say_so(pipefit):
    result = pipefit("validate", write("a.yaml", "name: something else"))
    assert (result.status, "there is no SizedRun" in result.err) == (0, True)
    assert pipefit("validate", "a.yaml", "--strict").status == 1


@pytest.mark.parametrize(("written", "read"), [("1.10", "1.1"), ("010", "8"), ("no", "false"), ("1e3", None)])
def test_a_parameter_that_yaml_changes_is_a_warning(pipefit, written, read):
    run = run_text(f"parameters: {{s: {written}}}")
    result = pipefit("validate", write("a.yaml", run, config_map_text(sample("kfp2-parameters"))))
    advice = f"YAML reads {written} as {read}; put it in quotes to keep it"
    expected = f"a.yaml:7: warning: spec.parameters.s: {advice}\n" if read else ""
    assert (result.status, result.err) == (0, expected)


def test_a_pipe_whose_first_command_failed_does_not_pass(pipefit):
    assert places(pipefit("validate", "-")) == [["<stdin>", "error"]]


def test_a_fault_of_a_compiled_file_is_shown_in_that_file(pipefit):
    write("runs/ir.yaml", sample("kfp2-nested").replace("2.1.0", "2.0.0"))
    write("runs/run.yaml", run_text())
    assert places(pipefit("validate", "runs")) == [
        ["runs/ir.yaml:3", "error"],
        ["runs/run.yaml:5", "warning"],
    ]


def test_a_kustomize_patch_needs_no_pipeline_but_sound_values(pipefit):
    patch = run_text().partition("pipeline:")[0] + "resources: {memory: 4GB}"
    assert "spec.pipeline" in pipefit("validate", write("prod/size.yaml", patch)).err
    write("prod/kustomization.yaml", "patches: [{path: size.yaml}]")
    assert places(pipefit("validate", "prod/size.yaml")) == [["prod/size.yaml:5", "error"]]


def test_the_hook_passes_this_projects_examples(pipefit):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    files = [file for file in (ROOT / "examples").rglob("*") if re.search(hook["files"], file.name)]
    program, *arguments = shlex.split(hook["entry"])
    result = pipefit(*arguments, *files)
    assert (program, result.status) == ("pipefit", 0), result.err
    assert "objects checked: 0 errors" in result.out


def test_mangled_manifests_give_no_other_exception(pipefit):
    spec = "parameters: {gpu_limit: 1}\nresources: {profile: big}\nsteps: {train: {limits: {cpu: 2}}}"
    head = {"apiVersion": "pipefit.dev/v1alpha1", "metadata": {"name": "big"}}
    originals = [
        yaml.safe_load(run_text(spec, name="a, namespace: b, labels: {c: d}")),
        yaml.safe_load(PIPELINE),
        head | {"kind": "SizeProfile", "spec": {"cpu": 1, "tolerations": [{"key": "a"}]}},
        head
        | {
            "apiVersion": "v1",
            "kind": "LimitRange",
            "spec": {"limits": [{"type": "Container", "max": {"cpu": 4}}]},
        },
    ]
    junk = [None, True, -1, 0.5, "", "x", "\x1b[2J", [], ["x"], {}, {"x": None}, {"x": {"x": []}}]
    rng, statuses = random.Random(3), []
    for _ in range(250):
        documents = copy.deepcopy(originals)
        for node, key in rng.sample(list(slots(documents)), rng.randint(1, 2)):
            node[key] = copy.deepcopy(rng.choice(junk))
        command = rng.choice([["validate"], ["render"], ["render", "--diff"]])
        result = pipefit(*command, "-", input=yaml.dump_all(documents, Dumper=yaml.CSafeDumper))
        assert "\x1b" not in result.out + result.err
        statuses.append(result.status)
    assert set(statuses) == {0, 1}


def test_the_work_for_a_run_does_not_grow_with_the_number_of_runs(pipefit, monkeypatch):
    compared = []
    real = difflib.get_close_matches
    monkeypatch.setattr(
        difflib, "get_close_matches", lambda a, b, n: compared.append(len(b)) or real(a, b, n)
    )
    runs = [run_text(name=f"run-{n}", source=f"configMapRef: {{name: job-{n:03}x}}") for n in range(300)]
    maps = [config_map_text("{}\n", f"name: job-{n:03}") for n in range(300)]
    result = pipefit("validate", write("all.yaml", *runs, *maps))
    assert '"job-123x"; did you mean "job-123"?' in result.err and max(compared) <= 30
