"""Short ways to write a Workflow, size it, and ask what its pods get."""

import json
from pathlib import Path

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.problems import Refusal
from pipefit.api.references import Reference, References
from pipefit.pipelines.render import render
from tests.sizing.argo_stand_in import gets, pods_of

INPUTS = Path(__file__).parents[1] / "inputs"
GPU = "nvidia.com/gpu"
IMAGE = "localhost/busybox:1"


def parameters(given):
    return {"parameters": [{"name": k} | ({} if v is None else {"value": v}) for k, v in given.items()]}


def container(requests=None, limits=None, **fields):
    resources = {side: block for side, block in (("requests", requests), ("limits", limits)) if block}
    return {"image": IMAGE, "command": ["true"]} | ({"resources": resources} if resources else {}) | fields


def step(name, requests=None, limits=None, inputs=(), **fields):
    template = {"name": name, "container": container(requests, limits)} if name else {}
    template.setdefault("container", container(requests, limits))
    return template | ({"inputs": parameters(dict.fromkeys(inputs))} if inputs else {}) | fields


def task(name, template=None, given=None, **fields):
    call = {} if fields.keys() & {"inline", "templateRef"} else {"template": template or name}
    return {"name": name} | call | ({"arguments": parameters(given)} if given else {}) | fields


def dag(name, *tasks, inputs=(), **fields):
    tasks = [task(each) if isinstance(each, str) else each for each in tasks]
    declared = {"inputs": parameters(dict.fromkeys(inputs))} if inputs else {}
    return {"name": name, "dag": {"tasks": tasks}} | declared | fields


def workflow(*templates, given=None, kind="Workflow", name="demo", **fields):
    """The first template is the entrypoint."""
    spec = {"entrypoint": templates[0]["name"], "templates": list(templates)} if templates else {}
    spec |= ({"arguments": parameters(given)} if given else {}) | fields
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def library(name, *templates, kind="WorkflowTemplate", **fields):
    return workflow(*templates, kind=kind, name=name, **fields)


def patch(requests=None, limits=None, name="main", **fields):
    resources = container(requests, limits).get("resources")
    return json.dumps(
        ({"containers": [{"name": name, "resources": resources}]} if resources else {}) | fields
    )


def references(cluster):
    return References({Reference(each["kind"], each["metadata"]["name"]): each for each in cluster})


def rendered(pipeline, cluster=(), default_limits=None, **spec):
    """`pipeline` is a document, a list of them, their text, or a `spec.pipeline`."""
    if isinstance(pipeline, list) or (isinstance(pipeline, dict) and "kind" in pipeline):
        pipeline = "\n---\n".join(map(json.dumps, pipeline if isinstance(pipeline, list) else [pipeline]))
    source = {"inline": pipeline} if isinstance(pipeline, str) else pipeline
    return render(parse_spec({"pipeline": source} | spec), references(cluster), default_limits)


def sized(pipeline, cluster=(), **spec):
    (document,) = rendered(pipeline, cluster, **spec).documents
    return document


def sizes(pipeline, cluster=(), **spec):
    """What each step's main container gets."""
    return {name: gets(pod) for name, pod in pods_of(sized(pipeline, cluster, **spec), cluster).items()}


def refusal(pipeline, cluster=(), **spec):
    with pytest.raises(Refusal) as raised:
        rendered(pipeline, cluster, **spec)
    return raised.value


def templates(document):
    return {template["name"]: template for template in document["spec"]["templates"]}
