"""The reference pages against the models themselves, so that a gap in the pages' generator shows."""

import re
from typing import get_args

import pytest
import yaml

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.history import HistorySpec, HistoryStatus
from pipefit.api.manifests.crd import definitions
from pipefit.api.reasons import Reason
from pipefit.api.size import ProfileSpec
from pipefit.api.spec import SizedRunSpec
from pipefit.api.starting.schedule import ScheduleSpec, ScheduleStatus
from pipefit.api.starting.sweep import SweepSpec, SweepStatus
from pipefit.api.starting.template import RUN_FIELDS, TemplateStatus
from pipefit.api.status.run import SizedRunStatus
from tests.harness.programs import ROOT

MODELS = {
    "sizedrun": {"spec": SizedRunSpec, "status": SizedRunStatus},
    "sizeprofile": {"spec": ProfileSpec},
    "sizehistory": {"spec": HistorySpec, "status": HistoryStatus},
    "sizedtemplate": {"spec": SizedRunSpec, "status": TemplateStatus},
    "sizedrunschedule": {"spec": ScheduleSpec, "status": ScheduleStatus},
    "sizedrunsweep": {"spec": SweepSpec, "status": SweepStatus},
}
ROW = re.compile(r"(?m)^\| `([^`]+)` \| \S.* \|$")
BORROWED = re.compile(r"has the fields of `([^`]+)`(?: in a \[\w+\]\((\w+)\.md\))?")


def page(name):
    return (ROOT / f"docs/reference/{name}.md").read_text()


def models_in(annotation):
    if hasattr(annotation, "model_fields"):
        yield annotation
    for inner in get_args(annotation):
        yield from models_in(inner)


def field_paths(model, parent):
    for field in model.model_fields.values():
        yield (path := f"{parent}.{field.alias}")
        for inner in models_in(field.annotation):
            yield from field_paths(inner, path)


def plain(path):
    return path.replace("[]", "").replace(".*", "")


def documented_paths(kind, parent=""):
    """Those of the rows under `parent`, with the fields that a row borrows from another written out."""
    for section in page(kind).split("\n## ")[1:]:
        for row in ROW.finditer(section):
            path = plain(f"{section.split()[0]}.{row[1]}")
            if not path.startswith(parent):
                continue
            yield path
            if borrowed := BORROWED.search(row[0]):
                lender = plain(borrowed[1])
                for lent in documented_paths(borrowed[2] or kind, f"{lender}."):
                    yield path + lent.removeprefix(lender)


def test_every_kind_is_checked_here_and_linked_from_the_api_page():
    kinds = [definition["spec"]["names"]["kind"] for definition in definitions()]
    assert sorted(map(str.lower, kinds)) == sorted(MODELS)
    assert [kind for kind in kinds if f"[`{kind}`]({kind.lower()}.md)" not in page("api")] == []


@pytest.mark.parametrize("kind", MODELS)
def test_every_field_has_a_row_and_no_row_is_stale(kind):
    fields = [path for part, model in MODELS[kind].items() for path in field_paths(model, part)]
    if kind == "sizedtemplate":
        # It refuses these whole, so each has one row and nothing below it.
        refused = tuple(f"spec.{name}." for name in RUN_FIELDS)
        fields = [path for path in fields if not path.startswith(refused)]
    assert sorted(documented_paths(kind)) == sorted(fields)


def test_every_reason_has_a_row_and_no_row_is_stale():
    assert sorted(row[1] for row in ROW.finditer(page("reasons"))) == sorted(Reason)


def test_the_api_pages_example_is_valid():
    run = yaml.safe_load(page("api").split("```yaml\n")[1].split("```")[0])
    assert parse_spec(run["spec"]).steps["train"].gpu == "1"
