"""Prints the rate, the latency and the memory of pipefit and of a textbook Kopf operator."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from benchmarks.instruments.cluster import fresh_cluster
from benchmarks.throughput.bench import Bench


async def main(options: argparse.Namespace) -> None:
    parts: list[Callable[[Bench], Awaitable[None]]] = [
        partial(Bench.rate, sweep=True) if options.rates_only else partial(Bench.pipefit, held=options.held),
        partial(Bench.rate, sweep=False),
    ]
    if not (options.rates_only or options.no_textbook):
        parts.append(Bench.textbook)
    if options.ceiling:
        parts = [partial(Bench.ceiling, counters=counters) for counters in (True, False)]
    for part in parts:
        async with fresh_cluster() as (cluster, api):
            await part(Bench(cluster, api, options.burst))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.throughput", description=__doc__)
    parser.add_argument("--burst", type=int, default=3000, help="runs in a large burst")
    parser.add_argument("--held", type=int, default=10_000, help="finished runs to hold")
    parser.add_argument("--rates-only", action="store_true", help="only pipefit's bursts, beside the floor")
    parser.add_argument("--no-textbook", action="store_true", help="leave out the textbook operator")
    parser.add_argument("--ceiling", action="store_true", help="only a bare client with pipefit's objects")
    asyncio.run(main(parser.parse_args()))
