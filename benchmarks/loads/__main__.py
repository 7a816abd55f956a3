"""Runs the named loads, or all, and prints each figure beside its target for the default sizes."""

import argparse
import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from benchmarks.instruments.api import runs_path
from benchmarks.instruments.cluster import fresh_cluster
from benchmarks.instruments.watch import RunWatch
from benchmarks.loads import changes, finished, starters, waits
from benchmarks.loads.runs import Runs

# These only read, so they share their runs, which take long to make.
_ON_FINISHED = {"restart": finished.restart, "list": finished.list_runs, "outputs": finished.compare_outputs}
_NAMES = ("new-runs", "start-up", "status-writes", "pending-edit", "schedules", "sweeps", *_ON_FINISHED)


@asynccontextmanager
async def _load(title: str) -> AsyncIterator[Runs]:
    print(f"\n{title}", flush=True)
    async with fresh_cluster() as (cluster, api), RunWatch(api, await api.version(runs_path(None))) as watch:
        yield Runs(cluster, api, watch)


async def main(options: argparse.Namespace) -> None:
    names, count = options.names or _NAMES, options.runs
    if "new-runs" in names:
        async with _load(f"new-runs: beside {count} new runs of {options.templates:,} templates") as runs:
            await waits.beside_new_runs(runs, count=count, templates=options.templates)
    if "start-up" in names:
        async with _load(
            f"start-up: beside {count} changed loops of {options.start_up_nodes:,} nodes"
        ) as runs:
            await waits.at_start_up(runs, count=count, nodes=options.start_up_nodes)
    if "status-writes" in names:
        async with _load(f"status-writes: {count} working loops of {options.nodes:,} nodes") as runs:
            await changes.status_written(runs, count=count, nodes=options.nodes)
    if "pending-edit" in names:
        async with _load("pending-edit: a working run that was edited") as runs:
            await changes.pending_edit(runs)
    if "schedules" in names:
        async with _load("schedules: 1,000 that are not due") as runs:
            await starters.idle_schedules(runs, 1000)
    if "sweeps" in names:
        print("\nsweeps: one of 1,000 runs, against ten of 100", flush=True)
        await starters.sweeps(100, 1000)
    if chosen := [name for name in _ON_FINISHED if name in names]:
        title = f"{', '.join(chosen)}: {options.finished} finished runs of {options.items:,} items"
        async with _load(title) as runs:
            await finished.fill(runs, count=options.finished, items=options.items)
            for name in chosen:
                await _ON_FINISHED[name](runs, options.finished)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.loads", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(_NAMES))
    parser.add_argument("--runs", type=int, default=40, help="large runs in the first three loads")
    parser.add_argument("--templates", type=int, default=2000, help="of each run in new-runs")
    parser.add_argument("--start-up-nodes", type=int, default=20_000, help="of each loop in start-up")
    parser.add_argument("--nodes", type=int, default=2000, help="of each loop in status-writes")
    parser.add_argument("--finished", type=int, default=300, help="runs for restart, list and outputs")
    parser.add_argument("--items", type=int, default=1000, help="of each finished run")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(_NAMES):
        parser.error(f"no load is named {', '.join(sorted(unknown))}; choose from {', '.join(_NAMES)}")
    if arguments.runs < 2:
        parser.error(f"--runs is {arguments.runs}; it takes at least 2")
    asyncio.run(main(arguments))
