"""A run as people read it: a heading, the tree of steps, and what to commit after an oomRetry.

Everything is a Rich `Text` made from `printable` text, so nothing in a run is taken for markup. Rich adds
colour on a terminal only, and only there are long messages wrapped.
"""

from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from pipefit.api.problems import counted, listing
from pipefit.api.quantity import amount_of
from pipefit.api.status.usage import Basis
from pipefit.cli.output.cells import as_text, spell_duration
from pipefit.cli.output.console import console_on, print_trimmed
from pipefit.cli.output.step_tree import ASCII_GUIDES, UNICODE_GUIDES, Row, tree_rows
from pipefit.cli.output.usage_text import MARKS_LEGEND, marked
from pipefit.cli.terminal import printable
from pipefit.documents.yaml_text import dump_yaml
from pipefit.results.bounds import clip
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import Step

_COLOURS = {
    "Succeeded": "green",
    "Failed": "red",
    "Rejected": "red",
    "Running": "cyan",
    "Pending": "yellow",
    "Submitted": "yellow",
    "Skipped": "dim",
}
_LONGEST_PARAMETER = 80
_MOST_METRICS = 20
_MOST_AUTO_STEPS = 20
# In columns of a terminal.
_STEP_AND_PHASE, _LEAST_MESSAGE = 28, 20


def print_run(run: Run, stream: TextIO, *, wide: bool = False) -> None:
    console = console_on(stream)
    print_trimmed(console, view(run, run.steps, console, wide=wide))
    legend = (
        ["", f"What was used is {MARKS_LEGEND}"]
        if any(any(_used(step).values()) for step in run.steps)
        else []
    )
    for line in (*legend, *growth_advice(run)):
        print(line, file=stream)


def view(run: Run, steps: Sequence[Step], console: Console, *, wide: bool = False) -> RenderableType:
    heading = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, text in _facts(run):
        if text:
            heading.add_row(Text(label and f"{label}:"), _cell(text, run.phase if label == "Status" else ""))
    return Group(heading, Text(), _step_table(steps, console, wide)) if steps else heading


def growth_advice(run: Run) -> list[str]:
    if not (sizes := run.grown_sizes()):
        return []
    lines = dump_yaml([{"spec": {"steps": sizes}}]).splitlines()
    return ["", "To start at the size that worked, commit:", "", *(f"  {printable(line)}" for line in lines)]


def step_remarks(step: Step) -> str:
    kills = f"out of memory at {', '.join(step.oom_kills)}" if step.oom_kills else ""
    tries = f"{step.tries} tries" if step.tries > 1 else ""
    kept = f"kept from attempt {step.kept_from}" if step.kept_from else ""
    grown = f"raised to {', '.join(step.growths)} while it ran" if step.growths else ""
    remarks = (
        kept,
        "cached" if step.cached else "",
        step.message,
        _pods(step),
        "out of memory" if step.oom_killed else "",
        tries,
        kills,
        grown,
        *_interruptions(step),
    )
    return "; ".join(filter(None, remarks))


def _pods(role: Step) -> str:
    count = "each pod" if role.replicas is None else counted(role.replicas, "pod")
    return f"{count} of its {role.workload}" if role.workload else ""


def _interruptions(step: Step) -> Iterator[str]:
    if causes := step.preemptions:
        # The message of a step that has just been preempted has the cause already.
        cause = "" if causes[-1] in step.message else f" ({causes[-1]})"
        yield counted(len(causes), "preemption") + cause
    if fallback := step.fallback:
        yield f"fallback size {fallback.position}, because {fallback.message or fallback.reason}"


def _facts(run: Run) -> Iterator[tuple[str, str]]:
    yield "Name", run.name
    yield "Namespace", run.namespace or ""
    yield "Status", run.state
    if (run.attempt or 1) > 1:
        yield "Attempt", str(run.attempt)
        yield "Cause", run.cause or ""
    yield "Workflow", run.workflow_name or ""
    yield "Started", run.status.get("startTime", "")
    yield "Duration", spell_duration(run.duration)
    parameters = [f"{name}={clip(as_text(v), _LONGEST_PARAMETER)}" for name, v in run.parameters.items()]
    yield from _listed("Parameters", parameters)
    metrics = [f"{step.name}.{name}={v:g}" for step in run.steps for name, v in step.metrics.items()]
    if more := metrics[_MOST_METRICS:]:
        metrics[_MOST_METRICS:] = [f"and {len(more)} more; `pipefit outputs` shows all"]
    yield from _listed("Metrics", metrics)
    yield from _listed("Auto", [*_automatic_sizes(run)])
    yield from _listed("Warnings", run.cautions())


