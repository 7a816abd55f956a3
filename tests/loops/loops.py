"""A loop over shards, and the Workflow that Argo would have made of it."""

import json

from pipefit.results.argo.templates import node_id
from pipefit.results.argo.workflow import read_workflow
from tests.sizing.workflows import dag, parameters, rendered, step, task, workflow

KILLED = {"phase": "Failed", "message": "main: OOMKilled (exit code 137)"}


def loop(each=None, **items):
    """Without `items`, they are known only at run time."""
    call = task(
        "each", given={"shard": "{{item}}"}, **items or {"withParam": "{{workflow.outputs.parameters.x}}"}
    )
    return workflow(dag("main", call), each or step("each", inputs=["shard"]))


def memory(amount):
    return {"memory": amount, "limits": {"memory": amount}}


def case(shard, **size):
    return {"match": {"shard": shard}, **size}


def sized(size, pipeline=None, cluster=()):
    return rendered(pipeline or loop(), cluster, steps={"each": size})


def ran(result, tries, phase="Running"):
    """`tries` has, for each shard, how its pods' nodes differ from one that has succeeded."""
    (document,) = json.loads(json.dumps(result.documents))
    nodes = {}

    def add(name, kind, parent=None, **fields):
        key = node_id("wf", name) if parent else "wf"
        times = {"startedAt": "2026-03-01T10:00:00Z", "finishedAt": "2026-03-01T11:00:00Z"}
        nodes[key] = {"id": key, "name": name, "type": kind, "phase": "Running", "children": []} | times
        nodes[key] |= {"displayName": name.removeprefix("wf."), "templateName": "each"} | fields
        if parent:
            nodes[key]["boundaryID"] = "wf"
            nodes[parent]["children"].append(key)
        return key

    group = add("wf.each", "TaskGroup", add("wf", "DAG", templateName="main"))
    is_retried = any("retryStrategy" in one for one in document["spec"]["templates"])
    for index, (shard, pods) in enumerate(tries.items()):
        name, given = f"wf.each({index}:item)", {"inputs": parameters({"shard": shard})}
        last = pods[-1].get("phase", "Succeeded")
        parent = add(name, "Retry", group, phase=last, **given) if is_retried else group
        for number, pod in enumerate(pods):
            fields = {"phase": "Succeeded", "hostNodeName": "node"} | given | pod
            add(f"{name}({number})" if is_retried else name, "Pod", parent, **fields)
    return document | {"metadata": {"name": "wf"}, "status": {"phase": phase, "nodes": nodes}}


def entries(live):
    return {one["inputs"]["shard"]: one for one in read_workflow(live).steps}


def limits(result, *shards):
    """The memory limit that each of these would start with."""
    found = entries(ran(result, {shard: [{}] for shard in shards}))
    return [found[shard].get("resources", {}).get("limits", {}).get("memory") for shard in shards]
