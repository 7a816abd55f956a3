"""`pipefit retry`: carry a run on from its failed steps, with other sizes, parameters or pipeline."""

from typing import Annotated

from pipefit.cli.manifests.files import read_pipeline
from pipefit.cli.options import cluster
from pipefit.cli.options.completion import complete_step
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import Sizes
from pipefit.cli.options.waiting import Waiting
from pipefit.cli.output.progress import follow_starter, tell_verdict, wait_for_result
from pipefit.cli.terminal import Failure, print_table
from pipefit.client.starters import require_support
from pipefit.results.stored.starters import Sweep

_FROM_HELP = "Run this step again although it succeeded, and all that follow it. Repeatable."


def command(
    *,
    name: cluster.Name,
    sizes: Sizes,
    retry_from: Annotated[
        list[str] | None, flag("--from", "STEP", _FROM_HELP, autocompletion=complete_step)
    ] = None,
    pipeline: Annotated[
        str | None, flag("--pipeline", "FILE", "A mended pipeline. The steps that differ run again.")
    ] = None,
    dry_run: Annotated[
        bool, flag("--dry-run", None, "Change nothing: list what would be kept and what would run.")
    ] = False,
    waiting: Waiting,
    target: cluster.Target,
) -> None:
    """Carry a failed or cancelled run on, or those of a sweep. Finished steps are kept."""
    waiting.refuse_with(dry_run=dry_run)
    changes = sizes.spec(
        retry_from=retry_from, pipeline=None if pipeline is None else read_pipeline(pipeline)
    )
    with target.connect() as client:
        found = require_support("retry", client.find(name))
        if isinstance(found, Sweep):
            if dry_run:
                raise Failure(f"--dry-run is for one run; name one of those in `pipefit get {name}`")
            sweep = client.retry(found, **changes)
            print(sweep.name, flush=True)
            follow_starter(client, sweep, waiting.asked, waiting.timeout)
            return
        if dry_run:
            plan = client.plan_retry(found.name, **changes)
            rows = [
                (step, "keep", f"it is done, from attempt {number}") for step, number in plan.kept.items()
            ]
            rows += [(step, "run", why) for step, why in plan.to_run.items()]
            print_table(("STEP", "ACTION", "WHY"), rows)
            return
        run = client.retry(found.name, **changes)
        print(run.name, flush=True)
        if waiting.asked:
            wait_for_result(client, run, waiting.timeout)
        else:
            tell_verdict(client, run)
