"""`pipefit sweep`: run a pipeline for each combination. Standard output is only the sweep's name."""

from pipefit.api.model import Json
from pipefit.cli.options import cluster
from pipefit.cli.options.matrix import Matrix
from pipefit.cli.options.sizes import Sizes
from pipefit.cli.options.submitting import Settings, Source
from pipefit.cli.options.waiting import Waiting
from pipefit.cli.output.progress import follow_starter


def command(
    *,
    source: Source,
    matrix: Matrix,
    sizes: Sizes,
    settings: Settings,
    waiting: Waiting,
    target: cluster.Target,
) -> None:
    """Run a pipeline once for each combination of parameters and sizes, and print the sweep's name."""
    arguments: Json = source.arguments() | matrix.arguments() | {"spec": sizes.spec(**settings.fields())}
    with target.connect() as client:
        sweep = client.sweep(**arguments)
        print(sweep.name, flush=True)
        follow_starter(client, sweep, waiting.asked, waiting.timeout)
