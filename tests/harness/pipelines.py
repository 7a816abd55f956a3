"""Short ways to write the Argo Workflows that the tests run."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Images:
    shell: str = os.environ.get("PIPEFIT_E2E_SHELL_IMAGE") or "busybox:1.37"
    python: str = os.environ.get("PIPEFIT_E2E_PYTHON_IMAGE") or "python:3.11-slim"


IMAGES = Images()

# A step that ends when the test says so, with `Runs.release`. No test depends on how long anything takes.
HOLD = "until [ -e /tmp/go ]; do sleep 1; done"


def step(name, script="true", container=None, **fields):
    """A template that runs a shell script."""
    main = {"image": IMAGES.shell, "command": ["sh", "-c", script], **(container or {})}
    return {"name": name, "container": main, **fields}


def task(name, template=None, after=(), **parameters):
    call = {"name": name, "template": template or name}
    if after:
        call["dependencies"] = list(after)
    return call | ({"arguments": arguments(**parameters)} if parameters else {})


def dag(name, *tasks, **fields):
    return {"name": name, "dag": {"tasks": list(tasks)}, **fields}


def arguments(**values):
    return {"parameters": [{"name": name, "value": value} for name, value in values.items()]}


def inputs(*names):
    return {"parameters": [{"name": name} for name in names]}


def workflow(*templates, **spec):
    """The first template is the entry point."""
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Workflow",
        "metadata": {"generateName": "pipeline-"},
        "spec": {"entrypoint": templates[0]["name"], "templates": list(templates), **spec},
    }
