"""What a run can ask for and KFP v2 has no field for. Each is refused by name, never dropped."""

from collections.abc import Iterator

import orjson

from pipefit.api.checks.resources import amount_fault
from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE
from pipefit.api.problems import Problem, quote
from pipefit.api.reasons import Reason
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.kubeflow.calls import Call
from pipefit.pipelines.kubeflow.pod_settings import obstacles
from pipefit.pipelines.kubeflow.resource_fields import awaited_inputs, devices
from pipefit.pipelines.kubeflow.write_ir import Leaf
from pipefit.sizing.compiled_step import SIDES, Decision, is_deferred, side_of
from pipefit.sizing.plan import Plan

_FIXED = {"emptyDirMounts": "sharedMemory", "nodeAffinity": "the node affinity, as inheritPlacement does"}


def spec_refusals(spec: SizedRunSpec) -> Iterator[Problem]:
    if spec.entrypoint is not None:
        message = (
            f"a KFP v2 pipeline always starts at its root; remove {quote(spec.entrypoint)}, "
            "or compile that sub-pipeline by itself"
        )
        yield Problem(Reason.UNSUPPORTED, message, ("spec", "entrypoint"))
    if spec.capture:
        message = (
            "KFP v2 cannot turn a file into a value; remove this, and return the value from the component"
        )
        yield Problem(Reason.UNSUPPORTED, message, ("spec", "capture"))
    for key in (key for key, size in spec.steps.items() if size.by_input):
        message = (
            "KFP v2 has no way to choose a size by a task's inputs; remove this, and pass each item's size "
            "to set_memory_limit in the pipeline"
        )
        yield Problem(Reason.UNSUPPORTED, message, ("spec", "steps", key, "byInput"))


def fallback_refusals(first: Decision, sizes: list[Leaf]) -> Iterator[Problem]:
    """`sizes` are of `first` and of those that follow it. The driver has built the pod for the first."""
    for decision, leaf in zip(first.following, sizes[1:], strict=True):
        settings, base = leaf.pod_settings, sizes[0].pod_settings
        changed = [field for field in settings | base if settings.get(field) != base.get(field)]
        for field in changed:
            is_late = b"Json" in orjson.dumps([settings.get(field), base.get(field)])
            if what := _FIXED.get(field) or (is_late and f"a {field} that comes from a parameter"):
                message = (
                    f"step {quote(first.step.name)}: on KFP v2, {decision.entry} cannot change {what}; "
                    "give all of the step's sizes the same"
                )
                yield Problem(Reason.UNSUPPORTED, message, (), first.step.template)


def step_refusals(decision: Decision, call: Call, pod_settings: Json, plan: Plan) -> Iterator[Problem]:
    step = f"step {quote(decision.step.name)}"
    for key, fault in (*_unexpressed(decision), *obstacles(pod_settings, decision, call)):
        source = decision.decided_by.get(key)
        settings = (s for asked in (plan.run_wide, *plan.by_key.values()) for s in asked.settings.values())
        field = next((setting.field for setting in settings if setting.source == source), ())
        yield Problem(Reason.UNSUPPORTED, f"{step} {fault}", field, decision.step.template)
    for resource, awaited in awaited_inputs(decision.resources, call):
        if awaited.is_absent:
            fault = "an input that nothing supplies; set it in the run's size, or compile the pipeline again"
        elif awaited.declared_type not in (None, "STRING"):
            fault = (
                "a number known only at run time, which KFP v2 reads as empty; "
                "set it in the run's size, or make that value a str"
            )
        else:
            continue
        message = f"{step} takes {resource} from {fault}"
        yield Problem(Reason.INVALID_RESOURCES, message, (), decision.step.template)
    for device, count in devices(decision.resources).items():
        # The rules pass over a device whose name is left to run time, but its count is written as a number.
        if (
            is_deferred(device)
            and not is_deferred(count)
            and (why := amount_fault(DEFAULT_GPU_RESOURCE, count))
        ):
            yield Problem(Reason.INVALID_RESOURCES, f"{step}, accelerator: {why}", (), decision.step.template)


def _unexpressed(decision: Decision) -> Iterator[tuple[str, str]]:
    asked = devices(decision.resources)
    for side in SIDES:
        for resource in side_of(decision.resources, side):
            # One that the pipeline misnames has been refused already.
            if resource not in ("cpu", "memory", *asked) and f"{side}.{resource}" in decision.decided_by:
                yield f"{side}.{resource}", f"cannot get {resource}, for which KFP v2 has no field; remove it"
    if len(asked) > 1:
        keys = [f"limits.{name}" for name in asked]
        both = " and ".join(map(quote, asked))
        fault = f"would get {both}, but KFP v2 gives a step one kind of device; keep one"
        yield next((key for key in reversed(keys) if key in decision.decided_by), keys[0]), fault
