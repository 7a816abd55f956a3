"""Where to send the reader for a problem: to the run's field, or into the pipeline where that is at fault."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pipefit.api.problems import FieldPath, Problem
from pipefit.cli.manifests.bundle import Finding, Manifest
from pipefit.documents.limits import Unreadable
from pipefit.documents.package import read_objects

_WHOLE_PIPELINE = ("spec", "pipeline")


@dataclass
class Source:
    """The places that may hold a run's templates."""

    manifests: list[Manifest]
    # The object and the field that hold the pipeline as text.
    embedded: tuple[Manifest, tuple[str, ...]] | None = None
    # The first document, if the pipeline is a file of its own.
    start: Manifest | None = None

    @cached_property
    def embedded_lines(self) -> dict[str | None, int]:
        """By template, counted within the text. None has the line at which the text cannot be read."""
        text = self.embedded[0].text_at(*self.embedded[1]) if self.embedded else ""
        try:
            documents = read_objects(text, with_places=True)
        except Unreadable as fault:
            return {None: fault.line} if fault.line else {}
        inner = [Manifest("", document) for document in reversed(documents)]
        return {name: found.document.place(path).line for found in inner for name, path in _templates(found)}


def locate(problem: Problem, run: Manifest, source: Source) -> Finding:
    message = str(run.located(problem))
    if problem.field not in ((), _WHOLE_PIPELINE):
        return run.report(problem)
    if source.embedded and problem.template in source.embedded_lines:
        holder, field = source.embedded
        place = holder.place(field)
        # Only a `|` block keeps its lines. Any other text is pointed at as a whole.
        within = source.embedded_lines[problem.template] if place.is_block else 0
        return Finding(holder.file, place.line + within, message)
    for manifest in source.manifests:
        if path := dict(_templates(manifest)).get(problem.template or ""):
            return manifest.finding(path, message)
    if source.embedded and (problem.template or problem.field):
        return source.embedded[0].finding(source.embedded[1], message)
    if source.start and (problem.template or problem.field):
        return source.start.finding((), message)
    return run.finding(_WHOLE_PIPELINE, message)


def _templates(manifest: Manifest) -> Iterator[tuple[str, FieldPath]]:
    if isinstance(executors := manifest.at("deploymentSpec", "executors"), dict):
        yield from ((label, ("deploymentSpec", "executors", label)) for label in executors)
    if isinstance(templates := manifest.at("spec", "templates"), list):
        for index, template in enumerate(templates):
            if isinstance(template, dict) and isinstance(template.get("name"), str):
                yield template["name"], ("spec", "templates", index)
