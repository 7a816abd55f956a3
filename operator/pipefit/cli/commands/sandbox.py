"""`pipefit sandbox`. Standard output is only shell commands; what is said about them goes to stderr."""

import shlex
import shutil

from pipefit.cli.terminal import Failure, note, warn
from pipefit.kube.errors import ApiError
from pipefit.sandbox.binaries import locate
from pipefit.sandbox.process import SandboxError
from pipefit.sandbox.session import open_sandbox


def command() -> None:
    """Start a throwaway local control plane with the operator on it.

    It is a real etcd and Kubernetes API server on loopback, taken from PATH or else installed into
    ~/.cache/pipefit (or PIPEFIT_CACHE_DIR). It has no Argo controller and no nodes: Workflows are created,
    and never run. Your own kubeconfig is neither read nor changed. Ctrl-C stops it and deletes its data.
    """
    try:
        _serve()
    except KeyboardInterrupt:
        return
    except SandboxError as error:
        raise Failure(*str(error).splitlines()) from error
    except ApiError as error:
        raise Failure(f"a request to the sandbox's API server failed: {error}") from error


def _serve() -> None:
    exports = _path_to_kubectl()
    note("Starting etcd, a Kubernetes API server and the operator ...")
    with open_sandbox() as sandbox:
        exports.append(f"export KUBECONFIG={shlex.quote(str(sandbox.control_plane.kubeconfig))}")
        note("The sandbox is ready. In another terminal:")
        note("")
        print("\n".join(exports), flush=True)
        note("")
        note(f"The operator's log is {sandbox.operator.log}")
        note("There is no Argo controller here: a run gets its Workflow, and then stays Submitted.")
        note("Ctrl-C stops the sandbox and deletes its data.")
        sandbox.watch()


def _path_to_kubectl() -> list[str]:
    if shutil.which("kubectl"):
        return []
    try:
        folder = locate("kubectl")["kubectl"].parent
    except SandboxError as error:
        # pipefit's own commands work without it.
        warn(str(error))
        return []
    return [f'export PATH={shlex.quote(str(folder))}:"$PATH"']
