"""Telling a Kustomize patch, which is only a part of a run, from a run that lacks its pipeline."""

from collections.abc import Iterator
from pathlib import Path

from pipefit.cli.bundle import Manifest, read_bundle

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def is_patch(manifest: Manifest) -> bool:
    """A kustomization in its folder, or in the one above, lists it as one."""
    file = Path(manifest.file).resolve()
    return file.is_file() and any(file in _patches(folder) for folder in file.parents[:2])


def _patches(folder: Path) -> Iterator[Path]:
    files = [str(folder / name) for name in _FILE_NAMES if (folder / name).is_file()]
    for kustomization in read_bundle(files).manifests:
        for field in ("patches", "patchesStrategicMerge"):
            for entry in listed if isinstance(listed := kustomization.at(field), list) else []:
                path = entry.get("path") if isinstance(entry, dict) else entry
                # The older field also takes a patch's own text.
                if isinstance(path, str) and path.isprintable():
                    yield (folder / path).resolve()
