import pytest

from pipefit.api.manifests.crd import definitions
from pipefit.cli.generate import generated_files
from tests.harness.programs import ROOT


def fields(schema, path=""):
    for name, field in schema.get("properties", {}).items():
        yield f"{path}{name}", field
        yield from fields(field, f"{path}{name}.")
    for inner in ("items", "additionalProperties"):
        if inner in schema:
            yield from fields(schema[inner], path)


def all_fields():
    return [
        found
        for crd in definitions()
        for found in fields(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"])
    ]


@pytest.mark.parametrize("path", generated_files())
def test_a_generated_file_is_current(path):
    assert (ROOT / path).read_text() == generated_files()[path], "run `make generate`"


def test_every_field_is_described():
    assert len(all_fields()) > 100
    # The API server allows no description under metadata.
    undescribed = {path for path, field in all_fields() if not field.get("description")}
    assert undescribed == {"metadata", "metadata.name"}


def test_nothing_in_the_spec_has_a_default():
    """The API server would write it into every stored run, and each would start again."""
    assert {path for path, field in all_fields() if "default" in field} == {
        "status",
        "status.observedGeneration",
    }


def test_kubectl_explains_a_field(kube):
    assert "hides the node's GPUs" in " ".join(kube.kubectl("explain", "szr.spec.steps.gpu").stdout.split())
