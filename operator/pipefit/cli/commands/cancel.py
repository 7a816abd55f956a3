"""`pipefit cancel`: stop runs. Their exit handlers still run, and their results stay."""

import time
from typing import Annotated

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.options.waiting import Waiting
from pipefit.client.watching import watch_run
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Sweep


def command(
    *,
    names: cluster.Names = None,
    selector: cluster.Selector = None,
    wait: Annotated[bool, flag("-w --wait", None, "Return once the runs have ended.")] = False,
    timeout: cluster.Timeout = None,
    target: cluster.Target,
) -> None:
    """Stop runs or sweeps. Exit handlers still run."""
    with target.connect() as client:
        stopping, started = [], time.monotonic()
        for chosen in cluster.choose(client, names, selector):
            found = client.cancel(chosen)
            assert isinstance(found, Run | Sweep)
            if found.finished:
                print(f"{found.noun} {found.name} had already ended: {found.phase}")
            else:
                print(f"{found.noun} {found.name} is being cancelled", flush=True)
                stopping.append(found)
        for found in stopping if Waiting(wait, timeout).asked else ():
            *_, ended = watch_run(client.cluster, found, timeout, started)
            print(f"{ended.noun} {ended.name} has ended: {ended.phase}")
