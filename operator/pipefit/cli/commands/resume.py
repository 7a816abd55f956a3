"""`pipefit resume`: undo `pipefit suspend`."""

from pipefit.cli.options import cluster


def command(
    *, names: cluster.Names = None, selector: cluster.Selector = None, target: cluster.Target
) -> None:
    """Let a suspended run, schedule or sweep go on."""
    with target.connect() as client:
        for chosen in cluster.choose(client, names, selector):
            client.resume(chosen)
            print(f"{chosen.noun} {chosen.name} resumed", flush=True)
