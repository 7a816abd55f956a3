"""One container's requests and limits: the run's laid over the inherited, then made to agree."""

from collections.abc import Mapping
from functools import lru_cache

from pipefit.api.checks.resources import amount_fault, likely_mistake, must_equal_limit, name_fault
from pipefit.api.problems import FieldPath, Problem, quote, spell_path
from pipefit.api.quantity import amount_of
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import SIDES, CompiledStep, is_deferred, side_of
from pipefit.sizing.devices import is_gpu, is_gpu_or_share
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Setting, SizeSettings
from pipefit.sizing.rules.gpus import VENDOR_KEYS, gpu_limits, is_zero
from pipefit.sizing.sized_step import Resources

LIMIT_RANGE_SOURCE = "the namespace's LimitRange"
# No valid name or amount is longer, and the cache must not hold whatever a pipeline does.
_MOST_JUDGED = 320


class Amounts:
    """Keys are "requests.cpu" and the like."""

    def __init__(self, step: CompiledStep, findings: Findings) -> None:
        self._step = step
        self._findings = findings
        self._own: dict[str, Setting] = {}
        self._parameters: dict[str, str] = {}
        self.values: dict[str, str] = {}
        self.decided_by: dict[str, str] = {}
        self.hide_gpus: bool | None = None
        self._unused_gpus: list[str] = []
        for side in SIDES:
            self._inherit(side)

    def _inherit(self, side: str) -> None:
        block = side_of(self._step.resources, side)
        for written, value in block.items():
            resource = VENDOR_KEYS.get(written, written)
            if resource != written and resource in block:
                continue
            key = f"{side}.{resource}"
            self.values[key] = value
            if (parameter := self._step.placeholders.get(f"{side}.{written}")) is not None:
                self._parameters[key] = parameter
                self.decided_by[key] = spell_path(("spec", "parameters", parameter))
            if f"{side}.{written}" in self._step.placeholders and is_gpu(resource) and is_zero(value):
                self._unused_gpus.append(key)

    @property
    def resources(self) -> Resources:
        resources = Resources()
        for key, value in self.values.items():
            side, _, resource = key.partition(".")
            side_of(resources, side)[resource] = value
        return resources

    def put(self, key: str, value: str, source: str) -> None:
        self.values[key] = value
        self.decided_by[key] = source

    def apply(self, asked: SizeSettings, default_limits: Mapping[str, str]) -> None:
        before = self.resources
        limits = gpu_limits(asked, before.requests | before.limits, self._step, self._findings)
        self._own = {f"requests.{name}": setting for name, setting in asked.under("requests").items()}
        self._own |= {f"limits.{name}": setting for name, setting in limits.items()}
        for key in self._unused_gpus:
            del self.values[key]
        for key, setting in self._own.items():
            self.put(key, setting.value, setting.source)
        named = asked.settings.get("gpuResource")
        self._settle_gpus(
            {n: s for n, s in limits.items() if is_gpu_or_share(n) or (named and n == named.value)}
        )
        for resource in dict.fromkeys(key.partition(".")[2] for key in self.values):
            request, limit = (
                side_of(before, side).get(resource) or self._open(side, resource) for side in SIDES
            )
            self._reconcile(resource, tied=request == limit)
        for key in self.values:
            self._check_inherited(key)
        for resource, default in default_limits.items():
            request = self.values.get(f"requests.{resource}")
            if request and f"limits.{resource}" not in self.values and exceeds(request, default):
                self.put(f"limits.{resource}", request, LIMIT_RANGE_SOURCE)

    def _settle_gpus(self, counts: dict[str, Setting]) -> None:
        for resource, count in counts.items():
            for key in (f"{side}.{resource}" for side in SIDES):
                if key in self.values:
                    self.put(key, count.value, count.source)
                    self._own[key] = count
                    if is_zero(count.value):
                        del self.values[key]
        if counts:
            held = {key.partition(".")[2]: value for key, value in self.values.items()}
            left = (value for name, value in held.items() if is_gpu_or_share(name) or name in counts)
            self.hide_gpus = all(map(is_zero, left))

    def _open(self, side: str, resource: str) -> str | None:
        """A run-time block may hold any resource. That matters only for one that the run sets."""
        if not self._step.open_sides or not any(f"{each}.{resource}" in self._own for each in SIDES):
            return None
        return self._step.open_sides.get(side)

    def _reconcile(self, resource: str, *, tied: bool) -> None:
        request_key, limit_key = f"requests.{resource}", f"limits.{resource}"
        request, limit = (
            self.values.get(f"{side}.{resource}") or self._open(side, resource) for side in SIDES
        )
        own_request, own_limit = self._own.get(request_key), self._own.get(limit_key)
        if request is None or request == limit:
            return
        if must_equal_limit(resource):
            if own_limit:
                self.put(request_key, own_limit.value, own_limit.source)
            elif limit is None:
                self.values[limit_key] = request
            elif exceeds(request, limit) or exceeds(limit, request):
                self._refuse_pair(resource, "must equal")
            return
        if limit is None:
            return
        if (own_request and is_deferred(limit)) or (own_limit and is_deferred(request)):
            if not tied:
                text = (
                    f"the run sets one of the request and the limit for {resource}, and the other is known "
                    "only at run time; set both, or the pod is refused if the request turns out higher"
                )
                self._findings.warn(text, self._step.name)
                return
        elif not exceeds(request, limit):
            return
        if own_request and _gives_way(own_limit, own_request):
            self.put(limit_key, request, own_request.source)
        elif own_limit and _gives_way(own_request, own_limit):
            self.put(request_key, limit, own_limit.source)
        elif own_request and own_limit:
            message = (
                f"step {quote(self._step.name)} would request {quote(request)} of {resource}, above the "
                f"limit {quote(limit)} from {own_limit.source}; lower the request, or raise the step's limit"
            )
            self._findings.refuse(Problem(Reason.INVALID_RESOURCES, message, own_request.field))
        else:
            self._refuse_pair(resource, "is above")

    def _refuse_pair(self, resource: str, relation: str) -> None:
        request, limit = (self.values[f"{side}.{resource}"] for side in SIDES)
        key = f"requests.{resource}" if f"requests.{resource}" in self._parameters else f"limits.{resource}"
        fault = f"the request {quote(request)} {relation} the limit {quote(limit)}"
        self._refuse(key, f"{fault}; set either in the run's size and the other follows", about=resource)

    def _check_inherited(self, key: str) -> None:
        value, resource = self.values[key], key.partition(".")[2]
        parameter_source = key in self._parameters and self.decided_by[key].startswith("spec.parameters")
        if is_deferred(resource) or (key in self.decided_by and not parameter_source):
            return
        fault = name_fault(resource) if "/" not in resource or parameter_source else None
        if not fault and not is_deferred(value):
            fault, mistake = _faults(resource[:_MOST_JUDGED], value[:_MOST_JUDGED])
            if mistake:
                if not parameter_source:
                    self._findings.warn(f"the pipeline's {key}: {mistake}", self._step.name)
                    return
                fault = mistake
        if fault:
            self._refuse(key, fault, about=key)

    def _refuse(self, key: str, fault: str, *, about: str) -> None:
        reason = Reason.INVALID_RESOURCES
        path: FieldPath = ()
        if key in self._parameters:
            reason, path = Reason.INVALID_PARAMETER, ("spec", "parameters", self._parameters[key])
        message = f"step {quote(self._step.name)}, {quote(about)[1:-1]}: {fault}"
        self._findings.refuse(Problem(reason, message, path, self._step.template))


@lru_cache(maxsize=1024)
def _faults(resource: str, value: str) -> tuple[str | None, str | None]:
    """Why a Pod would refuse the amount, or else why it is hardly what was meant."""
    fault = amount_fault(resource, value)
    return fault, None if fault else likely_mistake(resource, value)


def exceeds(value: str, bound: str) -> bool:
    amount, most = amount_of(value), amount_of(bound)
    return amount is not None and most is not None and amount > most


def _gives_way(setting: Setting | None, to: Setting) -> bool:
    """An inherited value does, a profile's to what is written beside or above it, and any to a fallback's."""
    if setting is None or setting.in_fallback < to.in_fallback:
        return True
    return setting.from_profile and setting.strength < to.strength
