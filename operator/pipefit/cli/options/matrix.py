"""A sweep's matrix and objective, as arguments."""

import json
from dataclasses import dataclass
from typing import Annotated

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import named_values, step_sizes
from pipefit.cli.terminal import Failure
from pipefit.client.starters import sweep_fields

_MATRIX_HELP = "A parameter's values to try: lr=0.1,0.01, or a JSON list. Repeatable."
_SIZE_HELP = "A size to try, written as for --step. Give it once for each size."
_KEY = "a metric, an output, duration, cost, STEP.duration or STEP.cost"


@dataclass(frozen=True)
class Matrix:
    values: Annotated[list[str] | None, flag("-m --matrix", "NAME=VALUE,...", _MATRIX_HELP)] = None
    tried: Annotated[list[str] | None, flag("--size", "STEP:FIELD=VALUE,...", _SIZE_HELP)] = None
    maximize: Annotated[str | None, flag("--maximize", "KEY", f"The best run has the most of {_KEY}.")] = None
    minimize: Annotated[str | None, flag("--minimize", "KEY", "The best run has the least of it.")] = None
    parallelism: Annotated[int | None, flag("--parallelism", "N", "Runs at once. Default: 3.")] = None
    max_failures: Annotated[
        int | None, flag("--max-failures", "N", "Start no further run once more have failed.")
    ] = None

    def arguments(self) -> Json:
        """Those of `Client.sweep`."""
        sizes: dict[str, list[Json]] = {}
        for option in self.tried or ():
            ((step, size),) = step_sizes([option], "--size").items()
            sizes.setdefault(step, []).append(size)
        written = named_values(self.values or (), "-m", "lr=0.1,0.01")
        others = {name: value for name, value in vars(self).items() if name not in ("values", "tried")}
        return {
            "matrix": {name: _values(name, text) for name, text in written.items()},
            "sizes": sizes,
        } | others

    def fields(self) -> Json:
        """Those of a SizedRunSweep."""
        arguments = self.arguments()
        return sweep_fields(maxFailures=arguments.pop("max_failures"), **arguments)


def _values(name: str, text: str) -> object:
    """As with -p they stay text, so that 1.10 and 007 arrive as typed."""
    if not text.lstrip().startswith("["):
        if all(values := [value.strip() for value in text.split(",")]):
            return values
        raise Failure(f'-m {quote(name)} has an empty value; remove a comma, or write a JSON list: ["", "a"]')
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Failure(
            f'-m {quote(name)}: {quote(text)} is not a JSON list; write it like ["a,b", "c"]'
        ) from None
