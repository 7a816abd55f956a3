"""A run from files through the operator's own `render`, with whatever is wrong tied to a file and a line.

`render` and `validate` differ only in what they do with the outcome.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, Reference, References
from pipefit.api.spec import SizedRunSpec
from pipefit.api.starting.template import check_sources
from pipefit.cli.manifests.bundle import Bundle, BundleReferences, Finding, Manifest, Package
from pipefit.cli.manifests.locating import Source, locate
from pipefit.cli.manifests.partial import certain_problems, usable_spec
from pipefit.pipelines.render import render
from pipefit.pipelines.rendered import Rendered
from pipefit.pipelines.sources import reference_of


@dataclass
class Outcome:
    # None unless the run would be submitted.
    rendered: Rendered | None = None
    spec: SizedRunSpec | None = None
    findings: list[Finding] = field(default_factory=list)
    # What the run refers to and the files lack. A cluster may well have it.
    absences: list[Finding] = field(default_factory=list)
    # The compiled file that stood in for the run's pipeline.
    package: Package | None = None
    # What it was rendered from.
    references: References | None = None


def check_run(
    run: Manifest, bundle: Bundle, packages: list[Package], findings: Sequence[Finding] = ()
) -> Outcome:
    """If the run's pipeline is not in the bundle and there is just one of `packages`, that stands in."""
    outcome, is_template = Outcome(findings=list(findings)), run.kind == "SizedTemplate"
    spec, problems = usable_spec(run.at("spec") or {})
    outcome.findings += map(run.report, problems)
    if spec is None:
        return outcome

    references = BundleReferences(bundle=bundle, run=run)
    wanted = None if spec.pipeline.workflow_template_ref else reference_of(spec.pipeline)
    if wanted and references.get(wanted) is None and len(packages) == 1:
        outcome.package = packages[0]
        references.objects[wanted] = _stand_in(wanted, spec, outcome.package)
        text = (
            f"{wanted.kind} {quote(wanted.name)} is not in these files, so {packages[0].file} is used for it"
        )
        outcome.findings.append(run.finding(("spec", "pipeline"), text, is_error=False))

    holder = references.used.get(wanted) if wanted else None

    def located(found: Sequence[Problem]) -> list[Finding]:
        source = _source(run, spec, holder, outcome.package, references.used)
        return [locate(problem, run, source) for problem in found]

    if problems:
        outcome.findings += located(certain_problems(spec, references, problems))
        return outcome
    try:
        rendered = render(spec, references, _default_limits(bundle, run), is_template=is_template)
        if is_template:
            check_sources(run.name, references.objects)
    except Refusal as refusal:
        found = located(refusal.problems)
        # A key that the ConfigMap here lacks will be lacking in the cluster too.
        if isinstance(refusal, NotFound) and not _lacks_key(spec, holder):
            outcome.absences, found = (
                found,
                located(certain_problems(spec, references, is_template=is_template)),
            )
        outcome.findings += found
        return outcome
    outcome.findings += [run.finding(("spec",), text, is_error=False) for text in rendered.warnings]
    if not any(finding.is_error for finding in outcome.findings):
        outcome.rendered, outcome.spec, outcome.references = rendered, spec, references
    return outcome


def check_package(package: Package, bundle: Bundle) -> Outcome:
    """A compiled file by itself, as a run that sets nothing would find it. It may lack parameters."""
    first = package.manifests[0]
    spec = parse_spec({"pipeline": {"configMapRef": {"name": "pipeline"}}})
    references, wanted = BundleReferences(bundle=bundle, run=first), Reference("ConfigMap", "pipeline")
    references.objects[wanted] = _stand_in(wanted, spec, package)
    try:
        rendered = render(spec, references, {})
    except Refusal as refusal:
        source = Source([*package.manifests, *references.used.values()])
        found = [
            locate(Problem(p.reason, p.message, (), p.template), first, source)
            for p in refusal.problems
            if p.reason is not Reason.MISSING_PARAMETER
        ]
        return Outcome(absences=found) if isinstance(refusal, NotFound) else Outcome(findings=found)
    return Outcome(findings=[first.finding((), text, is_error=False) for text in rendered.warnings])


def _stand_in(wanted: Reference, spec: SizedRunSpec, package: Package) -> Json:
    if not (config_map := spec.pipeline.config_map_ref):
        return {"package": package.content}
    data = {config_map.key or "pipeline": base64.b64encode(package.content).decode()}
    return {"kind": "ConfigMap", "metadata": {"name": wanted.name}, "binaryData": data}


def _keys(config_map: Manifest) -> Iterator[tuple[str, str]]:
    for section in ("data", "binaryData"):
        yield from ((section, key) for key in mapping(config_map.at(section)))


def _lacks_key(spec: SizedRunSpec, config_map: Manifest | None) -> bool:
    if config_map is None or spec.pipeline.config_map_ref is None:
        return False
    return not any(spec.pipeline.config_map_ref.key in (None, key) for _, key in _keys(config_map))


def _source(
    run: Manifest,
    spec: SizedRunSpec,
    config_map: Manifest | None,
    package: Package | None,
    used: dict[Reference, Manifest],
) -> Source:
    templates = list(used.values())
    if package:
        return Source([*package.manifests, *templates], start=package.manifests[0])
    if spec.pipeline.inline is not None:
        return Source(templates, (run, ("spec", "pipeline", "inline")))
    if config_map and (reference := spec.pipeline.config_map_ref):
        paths = [path for path in _keys(config_map) if reference.key in (None, path[1])]
        return Source(templates, (config_map, paths[0]) if len(paths) == 1 else None)
    name = spec.pipeline.workflow_template_ref.name if spec.pipeline.workflow_template_ref else None
    return Source(sorted(templates, key=lambda found: found.name != name))


def _default_limits(bundle: Bundle, run: Manifest) -> dict[str, str]:
    """The API server takes a LimitRange's `max` for a `default` that it lacks."""
    from pipefit.sizing.fit.verdict import default_limits

    return default_limits(
        {"metadata": {"name": found.name}, "spec": {"limits": [item | {"default": amounts}]}}
        for found in chain.from_iterable(bundle.of_kind("LimitRange", run))
        for item in mappings(found.at("spec", "limits"))
        if (amounts := mapping(item.get("max")) | mapping(item.get("default")))
    )
