"""Run a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that this run needs.

The client's names are imported on first use, so that the offline commands and the operator do not load it.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipefit.api.problems import Refusal
    from pipefit.client.client import Client
    from pipefit.client.comparison import to_dataframe
    from pipefit.client.errors import ClusterError, ClusterWarning, UnknownName, WaitTimeout
    from pipefit.client.run import Run
    from pipefit.client.step import Step

__all__ = [
    "Client",
    "ClusterError",
    "ClusterWarning",
    "Refusal",
    "Run",
    "Step",
    "UnknownName",
    "WaitTimeout",
    "to_dataframe",
]

_MODULES = {
    "Client": "client.client",
    "ClusterError": "client.errors",
    "ClusterWarning": "client.errors",
    "Refusal": "api.problems",
    "Run": "client.run",
    "Step": "client.step",
    "UnknownName": "client.errors",
    "WaitTimeout": "client.errors",
    "to_dataframe": "client.comparison",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'pipefit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pipefit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
