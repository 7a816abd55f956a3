import re
from typing import get_args

import pytest
import yaml

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.reasons import Reason
from pipefit.api.size import Size, Toleration
from pipefit.api.spec import SizedRunSpec
from pipefit.api.status.run import Condition, SizedRunStatus
from pipefit.api.status.step import StepStatus
from pipefit.api.status.usage import Hours, RunUsage, UsageTotals
from tests.harness.programs import ROOT

API_PAGE = (ROOT / "docs/reference/api.md").read_text()
SECTIONS = {"Spec": SizedRunSpec, "A size": Size, "Status": SizedRunStatus, "A step": StepStatus}
SECTIONS |= {"Usage": RunUsage, "Hours": Hours}
KUBERNETES_OWN = (Toleration, Condition)


def models_in(annotation):
    if hasattr(annotation, "model_fields"):
        yield annotation
    for inner in get_args(annotation):
        yield from models_in(inner)


def field_paths(model, inherited=()):
    """Down to the models whose fields are another section's, or Kubernetes' to explain."""
    for field in (field for name, field in model.model_fields.items() if name not in inherited):
        yield field.alias
        for inner in models_in(field.annotation):
            if not any(issubclass(listed, inner) for listed in (*SECTIONS.values(), *KUBERNETES_OWN)):
                shared = UsageTotals.model_fields if issubclass(inner, UsageTotals) else ()
                yield from (f"{field.alias}.{path}" for path in field_paths(inner, shared))


def test_every_reason_is_on_the_troubleshooting_page():
    page = (ROOT / "docs/how-to/troubleshooting.md").read_text()
    assert [reason for reason in Reason if f"`{reason}`" not in page] == []


@pytest.mark.parametrize("heading", SECTIONS)
def test_every_field_has_a_row_of_its_own_and_no_row_is_stale(heading):
    section = re.split(f"(?m)^#+ {heading}$", API_PAGE)[1].split("\n#")[0]
    rows = re.findall(r"(?m)^\| `([^|]+)` \| \S.* \|$", section)
    assert sorted(rows) == sorted(field_paths(SECTIONS[heading]))


def test_the_api_pages_example_is_valid():
    run = yaml.safe_load(API_PAGE.split("```yaml\n")[1].split("```")[0])
    assert parse_spec(run["spec"]).steps["train"].gpu == "1"
