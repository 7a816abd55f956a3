"""`make demo`: the commands that a user would type, run in a sandbox. It stops at any surprise."""

import os
import subprocess
import sys
from pathlib import Path

from rich.console import Console

from pipefit.sandbox.binaries import PROGRAMS, install
from pipefit.sandbox.process import SandboxError
from pipefit.sandbox.session import open_sandbox

RESOURCES = (
    """'{range .items[*].spec.templates[?(@.container)]}{.name}: {.container.resources}{"\\n"}{end}'"""
)

SIZES = """'{range .items[*].spec.templates[?(@.script)]}{.name}: {.script.resources.requests}{"\\n"}{end}'"""

console = Console(highlight=False, markup=False, soft_wrap=True)


def tell(text):
    console.print(f"\n# {text}", style="bold cyan")


def run(command, refused_with=None):
    console.print(f"$ {command}", style="bold")
    result = subprocess.run(
        command,
        shell=True,
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    console.print(result.stdout.strip())
    if (result.returncode != 0) != bool(refused_with) or (refused_with or "") not in result.stdout:
        sys.exit("The demo did not expect that.")


def show():
    tell("The resources in workflow.yaml are parameters, so Argo refuses it.")
    run("argo lint --offline --no-color workflow.yaml", refused_with="quantities must match")

    tell("A SizedRun gives the size beside the unchanged pipeline.")
    run("cat run.yaml")
    run("kubectl create configmap train --from-file=workflow.yaml")
    run("kubectl apply -f run.yaml")
    run("kubectl wait szr/train --for=jsonpath={.status.phase}=Submitted --timeout=60s")

    tell("The operator has created a Workflow with concrete resources.")
    run(f"kubectl get workflows -o jsonpath={RESOURCES}")

    tell("The run says how it is going. The sandbox has no Argo controller, so here it goes no further.")
    run("kubectl get szr")

    tell("A slip is refused when you apply it, with the fix.")
    run("sed s/32G/32GB/ run.yaml | kubectl apply -f -", refused_with="32GB")

    tell(
        "You need not know the size. No pod runs here, so these measurements were recorded on a real cluster."
    )
    run("head -1 recorded-history.yaml && kubectl apply -f recorded-history.yaml")
    run("pipefit suggest churn")

    tell("With `auto`, a run takes those sizes by itself. Every step was compiled with 500m and 1Gi.")
    run("tail -4 ../auto/run.yaml && kubectl apply -f ../auto")
    run("kubectl wait szr/churn --for=jsonpath={.status.phase}=Submitted --timeout=60s")
    run(f"kubectl get workflows -l pipefit.dev/run=churn -o jsonpath={SIZES}")


def main():
    folders = [str(install(name, PROGRAMS[name]).parent) for name in ("argo", "kubectl")]
    console.print("Starting etcd, a Kubernetes API server and the operator ...")
    with open_sandbox() as sandbox:
        os.environ.update(
            PATH=os.pathsep.join([*folders, str(Path(sys.executable).parent), os.environ["PATH"]]),
            KUBECONFIG=str(sandbox.control_plane.kubeconfig),
            KUBECACHEDIR=str(sandbox.control_plane.folder / "cache"),
        )
        show()
    tell("The sandbox is gone again. To try your own pipeline in one: .venv/bin/pipefit sandbox")


if __name__ == "__main__":
    try:
        main()
    except SandboxError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
