"""A SizedRun as the API server holds it.

The controls are read from the raw spec, so that a run with a faulty size can still be cancelled.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pipefit.api.definition import definition_hash
from pipefit.api.model import Json


class RunKey(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class Run:
    metadata: Json
    spec: Json
    status: Json

    @classmethod
    def from_body(cls, body: Json) -> "Run":
        return cls(lean_metadata(body["metadata"]), body.get("spec") or {}, body.get("status") or {})

    @property
    def key(self) -> RunKey:
        return RunKey(self.metadata["namespace"], self.metadata["name"])

    @property
    def namespace(self) -> str:
        return self.key.namespace

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def uid(self) -> str:
        return str(self.metadata["uid"])

    @property
    def generation(self) -> int:
        return int(self.metadata["generation"])

    @property
    def deleting(self) -> bool:
        return "deletionTimestamp" in self.metadata

    @property
    def cancel(self) -> bool:
        return bool(self.spec.get("cancel"))

    @property
    def suspend(self) -> bool:
        return bool(self.spec.get("suspend"))

    @property
    def replaces(self) -> bool:
        return self.spec.get("updatePolicy") == "Replace"

    @property
    def workflow_ttl(self) -> int | None:
        return self.spec.get("workflowTTLSeconds")

    @cached_property
    def definition_hash(self) -> str:
        return definition_hash(self.spec)


def lean_metadata(metadata: Json) -> Json:
    """Without the two parts that can be as large as the object itself."""
    lean = {name: value for name, value in metadata.items() if name != "managedFields"}
    if "annotations" in lean:
        lean["annotations"] = dict(lean["annotations"])
        lean["annotations"].pop("kubectl.kubernetes.io/last-applied-configuration", None)
    return lean


def version_of(metadata: Json) -> int:
    """The resource versions of one kind of object rise with every write."""
    return int(metadata["resourceVersion"])
