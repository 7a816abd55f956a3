"""From a run to what would be submitted: check it, fetch what it refers to, size it, see that it fits."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from prometheus_client import Histogram

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, References
from pipefit.api.spec import SizedRunSpec
from pipefit.api.starting.runs import Sample
from pipefit.backends.protocol import Submission
from pipefit.controllers.cluster_reader import ClusterReader
from pipefit.lifecycle.facts import Waiting
from pipefit.lifecycle.resolved import bounded_warnings, resolve
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.lifecycle.starting.children import Checked
from pipefit.pipelines.argo.read.accounts import service_accounts
from pipefit.pipelines.rendered import Rendered
from pipefit.runtime.cache import Key
from pipefit.runtime.compute import compute
from pipefit.runtime.dependencies import Dependencies
from pipefit.runtime.metrics import ERRORS
from pipefit.runtime.request import Request
from pipefit.sizing.fit.verdict import Verdict, check_fit, default_limits
from pipefit.sizing.sized_step import with_cases
from pipefit.sources.resolver import Resolver

logger = logging.getLogger(__name__)

_SIZING_SECONDS = Histogram("pipefit_sizing_seconds", "Time spent sizing, for each time that a run is sized.")
_SECONDS_PER_BYTE = 1e-6


@dataclass
class Preparer:
    _reader: ClusterReader
    _dependencies: Dependencies
    _allowed_accounts: tuple[str, ...]

    def forget(self, key: Key) -> None:
        """The run no longer waits for anything that it has read."""
        self._dependencies.clear(key)

    async def prepare(self, key: Key, run: StoredSizedRun, since: float) -> Submission:
        """Raises Refusal or Waiting. What it reads is at least as new as the monotonic time `since`."""
        self.forget(key)
        return await self._prepare(key, run, since)

    async def prepare_edit(
        self, key: Key, run: StoredSizedRun, since: float, *, keep: bool
    ) -> Submission | None:
        """An edit may wait for days, so it is sized again only when something that it has read changes.

        Without `keep`, only the verdict is remembered.
        """
        edit = (run.uid, run.definition_hash, repr(run.spec.get("queue")), keep)
        if edit not in (memo := self._dependencies.memo(key)):
            self.forget(key)
            memo = self._dependencies.memo(key)
            try:
                submission = await self._prepare(key, run, since)
                memo[edit] = submission if keep else None
            except Refusal as refusal:
                memo[edit] = refusal.problems
        if isinstance(verdict := memo[edit], Submission):
            return verdict
        if isinstance(verdict, tuple):
            raise Refusal(*verdict)
        return None

    async def check(self, request: Request, samples: Callable[[], list[Sample]]) -> Checked:
        """Sizes some runs that are yet to be made, once for each spec and for all that it refers to.

        Whether they fit is left to each run, since room comes and goes.
        """
        key, version = request.key, (request.body["metadata"]["uid"], request.body["metadata"]["generation"])
        if isinstance(known := self._dependencies.memo(key).get(version), Checked):
            return known
        self.forget(key)
        memo, checked, warnings = self._dependencies.memo(key), Checked(), dict[str, None]()
        for raw, locate in samples():
            try:
                # No watch would report a change of an upload.
                if not (spec := parse_spec(raw)).pipeline.kubeflow_ref:
                    sized, _ = await self.size(key, spec, request.since, must_fit=False)
                    warnings |= dict.fromkeys(sized.rendered.warnings)
                    checked = Checked(
                        None, bounded_warnings(list(warnings)), not sized.rendered.uses_scheduled_time
                    )
            except Waiting as waiting:
                return Checked(waiting)
            except Refusal as refusal:
                checked = Checked(type(refusal)(*map(locate, refusal.problems)))
                break
        memo[version] = checked
        return checked

    async def _prepare(self, key: Key, run: StoredSizedRun, since: float) -> Submission:
        submission, _ = await self.size(key, parse_spec(run.spec), since)
        hashes = {"definition_hash": run.definition_hash, "part_hashes": run.part_hashes}
        return submission._replace(resolved=submission.resolved.replace(**hashes))

    async def size(
        self, key: Key, spec: SizedRunSpec, since: float, *, is_template: bool = False, must_fit: bool = True
    ) -> tuple[Submission, Resolver]:
        """Raises Refusal or Waiting."""
        resolver, verdict = Resolver(spec, is_template=is_template), Verdict()
        if resolver.profiles:
            resolver.objects |= self._reader.profiles()
        limits = default_limits(self._reader.limit_ranges(key))
        try:
            while True:
                for reference in resolver.wanted:
                    resolver.objects[reference] = await self._reader.fetch(key, reference, since)
                seconds = resolver.length() * _SECONDS_PER_BYTE
                if rendered := await compute(seconds, partial(_render, key, resolver, limits)):
                    if must_fit:
                        facts = await self._reader.facts(key, rendered.steps, since)
                        verdict = check_fit(rendered.steps, facts)
                    if not resolver.drop_unfit(verdict):
                        break
        except NotFound as missing:
            # No watch reports an upload.
            raise Waiting(missing.reason, str(missing)) if spec.pipeline.kubeflow_ref else missing from None
        if self._allowed_accounts:
            _check_accounts(spec, rendered, References(resolver.objects), self._allowed_accounts)
        if verdict.problems:
            raise Refusal(*verdict.problems)
        if spec.queue and must_fit:
            await self._reader.check_queue(key, spec.queue, since)
        warnings = [*rendered.warnings, *verdict.warnings]
        digest, defaults = resolver.digest(), rendered.default_parameters
        usage_key = None if spec.measure is False else rendered.usage_key
        sizes = with_cases(rendered.steps)
        resolved = resolve(digest, sizes, warnings, defaults, usage_key)
        return Submission(spec, rendered, resolved), resolver


def _render(key: Key, resolver: Resolver, limits: Mapping[str, str]) -> Rendered | None:
    try:
        with _SIZING_SECONDS.time():
            return resolver.render(limits)
    except Refusal:
        raise
    except Exception as error:
        # Rendering is pure, so trying again would fail again.
        logger.exception("rendering failed", extra={"run": str(key)})
        ERRORS.labels("internal").inc()
        message = (
            f"pipefit failed on this pipeline ({type(error).__name__}); the operator's log has the details"
        )
        raise Refusal(Problem(Reason.INTERNAL_ERROR, message)) from error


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
