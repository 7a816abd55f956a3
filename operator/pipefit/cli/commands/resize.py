"""`pipefit resize`: other sizes for a run, at no cost to its finished steps."""

from pipefit.api.reasons import Cause, Phase
from pipefit.cli.options import cluster
from pipefit.cli.options.sizes import SizesAlone
from pipefit.cli.options.waiting import Waiting
from pipefit.cli.output.progress import wait_for_result
from pipefit.cli.terminal import note, warn
from pipefit.results.stored.run import Run


def command(
    *,
    name: cluster.RunName,
    sizes: SizesAlone,
    waiting: Waiting,
    target: cluster.Target,
) -> None:
    """Change a run's sizes and keep its finished steps. This sets updatePolicy: KeepProgress."""
    changes = sizes.spec()
    with target.connect() as client:
        before = client.get(name)
        run = client.resize(before, **changes)
        print(run.name, flush=True)
        note(_what_happens(before, run))
        if waiting.asked:
            wait_for_result(client, run, waiting.timeout)
        elif run.observed:
            for caution in run.cautions():
                warn(caution)


def _what_happens(before: Run, run: Run) -> str:
    if not run.observed:
        return f"the sizes are saved, but {run.state}"
    if not run.current:
        return f"attempt {run.attempt} ends at its old sizes, and the next one gets the new"
    if run.phase == Phase.SUCCEEDED and run.attempt == before.attempt:
        return "the run has succeeded, so nothing starts; `pipefit rerun` runs it with the new sizes"
    if run.completion_time and run.attempt == before.attempt:
        return "the run already has these sizes, so nothing starts; `pipefit retry` carries it on"
    if run.start_time and run.start_time == before.start_time and run.attempt == before.attempt:
        return "steps that have not started, or still wait for room, get the new sizes"
    if run.cause == Cause.RETRY:
        return f"attempt {run.attempt} carries on with the new sizes, and keeps the finished steps"
    return f"attempt {run.attempt} starts from the beginning with the new sizes"
