"""`pipefit suspend`: start no further steps of a run, or runs of a schedule or a sweep."""

from pipefit.cli.options import cluster


def command(
    *, names: cluster.Names = None, selector: cluster.Selector = None, target: cluster.Target
) -> None:
    """Start no further steps of a run, or runs of a schedule or a sweep. Those that work go on."""
    with target.connect() as client:
        for chosen in cluster.choose(client, names, selector):
            client.suspend(chosen)
            print(f"{chosen.noun} {chosen.name} suspended", flush=True)
