"""Writes the manifests that are generated from the models: `python -m pipefit.api.generate`."""

from pathlib import Path

import yaml

from pipefit.api.admission import policies
from pipefit.api.crd import definitions
from pipefit.api.model import Json

_HEADER = "# Generated from operator/pipefit/api by `make generate`. Do not edit.\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def generated_files() -> dict[str, str]:
    """The text of each file, by its path from the repository's root."""
    documents: dict[str, list[Json]] = {
        f"crds/{crd['spec']['names']['plural']}.yaml": [crd] for crd in definitions()
    }
    documents["deploy/admission-policy.yaml"] = policies()
    return {
        path: _HEADER + yaml.dump_all(manifests, Dumper=_Dumper, sort_keys=False, width=110)
        for path, manifests in documents.items()
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text)
