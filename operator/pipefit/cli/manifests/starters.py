"""The runs that a template, a schedule or a sweep in a file stands for, each checked as a run is."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from pipefit.api.model import Json
from pipefit.api.names import OWNER_LABELS, SCHEDULED_TIME_ANNOTATION, scheduled_run_name
from pipefit.api.problems import FieldPath, Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.references import References
from pipefit.api.spec import SizedRunSpec
from pipefit.api.starting.runs import Sample, sample_of
from pipefit.api.starting.schedule import NO_TIME, parse_schedule
from pipefit.api.starting.sweep import parse_sweep
from pipefit.cli.manifests.bundle import Bundle, Manifest, Package
from pipefit.cli.manifests.checking import Outcome, check_run
from pipefit.cli.manifests.object_checks import object_findings
from pipefit.client.submitting.manifests import samples
from pipefit.client.submitting.objective import OBJECTIVE_KEY, objective_warnings
from pipefit.documents.yaml_tree import Place
from pipefit.pipelines.render import render


@dataclass(frozen=True, eq=False)
class MadeRun(Manifest):
    """It reads as a run, and points to the lines of the object that makes it."""

    sample: Sample
    metadata: Json

    @property
    def body(self) -> Json:
        return {"kind": self.document.value["kind"], "metadata": self.metadata, "spec": self.sample.spec}

    def located(self, problem: Problem) -> Problem:
        return self.sample.locate(problem)

    def place(self, path: FieldPath) -> Place:
        return super().place(self.located(Problem(Reason.INVALID_SPEC, "", path)).field)


def check_starter(
    manifest: Manifest, bundle: Bundle, packages: list[Package], every_run: bool
) -> Iterator[tuple[Manifest, Outcome]]:
    own, runs = Outcome(findings=list(object_findings(manifest))), list[MadeRun]()
    try:
        runs.extend(_made_by(manifest, every_run))
    except Refusal as refusal:
        own.findings += map(manifest.report, refusal.problems)
    yield manifest, own
    needs_time = manifest.at("spec", "backfill") and not manifest.at("spec", "scheduledTimeParameter")
    for run in runs:
        outcome = check_run(run, bundle, packages)
        if needs_time and outcome.rendered and not outcome.rendered.uses_scheduled_time:
            outcome.findings.append(manifest.report(NO_TIME))
        if run is runs[0] and (references := outcome.references):
            texts = objective_warnings(manifest.body, partial(_render, references))
            outcome.findings += [manifest.finding(OBJECTIVE_KEY, text, is_error=False) for text in texts]
        yield run, outcome


def _render(references: References, spec: SizedRunSpec) -> None:
    render(spec, references, {})


def _made_by(manifest: Manifest, every_run: bool) -> Iterator[MadeRun]:
    raw, name = manifest.at("spec") or {}, manifest.name or manifest.text_at("metadata", "generateName")

    def made(run_name: str, sample: Sample, **annotations: str) -> MadeRun:
        labels = (manifest.at("spec", "template", "metadata", "labels") or {}) | (
            {OWNER_LABELS[manifest.kind]: name} if manifest.kind in OWNER_LABELS else {}
        )
        metadata = {
            "name": run_name,
            "namespace": manifest.namespace,
            "labels": labels,
            "annotations": annotations,
        }
        return MadeRun(manifest.file, manifest.document, sample, metadata)

    if manifest.kind == "SizedRunSchedule":
        schedule = parse_schedule(raw, now := time.time())
        upcoming = next(schedule.times.since(now))
        annotations = {SCHEDULED_TIME_ANNOTATION: schedule.times.spell(upcoming)}
        yield made(scheduled_run_name(name, upcoming), sample_of(schedule, upcoming), **annotations)
        schedule.backfill_times(now)
    elif manifest.kind == "SizedRunSweep" and every_run:
        sweep = parse_sweep(raw)
        for key, one in sweep.combinations.items():
            yield made(f"{name}-{key}", Sample(sweep.run_spec(one), partial(sweep.locate, one)))
    else:
        yield from (made(name, sample) for sample in samples(manifest.kind, raw))
