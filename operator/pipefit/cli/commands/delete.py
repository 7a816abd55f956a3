"""`pipefit delete`: remove runs, schedules, sweeps and templates."""

from pipefit.cli.options import cluster


def command(
    *, names: cluster.Names = None, selector: cluster.Selector = None, target: cluster.Target
) -> None:
    """Delete runs and their results. A schedule or a sweep takes its runs with it."""
    with target.connect() as client:
        for chosen in cluster.choose(client, names, selector):
            client.delete(chosen)
            print(f"{chosen.noun} {chosen.name} deleted", flush=True)
