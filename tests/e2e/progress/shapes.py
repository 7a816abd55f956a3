"""Pipelines of every shape, whose steps fail while a ConfigMap says so.

The cause lies outside the pipeline, so mending it changes no definition. Each step's output spells out all
that has led to it, so a stale or a missing input shows in every later one.
"""

import random
from typing import NamedTuple

from tests.harness.pipelines import arguments, dag, inputs, step, task, workflow

BROKEN = "broken"
STEP_LABEL = "step"
_NAME = "{{inputs.parameters.name}}"
_OUT = {"parameters": [{"name": "out", "valueFrom": {"path": "/tmp/out"}}]}


def working(name="work", script=f"echo '{_NAME}({{{{inputs.parameters.given}}}})' > /tmp/out", **fields):
    env = {"name": "BROKEN", "valueFrom": {"configMapKeyRef": {"name": BROKEN, "key": "steps"}}}
    declared = {"parameters": [{"name": "name"}, {"name": "given", "default": ""}]}
    return step(
        name,
        f'case " $BROKEN " in *" {_NAME} "*) exit 3;; esac; {script}',
        {"env": [env], **fields.pop("container", {})},
        inputs=declared | fields.pop("inputs", {}),
        outputs=_OUT | fields.pop("outputs", {}),
        metadata={"labels": {STEP_LABEL: _NAME}},
        **fields,
    )


def out(name, kind="tasks"):
    return f"{{{{{kind}.{name}.outputs.parameters.out}}}}"


def call(name, *after, template="work", label=None, **fields):
    """A task that is given the outputs of those that it follows."""
    given = "+".join(map(out, after))
    return task(name, template, after) | {"arguments": arguments(name=label or name, given=given)} | fields


def row(name, before=None, **fields):
    given = out(before, "steps") if before else ""
    return call(name, **fields) | {"arguments": arguments(name=fields.get("label", name), given=given)}


def steps(name, *rows, **fields):
    return {"name": name, "steps": [one if isinstance(one, list) else [one] for one in rows], **fields}


def handing_on(source):
    return {"parameters": [{"name": "out", "valueFrom": {"parameter": source}}]}


def library(*templates):
    return workflow(*templates) | {"kind": "WorkflowTemplate", "metadata": {"name": "library"}}


def referring(one):
    return {k: v for k, v in one.items() if k != "template"} | {
        "templateRef": {"name": "library", "template": one["template"]}
    }


class Shape(NamedTuple):
    pipeline: dict
    # The steps that are broken in each attempt that fails.
    failures: list[str]
    # The steps that have a pod in more than one attempt though they are not broken, and how many.
    repeated: dict = {}  # noqa: RUF012
    objects: tuple = ()


WORK = working()
_LIST = working("list", """echo '["a", "b", "c"]' > /tmp/out""")
_ITEMS = {"label": "item-{{item}}", "withParam": out("list")}
_FILE = {"artifacts": [{"name": "model", "path": "/tmp/model"}]}
SAVE = working("save", "echo weights | tee /tmp/model > /tmp/out", outputs=_FILE)
LOAD = working("load", "cat /tmp/model > /tmp/out", inputs=_FILE)


def with_artifact(**spec):
    load = call("load", "save", template="load")
    load["arguments"]["artifacts"] = [{"name": "model", "from": "{{tasks.save.outputs.artifacts.model}}"}]
    return workflow(dag("main", call("save", template="save"), load), SAVE, LOAD, **spec)


def generated(seed):
    """Five tasks with chance edges. One is a loop, and two fail, each in an attempt of its own."""
    chance, names = random.Random(seed), [f"t{n}" for n in range(5)]
    tasks = [
        call(name, *chance.sample(names[:n], min(n, chance.randint(1, 2)))) for n, name in enumerate(names)
    ]
    loop = chance.randrange(5)
    tasks[loop] |= {"withItems": ["a", "b"]}
    tasks[loop]["arguments"]["parameters"][0]["value"] += "-{{item}}"
    names[loop] += "-b"
    first, second = (names[n] for n in sorted(chance.sample(range(5), 2)))
    return Shape(workflow(dag("main", *tasks), WORK), [f"{first} {second}", second])


