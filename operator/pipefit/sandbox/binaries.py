"""Where the sandbox's programs come from: PATH if they are there, else pinned conda-forge packages.

Each program gets a folder of its own in the user's cache, named after its pinned version, so that a new
pin never disturbs a sandbox that is running. py-rattler does the installing: no conda, no root.
"""

import asyncio
import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pipefit.sandbox.process import SandboxError

CHANNEL = "conda-forge"


@dataclass(frozen=True)
class Program:
    package: str
    version: str
    # For a server: what `--version` prints before the number, and the oldest release that will do.
    banner: str = ""
    oldest: tuple[int, int] = (0, 0)


PROGRAMS = {
    "etcd": Program("etcd", "3.4.16", "etcd Version: ", (3, 4)),
    # ValidatingAdmissionPolicy is served by default from 1.30.
    "kube-apiserver": Program("kubernetes-server", "1.34.3", "Kubernetes v", (1, 30)),
    "kubectl": Program("kubernetes-client", "1.34.3"),
    "argo": Program("argo-cli", "4.0.4"),
}


def locate(*programs: str) -> dict[str, Path]:
    """The path of each program, installed first where PATH has none that will do."""
    return {name: _on_path(name) or install(name, PROGRAMS[name]) for name in programs}


def install(name: str, program: Program) -> Path:
    """The pinned release of a program, whatever PATH holds."""
    prefix = cache_folder() / f"{program.package}-{program.version}"
    binary, complete = prefix / "bin" / name, prefix / ".complete"
    if complete.exists() and binary.exists():
        return binary
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{prefix}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (complete.exists() and binary.exists()):
                shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted install left.
                _say(f"Installing {program.package} {program.version} from {CHANNEL} into {prefix}")
                asyncio.run(_download(name, program, prefix))
                complete.touch()
    except OSError as error:
        raise SandboxError(
            f"cannot install {name} into {prefix}: {error.strerror or error}; "
            "set PIPEFIT_CACHE_DIR to a folder that you can write to"
        ) from error
    return binary


def cache_folder() -> Path:
    if chosen := os.environ.get("PIPEFIT_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "pipefit"


def _on_path(name: str) -> Path | None:
    found = shutil.which(name)
    if found is None:
        return None
    path = Path(found).absolute()
    if objection := _objection(path, PROGRAMS[name]):
        _say(f"Not using {path}: {objection}. Using the pinned {name} {PROGRAMS[name].version} instead.")
        return None
    return path


def _objection(path: Path, program: Program) -> str | None:
    if not program.banner:
        return None
    try:
        answer = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=False
        )
    except OSError as error:
        return f"it does not run on this machine ({error.strerror})"
    except subprocess.TimeoutExpired:
        return "it does not answer --version"
    found = re.search(re.escape(program.banner) + r"(\d+)\.(\d+)", answer.stdout.decode(errors="replace"))
    if found is None:
        return f"its --version is not that of {path.name}"
    if (int(found[1]), int(found[2])) < program.oldest:
        oldest = ".".join(map(str, program.oldest))
        return f"it is version {found[1]}.{found[2]}, and the sandbox needs {oldest} or newer"
    return None


async def _download(name: str, program: Program, prefix: Path) -> None:
    try:
        import rattler
        from rattler.exceptions import SolverError
    except ImportError as error:
        raise SandboxError(
            f"{name} is not on PATH, and installing it needs the package py-rattler"
        ) from error

    try:
        records = await rattler.solve(
            [CHANNEL],
            [f"{program.package} =={program.version}"],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=prefix.parent / "packages", execute_link_scripts=False
        )
    except SolverError as error:
        raise SandboxError(
            f"{CHANNEL} has no {program.package} {program.version} for this platform "
            f"({platform.system()} {platform.machine()}); put your own {name} on PATH, or use Linux on x86-64"
        ) from error
    except Exception as error:  # py-rattler's errors have no common base.
        cause = " ".join(str(error).split())
        raise SandboxError(
            f"cannot download {program.package} from {CHANNEL}: {cause}; "
            f"check the network, or put your own {name} on PATH"
        ) from error


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
