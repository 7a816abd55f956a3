"""What is counted from outside: a process's CPU and memory from Linux, and writes from the API server."""

import os
import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from pipefit.sandbox.admin import Admin

_WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    (kibibytes,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def writes(admin: Admin, *resources: str) -> int:
    """Requests to write these resources since the API server started, refused ones included."""
    lines = admin.request("GET", "/metrics").splitlines()
    text = "\n".join(line for line in lines if line.startswith("apiserver_request_total"))
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return int(
        sum(s.value for s in samples if s.labels["verb"] in _WRITES and s.labels["resource"] in resources)
    )
