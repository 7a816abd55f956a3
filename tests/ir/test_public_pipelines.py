"""The test data of KFP's own compiler."""

import os
from pathlib import Path

import pytest
import yaml

from pipefit.documents.yaml_text import dump_yaml
from tests.ir.sized_ir import containers, parse_as_kfp_does, render_text

CORPUS = os.environ.get("PIPEFIT_CORPUS")
FILES = sorted(Path(CORPUS, "kfp-v2").rglob("*.yaml")) if CORPUS else []
EXAMPLES = {
    "STRING": "1",
    "NUMBER_INTEGER": 1,
    "NUMBER_DOUBLE": 0.5,
    "BOOLEAN": True,
    "LIST": [],
    "STRUCT": {},
}
SIZE = {
    "cpuRequest": 3,
    "resourceCpuRequest": "3",
    "memoryRequest": 5.36870912,
    "resourceMemoryRequest": "5Gi",
}


def load(text):
    return list(yaml.load_all(text, yaml.CSafeLoader))


@pytest.mark.skipif(not CORPUS, reason="PIPEFIT_CORPUS does not name the folder of public pipelines")
@pytest.mark.parametrize("file", FILES or [None], ids=lambda file: file and file.name)
def test_every_executor_is_sized_and_all_else_stays(file):
    original = load(text := file.read_text())
    declared = original[0]["root"].get("inputDefinitions", {}).get("parameters", {})
    required = {
        name: (found.get("literals") or [EXAMPLES[found["parameterType"]]])[0]
        for name, found in declared.items()
        if "defaultValue" not in found and not found.get("isOptional")
    }
    rendered = render_text(text, parameters=required, resources={"cpu": 3, "memory": "5Gi"})

    printed = load(dump_yaml(rendered.documents))
    parse_as_kfp_does(printed)
    pods = {path: c for path, c in containers(printed[0]).items() if not c["image"].startswith("argostub/")}
    assert pods.keys() == {step.name for step in rendered.steps}
    for container in pods.values():
        assert SIZE.items() <= container["resources"].items()
    for container in (*containers(printed[0]).values(), *containers(original[0]).values()):
        container.pop("resources", None)
    assert printed == original
