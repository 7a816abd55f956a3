"""`pipefit validate`. A hook is given only the files that changed, so an absent object is just a warning."""

from collections.abc import Iterator
from typing import Annotated

import typer

from pipefit.api.checks.parsing import parse_profile, parse_spec
from pipefit.api.names import OWNER_LABELS
from pipefit.api.problems import Refusal, counted
from pipefit.api.starting.run_template import in_template
from pipefit.api.starting.template import parse_template
from pipefit.cli.manifests.any_kind import check_object
from pipefit.cli.manifests.bundle import Bundle, Finding, Manifest, read_bundle
from pipefit.cli.manifests.checking import Outcome, check_package
from pipefit.cli.manifests.kustomize import patches_among
from pipefit.cli.manifests.object_checks import is_ours, object_findings, starts_runs
from pipefit.cli.options.flags import Files, flag
from pipefit.cli.terminal import note

_UNCHECKED = "If the cluster has it, add a copy to these files to have the rest checked"


def command(
    files: Files,
    strict: Annotated[
        bool, flag("--strict", None, "Fail on warnings too, and if there is nothing to check.")
    ] = False,
) -> None:
    """Report every problem in manifests, as FILE:LINE: error: MESSAGE. It needs no cluster.

    Each run is sized against its pipeline if that is among the files. Other kinds of object are passed over.
    """
    bundle = read_bundle(files)
    checked = list(_check(bundle))
    findings = [*bundle.faults]
    for outcome in checked:
        findings += outcome.findings
        findings += [found.adding(_UNCHECKED)._replace(is_error=False) for found in outcome.absences]
    findings = sorted(dict.fromkeys(findings), key=lambda found: (found.file, found.line or 0))
    for finding in findings:
        note(str(finding))
    errors = sum(finding.is_error for finding in findings)
    warnings = len(findings) - errors
    if not checked and not findings:
        note("there is no SizedRun, SizeProfile or pipeline in these files")
        raise typer.Exit(1 if strict else 0)
    totals = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    print(f"{counted(len(checked), 'object')} checked: {totals}")
    if errors or (strict and warnings):
        raise typer.Exit(1)


def _check(bundle: Bundle) -> Iterator[Outcome]:
    ours = list(filter(is_ours, bundle.manifests))
    patches = patches_among(manifest.file for manifest in ours)
    used: set[object] = set()
    for manifest in ours:
        if starts_runs(manifest) and manifest.file not in patches:
            # Only from the run's own folder: what else changed in one commit may have nothing to do with it.
            found = [one for _, one in check_object(manifest, bundle, bundle.packages_beside(manifest))]
            yield Outcome(
                findings=[f for one in found for f in one.findings],
                absences=[f for one in found for f in one.absences],
            )
            used.update(one.package for one in found)
        else:
            yield Outcome(findings=[*object_findings(manifest), *_field_findings(manifest)])
    for package in bundle.packages:
        if package not in used:
            yield check_package(package, bundle)


def _field_findings(manifest: Manifest) -> Iterator[Finding]:
    """Of a profile, or of a patch, which has only some of a run's fields."""
    spec, locate = manifest.at("spec") or {}, manifest.located
    try:
        if manifest.kind == "SizeProfile":
            parse_profile(spec)
        elif manifest.kind in OWNER_LABELS and isinstance(
            inner := manifest.at("spec", "template", "spec"), dict
        ):
            locate = in_template
            parse_spec(inner | {"pipeline": {"inline": ""}})
        elif manifest.kind == "SizedTemplate":
            parse_template(spec | {"pipeline": {"inline": ""}} if isinstance(spec, dict) else spec)
        elif manifest.kind == "SizedRun":
            parse_spec(spec | {"pipeline": {"inline": ""}} if isinstance(spec, dict) else spec)
    except Refusal as refusal:
        yield from map(manifest.report, map(locate, refusal.problems))
