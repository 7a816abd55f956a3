"""Sizing a sweep once.

The runs of a sweep differ only in parameters, and most of those, such as a learning rate, go into the
Workflow's arguments and nowhere else. A run that differs from the last of its kind only in such parameters
gets that one's Workflow with its own arguments.
"""

import hashlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import orjson

from pipefit.api.model import Json
from pipefit.api.references import Reference, References
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.parameters import argument_texts

Renderer = Callable[[SizedRunSpec, References, Mapping[str, str] | None], Rendered]

_MAX_SWEEPS = 32
_MAX_STEPS = 500
# For the Workflow, and again for the arguments. Together they stay below every limit on a Workflow's size.
_MAX_BYTES = 2**17


@dataclass(frozen=True)
class _Watched(References):
    seen: dict[Reference, Json | None] = field(default_factory=dict)

    def get(self, reference: Reference) -> Json | None:
        self.seen[reference] = super().get(reference)
        return self.seen[reference]


@dataclass(frozen=True)
class _Sweep:
    # What it was rendered from, beside its key.
    objects: dict[Reference, bytes]
    deciding: dict[str, str]
    workflow: bytes
    rest: Rendered

    def holds_for(self, given: dict[str, str], references: References) -> bool:
        return (
            self.deciding.items() <= given.items()
            and sum(map(len, given.values())) < _MAX_BYTES // 2
            and all(_digest(references.get(found)) == digest for found, digest in self.objects.items())
        )

    def with_arguments(self, given: dict[str, str]) -> Rendered:
        workflow = orjson.loads(self.workflow)
        for argument in workflow["spec"]["arguments"]["parameters"]:
            if argument.get("name") in given:
                argument["value"] = given[argument["name"]]
        return replace(self.rest, documents=[workflow])


class Sweeps:
    def __init__(self, render: Renderer) -> None:
        self._render = render
        self._sweeps: dict[bytes, _Sweep] = {}
        self._lock = threading.Lock()

    def render(
        self, spec: SizedRunSpec, references: References, default_limits: Mapping[str, str] | None
    ) -> Rendered:
        if not spec.parameters:
            return self._render(spec, references, default_limits)
        given = argument_texts(spec.parameters)
        key = _digest([spec.model_dump(exclude={"parameters"}), sorted(given), dict(default_limits or {})])
        if (sweep := self._sweeps.get(key)) and sweep.holds_for(given, references):
            return sweep.with_arguments(given)
        watched = _Watched(references.objects, references.complete)
        rendered = self._render(spec, watched, default_limits)
        if rendered.inert_parameters and len(rendered.steps) <= _MAX_STEPS:
            self._remember(key, rendered, given, watched)
        return rendered

    def _remember(self, key: bytes, rendered: Rendered, given: dict[str, str], watched: _Watched) -> None:
        if len(workflow := orjson.dumps(rendered.documents[0])) > _MAX_BYTES:
            return
        objects = {reference: _digest(found) for reference, found in watched.seen.items()}
        deciding = {name: text for name, text in given.items() if name not in rendered.inert_parameters}
        with self._lock:
            self._sweeps.pop(key, None)
            self._sweeps[key] = _Sweep(objects, deciding, workflow, replace(rendered, documents=[]))
            if len(self._sweeps) > _MAX_SWEEPS:
                del self._sweeps[next(iter(self._sweeps))]


def _digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()
