"""`pipefit cancel`: stop runs. Their exit handlers still run, and their results stay."""

from typing import Annotated

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag


def command(
    *,
    names: cluster.RunNames = None,
    selector: cluster.Selector = None,
    wait: Annotated[bool, flag("-w --wait", None, "Return once the runs have ended.")] = False,
    timeout: cluster.Timeout = None,
    target: cluster.Target,
) -> None:
    """Stop runs. Exit handlers still run."""
    with target.connect() as client:
        stopping = []
        for chosen in cluster.choose_runs(client, names, selector):
            run = client.cancel(chosen)
            if run.finished:
                print(f"run {run.name} had already ended: {run.phase}")
            else:
                print(f"run {run.name} is being cancelled", flush=True)
                stopping.append(run)
        if wait or timeout is not None:
            for run in client.wait_all(stopping, timeout):
                print(f"run {run.name} has ended: {run.phase}")
