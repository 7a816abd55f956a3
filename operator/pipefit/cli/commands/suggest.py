"""`pipefit suggest`: sizes to commit, from what a pipeline's steps have used."""

from collections.abc import Iterator
from typing import Annotated, Literal

import typer

from pipefit.api.problems import quote
from pipefit.api.quantity import format_quantity, parse_quantity
from pipefit.cli.options import cluster
from pipefit.cli.options.completion import complete_run
from pipefit.cli.options.flags import flag
from pipefit.cli.terminal import Failure, print_documents, print_table, warn
from pipefit.client.reports.suggestions import RESOURCES, SuggestedSize

_NAME_HELP = (
    "The name of a run, a template or a schedule, or else a usage key, as `kubectl get szh` lists them."
)
_OUTPUT_HELP = "yaml is a steps block to paste, and patch a Kustomize patch for the run."

Output = Literal["table", "yaml", "patch"]


def command(
    *,
    name: Annotated[str, typer.Argument(metavar="RUN|KEY", help=_NAME_HELP, autocompletion=complete_run)],
    output: Annotated[Output, flag("-o --output", None, _OUTPUT_HELP)] = "table",
    target: cluster.Target,
) -> None:
    """Suggest each step's CPU and memory from its measurements, with the saving."""
    with target.connect() as client:
        found = client.suggest(name)
    if output == "patch" and not found.run:
        raise Failure(
            f"-o patch is for one run, and {quote(name)} is a usage key; name a run, or use -o yaml"
        )
    for remark in found.remarks:
        warn(remark)
    if not found.sizes:
        raise Failure(f"the history of {quote(found.key)} has no size to suggest for {quote(name)}")
    if output == "table":
        rows = (
            [s.step, s.resource, s.requested or "-", s.suggested, _saving(s), str(s.measurements)]
            for s in found.sizes
        )
        print_table(["STEP", "RESOURCE", "REQUESTED", "SUGGESTED", "SAVING", "MEASUREMENTS"], rows)
        if totals := [*_totals(found.sizes)]:
            print("", *totals, sep="\n")
        return
    fewest, most = (pick(size.measurements for size in found.sizes) for pick in (min, max))
    evidence = f"Measurements behind each size: {fewest}{f' to {most}' if most > fewest else ''}."
    print(*(f"# {line}" for line in (evidence, *_totals(found.sizes))), sep="\n")
    print_documents([found.patch() if output == "patch" else {"steps": found.steps}])


def _totals(sizes: list[SuggestedSize]) -> Iterator[str]:
    for resource in RESOURCES:
        if pairs := [(s.requested, s.suggested) for s in sizes if s.resource == resource and s.requested]:
            before, after = (
                format_quantity(sum(map(parse_quantity, side)), resource) for side in zip(*pairs, strict=True)
            )
            saving = _saving(SuggestedSize("", resource, before, after, 0))
            yield f"Summed over the steps, {resource} goes from {before} to {after} (saving: {saving})."


def _saving(size: SuggestedSize) -> str:
    if size.saving is None:
        return "-"
    return f"{size.saving:.0%}" if size.saving >= 0 else f"none, {-size.saving:.0%} more"
