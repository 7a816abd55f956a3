"""Telling a Kustomize patch, which is only a part of a run, from a run that lacks its pipeline."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pipefit.cli.manifests.bundle import read_bundle

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def patches_among(files: Iterable[str]) -> set[str]:
    """Those that a kustomization in their folder, or in the one above, lists as patches."""
    paths = {file: Path(file).resolve() for file in set(files) if Path(file).is_file()}
    folders = {folder for path in paths.values() for folder in path.parents[:2]}
    listed = {patch for folder in folders for patch in _patches(folder)}
    return {file for file, path in paths.items() if path in listed}


def _patches(folder: Path) -> Iterator[Path]:
    files = [str(folder / name) for name in _FILE_NAMES if (folder / name).is_file()]
    for kustomization in read_bundle(files).manifests:
        for field in ("patches", "patchesStrategicMerge"):
            for entry in listed if isinstance(listed := kustomization.at(field), list) else []:
                path = entry.get("path") if isinstance(entry, dict) else entry
                # The older field also takes a patch's own text.
                if isinstance(path, str) and path.isprintable():
                    yield (folder / path).resolve()
