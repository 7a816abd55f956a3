"""A step's fallback sizes, as they travel in an annotation of its template.

All of them are sized and checked when the attempt is submitted. So falling back days later needs only the
Workflow, whatever has become of the profiles and the pipeline.
"""

from contextlib import suppress

from pipefit.api.model import Json, StatusModel
from pipefit.api.names import GROUP
from pipefit.api.status.run import SubmittedSize
from pipefit.api.status.step import StepFallback
from pipefit.pipelines.json_paths import annotation_json, part, replaced, with_annotation

ANNOTATION = f"{GROUP}/fallback"
CONTAINERS = ("container", "script")


class Alternative(StatusModel):
    # 0 is the step's own size, and 1 the first entry of `fallback`. One that can never fit is left out.
    position: int
    size: SubmittedSize
    # Each field of the template in which any two alternatives differ, and always retryStrategy and
    # podSpecPatch. None removes it. For `container` and `script`, the same for the fields inside.
    fields: Json


class Fallbacks(StatusModel):
    after_seconds: int
    alternatives: list[Alternative]
    # The size that the template has now, unless that is the step's own.
    chosen: StepFallback | None = None
    # When it was chosen, in seconds since the epoch.
    since: float = 0

    @property
    def position(self) -> int:
        return self.chosen.position if self.chosen else 0

    @property
    def current(self) -> Alternative:
        return next(one for one in self.alternatives if one.position == self.position)

    @property
    def following(self) -> Alternative | None:
        return next((one for one in self.alternatives if one.position > self.position), None)


def fallback_text(template: Json) -> str | None:
    return part(template, "metadata", "annotations").get(ANNOTATION)


def read_fallbacks(template: Json) -> Fallbacks | None:
    if text := fallback_text(template):
        with suppress(ValueError, StopIteration):
            found = Fallbacks.model_validate_json(text)
            return found if found.current else None
    return None


def with_fallbacks(template: Json, fallbacks: Fallbacks | None) -> Json:
    """The template at the current size of `fallbacks`. None removes the annotation."""
    for field, value in fallbacks.current.fields.items() if fallbacks else ():
        for path, inner in value.items() if field in CONTAINERS else [(None, value)]:
            template = replaced(template, (field, path) if path else (field,), inner)
    return with_annotation(template, ANNOTATION, annotation_json(fallbacks.manifest()) if fallbacks else None)
