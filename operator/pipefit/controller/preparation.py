"""From a run to what would be submitted: check it, fetch what it refers to, size it, see that it fits."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import Executor

from pipefit.api.model import Json
from pipefit.api.parsing import parse_spec
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference, References, Unfetched
from pipefit.api.spec import SizedRunSpec
from pipefit.controller.backends.backend import Submission
from pipefit.controller.metrics import ERRORS
from pipefit.controller.run import Run
from pipefit.controller.surroundings import Surroundings
from pipefit.pipelines.argo.accounts import service_accounts
from pipefit.pipelines.render import render
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.fit.verdict import check_fit, default_limits
from pipefit.sizing.largest import largest_step

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 10
_LONGEST_WARNING = 1000


class Preparation:
    def __init__(
        self, surroundings: Surroundings, threads: Executor, allowed_accounts: tuple[str, ...]
    ) -> None:
        self._surroundings = surroundings
        self._threads = threads
        self._allowed_accounts = allowed_accounts

    async def prepare(self, run: Run, since: float) -> Submission:
        """Raises Refusal or Waiting. What it reads is at least as new as the monotonic time `since`."""
        spec = parse_spec(run.spec)
        rendered, references = await self._render(run, spec, since)
        if self._allowed_accounts:
            _check_accounts(spec, rendered, references, self._allowed_accounts)
        verdict = check_fit(rendered.steps, await self._surroundings.facts(run.key, rendered.steps, since))
        if verdict.problems:
            raise Refusal(*verdict.problems)
        record = {
            "definitionHash": run.definition_hash,
            "largestStep": largest_step(rendered.steps),
            "warnings": _bounded([*rendered.warnings, *verdict.warnings]),
        }
        return Submission(spec, rendered, record)

    async def _render(self, run: Run, spec: SizedRunSpec, since: float) -> tuple[Rendered, References]:
        objects: dict[Reference, Json | None] = {}
        wanted = _named_in(spec)
        if any(reference.kind == "SizeProfile" for reference in wanted):
            objects |= self._surroundings.profiles()
        limits = default_limits(self._surroundings.limit_ranges(run.key))
        while True:
            for reference in wanted:
                objects[reference] = await self._surroundings.fetch(run.key, reference, since)
            try:
                # In a thread, so that a huge pipeline does not hold up the other runs.
                rendered = await asyncio.get_running_loop().run_in_executor(
                    self._threads, _render_safely, run, spec, References(objects, complete=False), limits
                )
            except Unfetched as unfetched:
                wanted = [unfetched.reference]
            else:
                return rendered, References(objects)


def _render_safely(
    run: Run, spec: SizedRunSpec, references: References, limits: Mapping[str, str]
) -> Rendered:
    try:
        return render(spec, references, limits)
    except (Refusal, Unfetched):
        raise
    except Exception as error:
        # Rendering is pure, so trying again would fail again.
        logger.exception("rendering failed", extra={"run": run.key})
        ERRORS.labels("internal").inc()
        message = (
            f"pipefit failed on this pipeline ({type(error).__name__}); the operator's log has the details"
        )
        raise Refusal(Problem(Reason.INTERNAL_ERROR, message)) from error


def _named_in(spec: SizedRunSpec) -> list[Reference]:
    """Rendering would ask for these one by one; knowing them saves starting it over."""
    profiles = {size.profile for size in (spec.resources, *spec.steps.values()) if size and size.profile}
    named = [Reference("SizeProfile", name) for name in sorted(profiles)]
    if source := spec.pipeline.config_map_ref:
        named.append(Reference("ConfigMap", source.name))
    return named


def _check_accounts(
    spec: SizedRunSpec, rendered: Rendered, references: References, allowed: tuple[str, ...]
) -> None:
    used = service_accounts(rendered.documents[0], references) if rendered.format == "argo" else set()
    if spec.service_account_name and rendered.through_kubeflow:
        used.add(spec.service_account_name)
    if refused := sorted(used - set(allowed)):
        found = f"the pipeline would run as {', '.join(map(quote, refused[:5]))}"
    elif rendered.through_kubeflow and not spec.service_account_name:
        found = "Kubeflow Pipelines would choose the service account"
    else:
        return
    message = f"{found}, and this operator allows only {', '.join(map(quote, allowed))}; use one of those"
    raise Refusal(Problem(Reason.SERVICE_ACCOUNT_NOT_ALLOWED, message, ("spec", "serviceAccountName")))


def _bounded(warnings: list[str]) -> list[str]:
    kept = [warning[:_LONGEST_WARNING] for warning in warnings[:_MOST_WARNINGS]]
    if len(warnings) > _MOST_WARNINGS:
        kept.append(f"and {len(warnings) - _MOST_WARNINGS} more; `pipefit submit --dry-run` shows all")
    return kept
