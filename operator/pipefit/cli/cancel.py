"""`pipefit cancel`: stop runs. Their exit handlers still run, and their results stay."""

from typing import Annotated

import typer

from pipefit.cli import cluster_options as cluster


def command(
    names: cluster.RunNames = None,
    selector: cluster.Selector = None,
    wait: Annotated[bool, typer.Option("-w", "--wait", help="Return once the runs have ended.")] = False,
    timeout: cluster.Timeout = None,
    namespace: cluster.Namespace = None,
    context: cluster.Context = None,
    kubeconfig: cluster.Kubeconfig = None,
) -> None:
    """Stop runs. Exit handlers still run."""
    with cluster.connect(namespace, context, kubeconfig) as client:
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
