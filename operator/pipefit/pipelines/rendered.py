"""A sized pipeline, ready to be submitted."""

from dataclasses import dataclass, field
from typing import Literal

from pipefit.api.model import Json
from pipefit.sizing.sized_step import SizedStep


@dataclass(frozen=True)
class Rendered:
    """The same for every run with this spec, and shared between them: treat it as read-only."""

    format: Literal["argo", "kfp-v2"]
    # An Argo Workflow with no name or namespace; or the IR, then its platform document if it has one.
    documents: list[Json]
    steps: list[SizedStep]
    warnings: list[str] = field(default_factory=list)
    # KFP v2 only: the run's parameters in their declared types. A Workflow holds its own.
    parameters: Json = field(default_factory=dict)
    # It goes to the Kubeflow Pipelines API, not straight to Argo.
    through_kubeflow: bool = False
    # Argo only: the run's parameters that went into the Workflow's arguments and affected nothing else.
    inert_parameters: frozenset[str] = frozenset()
