"""examples/taxi without a cluster. tests/e2e/test_taxi.py runs it."""

import ast
import tarfile

import yaml

from tests.harness.programs import ROOT

FOLDER = ROOT / "examples/taxi"


def function_bodies(source):
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return {function.name: [ast.dump(statement) for statement in function.body] for function in functions}


def test_the_package_holds_the_steps_as_the_source_has_them():
    written = function_bodies((FOLDER / "pipeline.py").read_text())
    del written["taxi"]
    with tarfile.open(FOLDER / "pipeline.tar.gz") as package:
        templates = yaml.safe_load(package.extractfile("pipeline.yaml"))["spec"]["templates"]
    compiled = {}
    for template in templates:
        if "container" in template:
            compiled |= function_bodies(template["container"]["command"][-1])
    assert {name: compiled.get(name) for name in written} == written
