"""A run's steps and their order as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from pipefit.cli.terminal import printable
from pipefit.results.stored.run import Run

_STYLES = {
    "Succeeded": "stroke:#2da44e",
    "Failed": "stroke:#cf222e,stroke-width:3px",
    "Running": "stroke:#0969da",
    "Pending": "stroke:#bf8700",
    "Skipped": "stroke-dasharray:4",
}


def flowchart(run: Run) -> Iterator[str]:
    ids = {step.name: f"s{index}" for index, step in enumerate(run.steps)}
    yield "flowchart TD"
    for step in run.steps:
        size = ", ".join(f"{name} {amount}" for name, amount in step.size.items())
        label = "<br/>".join(_escaped(line) for line in (step.name, step.phase, size) if line)
        yield f'  {ids[step.name]}["{label}"]' + (f":::{step.phase}" if step.phase in _STYLES else "")
    for step in run.steps:
        yield from (f"  {ids[name]} --> {ids[step.name]}" for name in step.after if name in ids)
    phases = {step.phase for step in run.steps}
    yield from (f"  classDef {phase} {style}" for phase, style in _STYLES.items() if phase in phases)


def _escaped(text: str) -> str:
    """Labels may hold HTML, Markdown and directives, so all but plain characters become entity codes."""
    return re.sub(r"[^\w ,./()-]|_", lambda match: f"#{ord(match[0])};", printable(text))
