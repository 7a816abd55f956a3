"""What is counted from outside: a process's CPU and memory from Linux, and requests from the API server."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from tests.harness.admin import Admin

_WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE")
# Linux starts a child's peak at its parent's, so a small process has to stand between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


class Usage(NamedTuple):
    lines: list[str]
    peak_megabytes: float
    cpu_seconds: float


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    return _megabytes(pid, "VmHWM")


def resident_megabytes(pid: int) -> float:
    return _megabytes(pid, "VmRSS")


def _megabytes(pid: int, field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def run_command(command: Sequence[str | Path], environment: Mapping[str, str]) -> Usage:
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    result = subprocess.run(launch, env=environment, capture_output=True, text=True, timeout=900)
    if result.returncode:
        raise RuntimeError(f"{command} failed: {result.stderr[-2000:]}")
    *lines, used = result.stdout.splitlines()
    kibibytes, seconds = map(float, used.split())
    return Usage(lines, kibibytes * 1024 / 1e6, seconds)


def writes(admin: Admin, *resources: str) -> int:
    """Requests to write these resources since the API server started, refused ones included."""
    return _requests(admin, "apiserver_request_total", _WRITES, resources)


def open_watches(admin: Admin, resource: str) -> int:
    return _requests(admin, "apiserver_longrunning_requests", ["WATCH"], [resource])


def _requests(admin: Admin, metric: str, verbs: Sequence[str], resources: Sequence[str]) -> int:
    lines = admin.request("GET", "/metrics").splitlines()
    text = "\n".join(line for line in lines if line.startswith(metric))
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return int(
        sum(s.value for s in samples if s.labels["verb"] in verbs and s.labels["resource"] in resources)
    )