def _automatic_sizes(run: Run) -> Iterator[str]:
    """One line for all the steps that have the same evidence."""
    steps: dict[tuple[str, int], list[str]] = {}
    for size in run.status.get("sizes", ()):
        auto = size.get("auto", {})
        for count in dict.fromkeys(auto.values()):
            resources = " and ".join(sorted(name for name in auto if auto[name] == count))
            steps.setdefault((resources, count), []).extend(size["steps"])
    for (resources, count), names in sorted(steps.items()):
        evidence = f"from {counted(count, 'measurement')}" if count else "as compiled (no history)"
        yield f"{resources} {evidence}: {listing(names, _MOST_AUTO_STEPS)}"


def _listed(label: str, lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    return (("" if index else label, line) for index, line in enumerate(lines))


def _step_table(steps: Sequence[Step], console: Console, wide: bool) -> Table:
    steps = [one for step in steps for one in (step, *step.parts)]
    if wide:
        rows = [Row(step.name, step.phase, step) for step in steps]
    else:
        rows = list(tree_rows(steps, ASCII_GUIDES if console.options.ascii_only else UNICODE_GUIDES))
    details = [_details(row.step, wide) if row.step else {} for row in rows]
    # A column that would be empty is left out, so that the usual run fits a narrow terminal.
    headers = [name for name in _details(steps[0], wide) if any(found.get(name) for found in details)]
    # Rich would make room by squeezing the names to nothing, so what was used then gets a line of its own.
    widths = (max(len(name), *(len(found.get(name, "")) for found in details)) for name in headers)
    is_stacked = sum(min(width, _LEAST_MESSAGE) + 3 for width in widths) + _STEP_AND_PHASE > console.width
    headers = [name for name in headers if not (is_stacked and "USED" in name)]
    table = Table(box=None, padding=(0, 3, 0, 0), pad_edge=False)
    for name in ("STEP", "PHASE", *headers):
        table.add_column(Text(name), no_wrap=name not in ("STEP", "MESSAGE"), overflow="fold")
    for row, found in zip(rows, details, strict=True):
        # An empty cell would read as nothing used.
        cells = (_cell(found.get(name) or ("-" if found and "USED" in name else "")) for name in headers)
        table.add_row(_cell(row.label), _cell(row.phase, row.phase), *cells)
        if is_stacked and any(used := [found.get(f"{name} USED", "") for name in headers]):
            table.add_row("", "used", *map(_cell, used), style="dim")
    return table


def _details(step: Step, wide: bool) -> dict[str, str]:
    limits = ",".join(f"{name}={amount}" for name, amount in step.resources.limits.items())
    amounts: dict[str, str] = {}
    for name, used in _used(step).items():
        amounts |= {name.upper(): _amount(step, name), f"{name.upper()} USED": used}
    return {
        **amounts,
        "DURATION": spell_duration(step.duration),
        **({"LIMITS": limits, "POD": "" if step.workload else step.pod_name or ""} if wide else {}),
        "MESSAGE": step_remarks(step),
    }


def _used(step: Step) -> dict[str, str]:
    if (usage := step.usage) is None:
        return dict.fromkeys(("cpu", "memory", "gpu"), "")
    working_set = usage.working_set and f" ({marked(usage.working_set, Basis.SAMPLED)})"
    gpu = (None if usage.gpu_utilization is None else f"{usage.gpu_utilization}%", usage.gpu_memory)
    return {
        "cpu": marked(usage.cpu, usage.cpu_basis),
        "memory": marked(usage.peak_memory, usage.memory_basis) + (working_set or ""),
        "gpu": ", ".join(marked(figure, usage.gpu_basis) for figure in gpu if figure),
    }


def _amount(step: Step, name: str) -> str:
    amount, limit = step.size.get(name, ""), step.resources.limits.get(name)
    differs = amount_of(limit) not in (None, amount_of(amount))
    return f"{amount or 0} (limit {limit})" if differs else amount


def _cell(text: str, phase: str = "") -> Text:
    return Text(printable(text), _COLOURS.get(phase, ""))
