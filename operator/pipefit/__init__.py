"""Run a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that this run needs.

The client's names are imported on first use, so that the offline commands and the operator do not load it.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipefit.api.problems import Refusal as Refusal
    from pipefit.client.client import Client as Client
    from pipefit.client.errors import ClusterError as ClusterError
    from pipefit.client.errors import ClusterWarning as ClusterWarning
    from pipefit.client.errors import WaitTimeout as WaitTimeout
    from pipefit.client.reports.comparison import to_dataframe as to_dataframe
    from pipefit.results.stored.run import Run as Run
    from pipefit.results.stored.starters import Schedule as Schedule
    from pipefit.results.stored.starters import Sweep as Sweep
    from pipefit.results.stored.starters import Template as Template
    from pipefit.results.stored.step import Step as Step
    from pipefit.results.stored.step import UnknownName as UnknownName
    from pipefit.sizing.learning.recommending import recommend_memory as recommend_memory

_MODULES = {"Client": "client.client", "Run": "results.stored.run", "Refusal": "api.problems"}
_MODULES |= dict.fromkeys(("Step", "UnknownName"), "results.stored.step")
_MODULES |= dict.fromkeys(("ClusterError", "ClusterWarning", "WaitTimeout"), "client.errors")
_MODULES |= {"to_dataframe": "client.reports.comparison", "recommend_memory": "sizing.learning.recommending"}
_MODULES |= dict.fromkeys(("Schedule", "Sweep", "Template"), "results.stored.starters")
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'pipefit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pipefit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
