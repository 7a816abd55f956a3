"""The part of the admission policy that is about templates, schedules and sweeps."""

from pipefit.api.starting import cron
from pipefit.api.starting.run_template import NO_CANCEL
from pipefit.api.starting.sweep import MAX_AXES, MAX_COMBINATIONS, NO_AXIS, TOO_MANY
from pipefit.api.starting.template import NEEDS_RUN, RUN_FIELDS, RUN_SIZE_FIELDS

_OWN = "dyn(object).spec"
_HAS_TEMPLATE = "object.kind in ['SizedRunSchedule', 'SizedRunSweep']"


def _axes(part: str) -> str:
    axes = f"{_OWN}.matrix.{part}"
    return f"has({_OWN}.matrix) && has({axes}) ? {axes}.map(k, {{'name': dyn(k), 'of': {axes}[k]}}) : []"


def _matrix_sizes(index: int) -> str:
    """CEL can neither flatten nor multiply a list, so each position is written out."""
    axis = f"variables.stepsAxes[{index}]"
    path = f"'spec.matrix.steps.' + string({axis}.name) + '[' + string({axis}.of.indexOf(s)) + ']'"
    return f"(size(variables.stepsAxes) > {index} ? {axis}.of.map(s, {{'at': dyn({path}), 'is': s}}) : [])"


# `spec` is that of the runs, and `at` its path.
VARIABLES = {
    "spec": f"{_HAS_TEMPLATE} ? {_OWN}.template.spec : {_OWN}",
    "at": f"{_HAS_TEMPLATE} ? 'spec.template.spec' : 'spec'",
    **{f"{part}Axes": _axes(part) for part in MAX_AXES},
    "matrixSizes": "!has(dyn(object).spec.matrix) ? [] :\n"
    + " +\n".join(map(_matrix_sizes, range(MAX_AXES["steps"]))),
    "combinations": " *\n".join(
        f"(size(variables.{part}Axes) > {index} ? double(size(variables.{part}Axes[{index}].of)) : 1.0)"
        for part, most in MAX_AXES.items()
        for index in range(most)
    ),
    "expression": f"{_OWN}.schedule.findAll('[^ \\\\t\\\\n]+')",
}


def faults() -> dict[str, str]:
    return {
        "templateFaults": "object.kind != 'SizedTemplate' ? [] : "
        f"({_run_fields()}).map(f, f + ': {NEEDS_RUN}')",
        "cancelFaults": f"{_HAS_TEMPLATE} && variables.spec.?cancel.orValue(false) ? "
        f"['spec.template.spec.cancel: {NO_CANCEL}'] : []",
        "scheduleFaults": f"object.kind != 'SizedRunSchedule' ? [] :\n{_expression_faults()}",
        "matrixFaults": "object.kind != 'SizedRunSweep' ? [] :\n"
        f"size(variables.parametersAxes) + size(variables.stepsAxes) == 0 ? ['spec.matrix: {NO_AXIS}'] :\n"
        f"variables.combinations <= {MAX_COMBINATIONS}.0 ? [] : "
        f"['spec.matrix: it has ' + string(variables.combinations) + ' {TOO_MANY}']",
    }


def _run_fields() -> str:
    in_sizes = [
        *((field, f"has(s.is.{field}) && !(s.is.{field} in [dyn(0), dyn([])])") for field in RUN_SIZE_FIELDS),
        ("oomRetry.inPlace", "s.is.?oomRetry.?inPlace.orValue(false)"),
    ]
    return " +\n".join(
        [
            f"{list(RUN_FIELDS)}.map(f, f in variables.spec, 'spec.' + f)",
            "(has(variables.spec.pipeline.kubeflowRef) ? ['spec.pipeline.kubeflowRef'] : [])",
            *(f"variables.sizes.map(s, {is_set}, string(s.at) + '.{field}')" for field, is_set in in_sizes),
        ]
    )


def _expression_faults() -> str:
    """The operator finds the rest: a range that runs backwards, or a day that no month has."""
    fields = "variables.expression"
    whole = f"'spec.schedule: \"' + {fields}.join(' ') + '\" "
    cases = [
        f"{fields}.join(' ').lowerAscii() in {list(cron.DESCRIPTORS)} ? []",
        f"{fields}.join(' ').matches('(?i)^{cron.EVERY_PATTERN}$') ? []",
        f"{fields}.join(' ').matches('(?i)tz=') ? [{whole}names a zone; move that to spec.timeZone']",
        f"size({fields}) != 5 ? [{whole}does not have 5 fields; {cron.FIVE_FIELDS}']",
        *(
            f"!{fields}[{index}].matches('(?i)^{pattern}$') ? ['spec.schedule: \"' + {fields}[{index}] + "
            f"'\" will not do as the {name}; use {allowed}, with * , - and /']"
            for index, (name, (pattern, allowed)) in enumerate(cron.FIELDS.items())
        ),
        "[]",
    ]
    return " :\n".join(cases)
