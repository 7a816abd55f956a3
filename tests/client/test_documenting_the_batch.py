"""The page shows the example that tests/e2e runs."""

from tests.harness.programs import ROOT


def test_the_page_holds_the_example_as_it_is_shipped():
    _docstring, code = (ROOT / "examples/batch/batch.py").read_text().split("\n\n", 1)
    assert f"```python\n{code}```" in (ROOT / "docs/reference/python.md").read_text()