SHAPES = {
    "dag": Shape(
        workflow(dag("main", call("a"), call("b", "a"), call("c", "a"), call("d", "b", "c")), WORK), ["b"]
    ),
    "steps": Shape(
        workflow(steps("main", row("a"), [row("b", "a"), row("c", "a")], row("d", "c")), WORK), ["b"]
    ),
    "retry-of-a-retry": Shape(
        workflow(dag("main", call("a"), call("b", "a"), call("c", "b")), WORK), ["b", "b", "c"]
    ),
    "artifact": Shape(with_artifact(), ["load"]),
    "loop": Shape(
        workflow(
            dag("main", call("list", template="list"), call("each", "list", **_ITEMS), call("sum", "each")),
            *(_LIST, WORK),
        ),
        ["item-b"],
    ),
    "loop-in-steps": Shape(
        workflow(
            steps(
                "main",
                row("each") | {"withItems": ["a", "b"], "arguments": arguments(name="item-{{item}}")},
                row("sum", "each"),
            ),
            WORK,
        ),
        ["item-a"],
    ),
    "loop-before-the-failure": Shape(
        workflow(
            dag("main", call("each", label="item-{{item}}", withItems=["a", "b"]), call("sum", "each")), WORK
        ),
        ["sum"],
    ),
    "nested-loop": Shape(
        workflow(
            dag(
                "main",
                task("outer", "inner") | {"withItems": ["x", "y"], "arguments": arguments(name="{{item}}")},
                call("sum", "outer"),
            ),
            steps(
                "inner",
                row("each") | {"withItems": [1, 2], "arguments": arguments(name=_NAME + "{{item}}")},
                row("join") | {"arguments": arguments(name=f"join-{_NAME}", given=out("each", "steps"))},
                inputs=inputs("name"),
                outputs=handing_on(out("join", "steps")),
            ),
            WORK,
        ),
        ["y2"],
    ),
    "template-ref": Shape(
        workflow(dag("main", referring(call("a")), referring(call("b", "a", template="pair")))),
        ["second"],
        objects=(
            library(
                WORK, dag("pair", call("first"), call("second", "first"), inputs=inputs("name", "given"))
            ),
        ),
    ),
    "workflow-template": Shape(
        {"workflowTemplateRef": {"name": "library"}},
        ["b"],
        objects=(library(dag("main", call("a"), call("b", "a")), WORK),),
    ),
    "conditions": Shape(
        workflow(
            dag(
                "main",
                call("flip"),
                call("heads", "flip", when=f"'{out('flip')}' == 'flip()'"),
                call("tails", "flip", when=f"'{out('flip')}' != 'flip()'"),
                call("last", "heads") | {"dependencies": ["heads", "tails"]},
            ),
            WORK,
        ),
        ["heads"],
    ),
    "exit-handlers": Shape(
        workflow(
            dag(
                "main",
                call("a", hooks={"exit": {"template": "work", "arguments": arguments(name="after-a")}}),
                call("b", "a", hooks={"exit": {"template": "work", "arguments": arguments(name="after-b")}}),
            ),
            steps(
                "report", row("report") | {"arguments": arguments(name="end", given="{{workflow.status}}")}
            ),
            WORK,
            onExit="report",
        ),
        ["b"],
        repeated={"after-b": 2, "end": 2},
    ),
    "compressed": Shape(
        workflow(
            dag(
                "main",
                call("a"),
                call("ballast", withSequence={"count": "120"}, when="'{{workflow.parameters.long}}' == ''"),
                call("b", "a") | {"dependencies": ["a", "ballast"]},
            ),
            WORK,
            arguments=arguments(long="x" * 10_000),
        ),
        ["b"],
    ),
} | {f"generated-{seed}": generated(seed) for seed in range(3)}
