"""Manifests as text, so that a test knows the line of each field."""

from pathlib import Path
from textwrap import dedent, indent

from tests.harness.programs import ROOT


def sample(name):
    return (ROOT / "tests/inputs" / f"{name}.yaml").read_text()


def run_text(spec="", name="train", source="configMapRef: {name: train}"):
    """`spec` starts on line 7, if the source is one line."""
    head = f"apiVersion: pipefit.dev/v1alpha1\nkind: SizedRun\nmetadata: {{name: {name}}}\nspec:\n"
    return f"{head}  pipeline:\n{indent(source, '    ')}\n{indent(dedent(spec), '  ')}\n"


def config_map_text(pipeline, metadata="name: train"):
    """The pipeline starts on line 6."""
    head = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{{metadata}}}\ndata:\n  pipeline.yaml: |\n"
    return head + indent(pipeline, "    ")


def write(name, *documents):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text("---\n".join(documents))
    return name


def line_of(name, text):
    return next(n for n, line in enumerate(Path(name).read_text().splitlines(), 1) if text in line)


def resources_of(workflow):
    templates = workflow["spec"]["templates"]
    return {t["name"]: t["container"].get("resources") for t in templates if "container" in t}
