"""How rendering grows with the pipeline, and what `pipefit render` costs to start.

Times are CPU seconds, so a busy machine distorts them less. It exits with 1 if a target is missed.
"""

import gc
import os
import platform
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.model import Json
from pipefit.api.references import References
from pipefit.cli.terminal import print_table
from pipefit.documents.yaml_text import dump_yaml
from pipefit.pipelines.render import render

STEP_COUNTS = (100, 250, 500, 1000)
RENDERS, STARTS = 7, 25
# The time per step of the largest pipeline over that of the smallest. Quadratic growth would give 10.
MOST_GROWTH = 1.5
MOST_START_RATIO = 2

BARE_START = "import pydantic, yaml\nclass Size(pydantic.BaseModel):\n    cpu: str"
SMALL_PIPELINE = Path(__file__).parents[1] / "examples/quickstart/workflow.yaml"
PROGRAM = "".join(f"print('line {number}')\n" for number in range(10))


def argo_pipeline(steps: int) -> Json:
    """A chain of steps, each with a template of its own and its CPUs from a parameter."""
    tasks = [
        {
            "name": f"step-{n}",
            "template": f"step-{n}",
            "dependencies": [f"step-{n - 1}"] if n else [],
            "arguments": {"parameters": [{"name": "cpu", "value": "{{workflow.parameters.cpu}}"}]},
        }
        for n in range(steps)
    ]
    templates = [
        {
            "name": f"step-{n}",
            "inputs": {"parameters": [{"name": "cpu"}]},
            "container": {
                "image": "python:3.12",
                "command": ["python", "-c", PROGRAM],
                "resources": {"requests": {"cpu": "{{inputs.parameters.cpu}}"}},
            },
        }
        for n in range(steps)
    ]
    spec = {
        "entrypoint": "main",
        "arguments": {"parameters": [{"name": "cpu", "value": "1"}]},
        "templates": [{"name": "main", "dag": {"tasks": tasks}}, *templates],
    }
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": spec}


def kubeflow_pipeline(steps: int) -> Json:
    """The same chain as KFP v2's IR."""
    tasks = {
        f"step-{n}": {
            "componentRef": {"name": f"comp-{n}"},
            "dependentTasks": [f"step-{n - 1}"] if n else [],
            "inputs": {"parameters": {"cpu": {"componentInputParameter": "cpu"}}},
        }
        for n in range(steps)
    }
    container = {
        "image": "python:3.12",
        "command": ["python", "-c", PROGRAM],
        "resources": {"resourceCpuRequest": "{{$.inputs.parameters['cpu']}}"},
    }
    declared = {"parameters": {"cpu": {"parameterType": "STRING", "defaultValue": "1"}}}
    return {
        "pipelineInfo": {"name": "chain"},
        "schemaVersion": "2.1.0",
        "root": {"dag": {"tasks": tasks}, "inputDefinitions": declared},
        "components": {f"comp-{n}": {"executorLabel": f"exec-{n}"} for n in range(steps)},
        "deploymentSpec": {"executors": {f"exec-{n}": {"container": container} for n in range(steps)}},
    }


def render_seconds(text: str, steps: int) -> float:
    """From YAML text to the sized pipeline, with a run-wide size and a key for every tenth step."""
    keys = {f"step-{n}": {"cpu": 4, "gpu": 1} for n in range(0, steps, 10)}
    spec = parse_spec({"pipeline": {"inline": text}, "resources": {"memory": "5Gi"}, "steps": keys})
    gc.collect()
    start = time.process_time()
    rendered = render(spec, References(), {})
    seconds = time.process_time() - start
    assert len(rendered.steps) == steps
    return seconds


def measure_growth(build: Callable[[int], Json]) -> dict[int, float]:
    texts = {steps: dump_yaml([build(steps)]) for steps in STEP_COUNTS}
    # The comment makes each text new to the caches.
    rounds = [
        {steps: render_seconds(f"# {repeat}\n{text}", steps) for steps, text in texts.items()}
        for repeat in range(RENDERS)
    ]
    return {steps: statistics.median(seconds[steps] for seconds in rounds) for steps in STEP_COUNTS}


def command_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    # An installed package has its bytecode.
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=settings)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_starts() -> tuple[float, float]:
    """The two commands take turns, so that a change in the machine's load meets both."""
    pipefit = str(Path(sys.executable).with_name("pipefit"))
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run.yaml")
        new = [pipefit, "new", str(SMALL_PIPELINE), "--cpu=16", "--memory=32G", "--gpu=1"]
        run.write_bytes(subprocess.run(new, check=True, stdout=subprocess.PIPE).stdout)
        commands = ([sys.executable, "-c", BARE_START], [pipefit, "render", str(run)])
        rounds = [[command_seconds(command) for command in commands] for _ in range(STARTS + 1)][1:]
    return statistics.median(bare for bare, _ in rounds), statistics.median(ours for _, ours in rounds)


def main() -> int:
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores; CPU time\n")
    rows, growths = [], []
    for name, build in (("Argo", argo_pipeline), ("KFP v2", kubeflow_pipeline)):
        seconds = measure_growth(build)
        few, many = STEP_COUNTS[0], STEP_COUNTS[-1]
        growths.append((seconds[many] / many) / (seconds[few] / few))
        rows.append([name, *(f"{found * 1000:.0f} ms" for found in seconds.values()), f"{growths[-1]:.2f}"])
    print_table(["PIPELINE", *(f"{steps} STEPS" for steps in STEP_COUNTS), "GROWTH PER STEP"], rows)
    print(f"Medians of {RENDERS}. Linear growth is 1; the target is at most {MOST_GROWTH}.\n")

    bare, ours = measure_starts()
    print(f"Python with pydantic, PyYAML and one model: {bare * 1000:.0f} ms")
    print(f"pipefit render of a two-step pipeline: {ours * 1000:.0f} ms")
    print(f"Medians of {STARTS}. The ratio is {ours / bare:.2f}; the target is at most {MOST_START_RATIO}.")
    return int(max(growths) > MOST_GROWTH or ours / bare > MOST_START_RATIO)


if __name__ == "__main__":
    sys.exit(main())
