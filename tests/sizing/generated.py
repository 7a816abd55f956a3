"""Seeded pipelines and runs that mix every way of stating a size."""

import copy
import json

import yaml

from tests.sizing.workflows import GPU, container, dag, library, step, task, workflow

X = "{{inputs.parameters.x}}"
LEAVES = ("load", "train", "test")
JUNK = [
    None,
    True,
    0,
    -1,
    1.5,
    "",
    "x",
    "{{",
    "{{item}}",
    "{{=}}",
    X,
    [],
    [None],
    [[]],
    [{}],
    ["x"],
    {},
    {"x": None},
    {"name": 1},
]
JUNK += [
    {"name": "main"},
    [{"name": "main"}],
    [{"name": ["x"]}],
    {"$patch": "delete"},
    [{"$patch": "replace"}],
    "main",
    "lib",
]


def some(chance, **options):
    return {name: chance.choice(choices) for name, choices in options.items() if chance.random() < 0.4}


def amounts(chance, placeholder):
    """No request is above any limit, so the pipeline is sound however its layers combine."""
    requests = some(chance, cpu=["100m", 1, 0.5], memory=["1Gi", placeholder + "Gi"])
    limits = some(chance, cpu=[2, "4"], memory=["2Gi", "8Gi"], **{GPU: [1, placeholder]})
    return requests, limits


def pod_settings(chance, placeholder=X):
    entry = {"name": "main", "resources": container(*amounts(chance, placeholder)).get("resources", {})}
    tree = {"containers": [entry | some(chance, env=[[{"name": "A", "value": placeholder}]])]}
    tree |= some(
        chance, nodeSelector=[{"pool": "patched"}], tolerations=[[{"key": "patched"}]], hostname=["a"]
    )
    late = yaml.safe_dump(tree) + f"terminationGracePeriodSeconds: {placeholder}\n"
    return some(
        chance,
        podSpecPatch=[json.dumps(tree), yaml.safe_dump(tree), late],
        nodeSelector=[{"zone": "a"}, {"pool": "b"}],
        tolerations=[[{"key": "a"}], [{"key": "b"}]],
    )


def leaf(chance, name):
    fields = some(
        chance, retryStrategy=[{"limit": "2"}], sidecars=[[container({"cpu": "10m"}, name="proxy")]]
    )
    return step(name, *amounts(chance, X), inputs=["x"], **pod_settings(chance), **fields)


def calls(chance, targets, prefix):
    for index in range(chance.randint(1, 3)):
        name, target = f"{prefix}{index}", chance.choice([*targets, "inline", "library"])
        loop = {"withItems": [1, 2]} if chance.random() < 0.25 else {}
        given = {"x": "{{item}}" if loop else chance.choice([X, "1", "2"])}
        if target == "inline":
            yield task(name, given={"x": X}, inline=leaf(chance, None), **loop)
        elif target == "library":
            yield task(name, given=given, templateRef={"name": "lib", "template": "train"}, **loop)
        else:
            yield task(name, target, given, **loop)


def pipeline_and_cluster(chance):
    shared = pod_settings(chance, "{{workflow.parameters.x}}") | some(chance, onExit=LEAVES)
    if chance.random() < 0.3:
        shared["templateDefaults"] = {"container": container(*amounts(chance, X))} | pod_settings(chance)
    main = dag(
        "main", *calls(chance, [*LEAVES, "inner"], "m"), task("group", "inner", {"x": X}), inputs=["x"]
    )
    inner = dag(
        "inner", *calls(chance, LEAVES, "i"), inputs=["x"], **some(chance, nodeSelector=[{"from": "inner"}])
    )
    pipeline = workflow(main, inner, *(leaf(chance, name) for name in LEAVES), given={"x": "1"}, **shared)
    return pipeline, [library("lib", leaf(chance, "train"))]


def size(chance):
    return some(
        chance,
        cpu=[3, "50m", 16],
        memory=["5Gi", "64Mi"],
        gpu=[0, 2],
        sharedMemory=["1Gi"],
        nodeSelector=[{"pool": "run"}],
        tolerations=[[{"key": "run"}]],
    )


def mangled(chance, document):
    """A copy with a few of its values, or of its patches' values, replaced by nonsense."""
    document = copy.deepcopy(document)
    for _ in range(chance.randint(1, 3)):
        holder, key = chance.choice(list(places(document)))
        if key == "podSpecPatch" and str(holder[key]).startswith('{"c') and ": {{" not in holder[key]:
            holder[key] = json.dumps(mangled(chance, json.loads(holder[key])))
        elif chance.random() < 0.2 and len(holder) > 1:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice(JUNK))
    return document


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield from [(node, key)] * (10 if key == "podSpecPatch" else 1)
        if isinstance(value, dict | list):
            yield from places(value)
