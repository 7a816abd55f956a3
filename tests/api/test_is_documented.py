import re

import yaml

from pipefit.api.parsing import parse_spec
from pipefit.api.reasons import Reason
from pipefit.api.size import Size
from pipefit.api.spec import SizedRunSpec
from pipefit.api.status import SizedRunStatus
from tests.harness.programs import ROOT

API_PAGE = (ROOT / "docs/api.md").read_text()


def test_every_reason_is_on_the_troubleshooting_page():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    assert [reason for reason in Reason if f"`{reason}`" not in page] == []


def test_every_field_is_on_the_api_page():
    fields = [
        field.alias for model in (SizedRunSpec, Size, SizedRunStatus) for field in model.model_fields.values()
    ]
    assert [name for name in fields if not re.search(f"`{name}`|### {name.title()}", API_PAGE)] == []


def test_the_api_pages_example_is_valid():
    run = yaml.safe_load(API_PAGE.split("```yaml\n")[1].split("```")[0])
    assert parse_spec(run["spec"]).steps["train"].gpu == "1"
