"""Checking a manifest of any kind that starts runs."""

from collections.abc import Iterable

from pipefit.cli.manifests.bundle import Bundle, Manifest, Package
from pipefit.cli.manifests.checking import Outcome, check_run
from pipefit.cli.manifests.object_checks import is_run, object_findings


def check_object(
    manifest: Manifest, bundle: Bundle, packages: list[Package], *, every_run: bool = False
) -> Iterable[tuple[Manifest, Outcome]]:
    """A run, or what another kind makes. Of a sweep only some runs are tried, unless `every_run` is set."""
    if is_run(manifest):
        return [(manifest, check_run(manifest, bundle, packages, list(object_findings(manifest))))]
    # Their models would slow the start of every command.
    from pipefit.cli.manifests.starters import check_starter

    return check_starter(manifest, bundle, packages, every_run)
