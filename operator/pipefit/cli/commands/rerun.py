"""`pipefit rerun`: another attempt of a run, with other sizes or parameters if given."""

from typing import Annotated

from pipefit.api.edits import edited
from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import Sizes
from pipefit.cli.options.waiting import Waiting
from pipefit.cli.output.progress import tell_verdict, wait_for_result
from pipefit.cli.terminal import Failure, note, warn


def command(
    *,
    name: cluster.RunName,
    sizes: Sizes,
    grown: Annotated[
        bool, flag("--grown", None, "Start steps at the memory that oomRetry grew them to.")
    ] = False,
    cache: Annotated[
        bool | None,
        flag("--cache/--no-cache", None, "Set spec.cache. A cached step does not run at its size."),
    ] = None,
    waiting: Waiting,
    target: cluster.Target,
) -> None:
    """Run again from the beginning. The new attempt's steps replace the last one's in the run's status."""
    changes = sizes.spec()
    with target.connect() as client:
        run = client.get(name)
        if grown:
            if not (steps := run.grown_sizes()):
                raise Failure(f"--grown: no step of run {run.name} succeeded after running out of memory")
            changes = edited({"steps": steps}, changes)
        through_kubeflow = "kubeflow" in run.status
        is_working = run.start_time and not run.completion_time
        run = client.rerun(run, cache=cache, **changes)
        print(run.name, flush=True)
        is_resized = changes.keys() & {"resources", "steps"}
        if is_resized and through_kubeflow and run.spec.get("cache") is not False:
            warn("Kubeflow's cache ignores sizes, so a cached step will not run again; add --no-cache")
        if is_working and run.spec.get("updatePolicy") != "Replace":
            note(f"attempt {run.attempt} may finish first; to start at once, cancel the run and rerun it")
        if waiting.asked:
            wait_for_result(client, run, waiting.timeout)
        elif not is_working:
            tell_verdict(client, run)
