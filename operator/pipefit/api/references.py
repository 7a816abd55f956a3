"""The objects that a run refers to.

Rendering does no I/O: it asks a `References` for what it needs. The commands fill one from files. The
operator and the client start with an empty one, fetch what `Unfetched` names, and render again.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pipefit.api.model import Json
from pipefit.api.problems import Refusal

ReferenceKind = Literal[
    "ConfigMap",
    "WorkflowTemplate",
    "ClusterWorkflowTemplate",
    "SizeProfile",
    "SizeHistory",
    "KubeflowPipeline",
]


class Reference(NamedTuple):
    """There is no namespace: a run reaches only its own, and cluster-scoped objects."""

    kind: ReferenceKind
    name: str
    # Only a KubeflowPipeline has one. Its object is {"package": the uploaded file's text}.
    version: str | None = None


class Unfetched(Exception):
    """Rendering needs an object that nobody has looked for yet."""

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        self.reference = reference


class NotFound(Refusal):
    """A referenced object, or a key in it, is absent. To the operator this is a wait, not a rejection."""


@dataclass(frozen=True)
class References:
    # None records an object that was looked for and is absent.
    objects: Mapping[Reference, Json | None] = field(default_factory=dict)
    # There is nowhere else to look, so whatever `objects` lacks is absent.
    complete: bool = True

    def get(self, reference: Reference) -> Json | None:
        if not self.complete and reference not in self.objects:
            raise Unfetched(reference)
        return self.objects.get(reference)

    def names(self, absent: Reference) -> list[str]:
        """Those of its kind that are known to exist, for a suggestion."""
        return sorted(ref.name for ref, found in self.objects.items() if ref.kind == absent.kind and found)
