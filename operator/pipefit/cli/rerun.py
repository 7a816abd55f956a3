"""`pipefit rerun`: another attempt of a run, with other sizes or parameters if given."""

from typing import Annotated

import typer

from pipefit.cli import cluster_options as cluster
from pipefit.cli import size_options as size
from pipefit.cli.progress import wait_for_result
from pipefit.cli.terminal import Failure, note
from pipefit.client.edits import edited


def command(
    name: cluster.RunName,
    parameters: size.Parameters = None,
    cpu: size.Cpu = None,
    memory: size.Memory = None,
    gpu: size.Gpu = None,
    profile: size.Profile = None,
    steps: size.Steps = None,
    grown: Annotated[
        bool, typer.Option("--grown", help="Start steps at the memory that oomRetry grew them to.")
    ] = False,
    wait: cluster.Wait = False,
    timeout: cluster.Timeout = None,
    namespace: cluster.Namespace = None,
    context: cluster.Context = None,
    kubeconfig: cluster.Kubeconfig = None,
) -> None:
    """Run again. The new attempt's steps replace the last one's in the run's status."""
    changes = size.spec_from_options(
        cpu=cpu, memory=memory, gpu=gpu, profile=profile, steps=steps, parameters=parameters
    )
    with cluster.connect(namespace, context, kubeconfig) as client:
        run = client.get(cluster.run_name(name))
        if grown:
            if not (sizes := run.grown_sizes()):
                raise Failure(f"--grown: no step of run {run.name} succeeded after running out of memory")
            changes = edited({"steps": sizes}, changes)
        is_working = run.start_time and not run.completion_time
        run = client.rerun(
            run, changes.get("parameters"), resources=changes.get("resources"), steps=changes.get("steps")
        )
        print(run.name, flush=True)
        if is_working and run.spec.get("updatePolicy") != "Replace":
            note(f"attempt {run.attempt} may finish first; to start at once, cancel the run and rerun it")
        if wait or timeout is not None:
            wait_for_result(client, run, timeout)
