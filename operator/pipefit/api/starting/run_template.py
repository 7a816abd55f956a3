"""The template from which a schedule or a sweep makes its runs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import Field

from pipefit.api.checks.parsing import ModelT, parse_spec, validate, without_nulls, without_shallow_nulls
from pipefit.api.checks.sizes import label_fault
from pipefit.api.model import Json, Model
from pipefit.api.names import GROUP
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.spec import SizedRunSpec

RUN_SPEC = ("spec", "template", "spec")
NO_CANCEL = "every run would be cancelled before it starts; remove it"


class RunMetadata(Model):
    labels: dict[str, str] = Field(default_factory=dict, description="Labels for each run.")
    annotations: dict[str, str] = Field(default_factory=dict, description="Annotations for each run.")


class RunTemplate(Model):
    metadata: RunMetadata = Field(default_factory=RunMetadata, description="The metadata of each run.")
    spec: SizedRunSpec = Field(description="The spec of each run.")


def parse_with_template(model: type[ModelT], raw: object, *problems: Problem) -> ModelT:
    """Raises Refusal, which also holds `problems`."""
    found = list(problems)
    if isinstance(raw := without_shallow_nulls(raw), dict) and isinstance(raw.get("template"), Mapping):
        template = dict(raw["template"])
        if "metadata" in template:
            template["metadata"] = without_shallow_nulls(template["metadata"])
        found += _metadata_problems(template.get("metadata"))
        try:
            if "spec" in template:
                template["spec"] = parse_spec(run_spec(raw))
                if template["spec"].cancel:
                    found.append(Problem(Reason.INVALID_SPEC, NO_CANCEL, (*RUN_SPEC, "cancel")))
        except Refusal as refusal:
            found += map(in_template, refusal.problems)
            template["spec"] = {"pipeline": {}}
        raw = raw | {"template": template}
    return validate(model, raw, *found)


def run_spec(raw: Json) -> Json:
    """As it was written, so that the runs show it in the same spelling."""
    spec: Json = without_nulls(raw["template"]["spec"])  # type: ignore[assignment]
    return spec


def in_template(problem: Problem) -> Problem:
    """The problem of a run, at the field that the run had it from."""
    return replace(problem, field=(*RUN_SPEC, *problem.field[1:])) if problem.field else problem


def _metadata_problems(metadata: object) -> Iterator[Problem]:
    for kind in ("labels", "annotations"):
        entries = metadata.get(kind) if isinstance(metadata, Mapping) else None
        for key, value in entries.items() if isinstance(entries, Mapping) else ():
            fault = label_fault(str(key), value if kind == "labels" and isinstance(value, str) else "")
            if re.match(rf"{re.escape(GROUP)}/", str(key)):
                fault = f"{quote(key)} is pipefit's own; use another domain"
            if fault:
                yield Problem(Reason.INVALID_SPEC, fault, ("spec", "template", "metadata", kind, str(key)))
