"""Writes the manifests and the pages that are generated from the code: `python -m pipefit.cli.generate`."""

from pathlib import Path

from pipefit.api.manifests.admission import policies
from pipefit.api.manifests.crd import definitions
from pipefit.api.model import Json
from pipefit.cli.reference.commands import command_page
from pipefit.cli.reference.fields import field_pages
from pipefit.cli.reference.reasons import reason_page
from pipefit.documents.yaml_text import dump_yaml

_HEADER = "# Generated from operator/pipefit/api by `make generate`. Do not edit.\n"
_PAGE_HEADER = "<!-- Generated from the code by `make generate`. Do not edit. -->\n\n"


def generated_files() -> dict[str, str]:
    """The text of each file, by its path from the repository's root."""
    documents: dict[str, list[Json]] = {
        f"crds/{crd['spec']['names']['plural']}.yaml": [crd] for crd in definitions()
    }
    documents["deploy/admission-policy.yaml"] = policies()
    texts = field_pages() | {"commands.md": command_page(), "reasons.md": reason_page()}
    pages = {f"docs/reference/{name}": _PAGE_HEADER + text for name, text in texts.items()}
    return {path: _HEADER + dump_yaml(manifests) for path, manifests in documents.items()} | pages


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text)
