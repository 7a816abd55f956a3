"""A recording's pipeline, changed and rendered again, and its Workflow's nodes by name."""

import copy
import json

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.references import References
from pipefit.api.timestamps import seconds_of
from pipefit.pipelines.render import render
from pipefit.results.argo.nodes import read_nodes
from pipefit.results.argo.workflow import read_workflow
from tests.controller.argo_stand_in import has_node
from tests.recordings.argo import load


def rendered(scenario, mend=None, **run):
    """`mend` gets the pipeline's spec, and its templates by name."""
    recording = load(scenario)
    pipeline = copy.deepcopy(recording.workflows[0])
    if mend:
        mend(pipeline["spec"], {one["name"]: one for one in pipeline["spec"]["templates"]})
    spec = parse_spec({"pipeline": {"inline": json.dumps(pipeline)}, **(recording.run or {}), **run})
    return render(spec, References(), {})


def phases(workflow):
    own = workflow["metadata"]["name"]
    return {node["name"].removeprefix(own): node["phase"] for node in read_nodes(workflow["status"]).values()}


def steps(workflow):
    working = workflow | {"status": {"phase": "Running"} | workflow["status"]}
    return {step["name"]: step for step in read_workflow(working).steps}


def moment(scenario, *node):
    """The Workflow and its pods, when a node was first as `has_node` says."""
    states = (one for one in load(scenario).states if "status" in one.workflow)
    state = next(one for one in states if has_node(*node)(one.workflow))
    return state.workflow, state.pods


def started(workflow):
    return seconds_of(workflow["status"]["startedAt"])
