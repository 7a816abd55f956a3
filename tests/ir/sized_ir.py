"""Builds small IRs, sizes them, and reads the result through kfp's own protobuf definitions."""

import json

import pytest
import yaml
from google.protobuf.json_format import ParseDict
from kfp.pipeline_spec import pipeline_spec_pb2 as proto

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.problems import Refusal
from pipefit.api.references import References
from pipefit.pipelines.render import render
from tests.harness.programs import ROOT


def sample(name):
    return yaml.safe_load((ROOT / "tests/inputs" / f"{name}.yaml").read_text())


def placeholder(name):
    return f"{{{{$.inputs.parameters['{name}']}}}}"


def task(component, **inputs):
    return {"componentRef": {"name": component}, "inputs": {"parameters": inputs}}


def one_step(resources=None, inputs=None, declared=None, **container):
    """A pipeline whose one task, `train`, runs the executor `exec-train`."""
    container = {"image": "x", **({"resources": resources} if resources else {}), **container}
    return {
        "pipelineInfo": {"name": "demo"},
        "schemaVersion": "2.1.0",
        "root": {
            "dag": {"tasks": {"train": task("comp-train", **inputs or {})}},
            "inputDefinitions": {"parameters": declared or {}},
        },
        "components": {"comp-train": {"executorLabel": "exec-train"}},
        "deploymentSpec": {"executors": {"exec-train": {"container": container}}},
    }


def platform(**settings):
    return {"platforms": {"kubernetes": {"deploymentSpec": {"executors": {"exec-train": settings}}}}}


def render_text(text, **spec):
    return render(parse_spec({"pipeline": {"inline": text}, **spec}), References(), {})


def sized(*documents, **spec):
    rendered = render_text("\n".join(map(json.dumps, documents)), **spec)
    parse_as_kfp_does(rendered.documents)
    return rendered


def refused(*documents, **spec):
    with pytest.raises(Refusal) as caught:
        sized(*documents, **spec)
    return caught.value


def parse_as_kfp_does(documents):
    """`deploymentSpec` is a free-form Struct in the outer message, so it is parsed a second time."""
    ParseDict(documents[0], proto.PipelineSpec())
    ParseDict(documents[0]["deploymentSpec"], proto.PipelineDeploymentConfig())
    for document in documents[1:]:
        ParseDict(document, proto.PlatformSpec())


def containers(ir, component=None, path=""):
    """By task path, following references as KFP's backend does."""
    found = {}
    for key, called in (component or ir["root"])["dag"].get("tasks", {}).items():
        inner = ir["components"][called["componentRef"]["name"]]
        if "dag" in inner:
            found |= containers(ir, inner, f"{path}{key}/")
        elif container := ir["deploymentSpec"]["executors"][inner["executorLabel"]].get("container"):
            found[path + key] = container
    return found


def resources(rendered):
    return {path: container.get("resources") for path, container in containers(rendered.documents[0]).items()}


def settings(rendered):
    return rendered.documents[1]["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
