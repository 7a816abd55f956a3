"""Pipelines whose results are hard to read. tests/recordings/argo has what Argo did with each of RECORDED."""

from pathlib import Path

import yaml

from tests.harness.pipelines import IMAGES, dag, inputs, step, task, workflow

_EAT_100M = "dd if=/dev/zero of=/dev/null bs=100M count=1"


def kfp1_outputs():
    """Compiled by kfp 1.8.22. One step has outputs of every kind; of two more, one writes its metrics."""
    text = Path(__file__).with_name("kfp1-outputs.yaml").read_text()
    return yaml.safe_load(text.replace("busybox:1.37", IMAGES.shell))


def hungry():
    return workflow(
        dag("main", task("load"), task("train", after=["load"])), step("load"), step("train", _EAT_100M)
    )


def reporting(size):
    """Its one step writes an artifact `report` of this many bytes."""
    report = {"artifacts": [{"name": "report", "path": "/tmp/report"}]}
    return workflow(step("train", f"yes words | head -c {size} >/tmp/report", outputs=report))


def growing_to(most):
    return {"steps": {"train": {"memory": "32Mi", "oomRetry": {"maxMemory": most}}}}


def _inline(name, memory):
    container = step(name)["container"] | {"resources": {"limits": {"memory": memory}}}
    return {"name": name, "inline": {"container": container}}


RECORDED = {
    "kfp1-outputs": {"workflow": kfp1_outputs(), "run": {"capture": ["note"]}},
    "oom-grown": {"workflow": hungry(), "run": growing_to("512Mi")},
    "oom-ceiling": {"workflow": hungry(), "run": growing_to("64Mi")},
    "capture-too-large": {"workflow": reporting(2_000_000), "run": {"capture": ["report"]}},
    "shared-template": {
        "workflow": workflow(dag("main", task("small", "train"), task("big", "train")), step("train")),
        "run": {"steps": {"small": {"limits": {"memory": "32Mi"}}, "big": {"limits": {"memory": "64Mi"}}}},
    },
    "retried-group": {
        "workflow": workflow(
            dag("main", task("inner")),
            dag("inner", task("train", round="{{retries}}"), retryStrategy={"limit": "1"}),
            step("train", "test {{inputs.parameters.round}} = 1", inputs=inputs("round")),
        )
    },
    "awkward-items": {
        "workflow": workflow(
            dag(
                "main",
                task("each", "inner", word="{{item}}") | {"withItems": ["a/b.c (1)", "[red]" + "x" * 60]},
            ),
            dag("inner", task("train", word="{{inputs.parameters.word}}"), inputs=inputs("word")),
            step("train", inputs=inputs("word"), retryStrategy={"limit": "1"}),
        )
    },
    "inline-and-hooks": {
        "workflow": workflow(
            dag("main", _inline("load", "40Mi"), task("train") | {"hooks": {"exit": {"template": "notify"}}}),
            step("train"),
            step("notify"),
            onExit="notify",
        )
    },
    "deadline-unschedulable": {
        "workflow": workflow(
            dag("main", task("train")),
            step("train", container={"resources": {"requests": {"cpu": "4000"}}}),
            activeDeadlineSeconds=10,
        )
    },
}
