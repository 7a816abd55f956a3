"""What Argo's controller understands but the full CRD of Argo 4 refuses, spelled so that both take it."""

from pipefit.api.model import Json
from pipefit.api.quantity import quantity_text
from pipefit.pipelines.argo.read.sites import all_templates, sites_of, sites_of_workflow
from pipefit.pipelines.json_paths import listed, part


def respell(spec: Json) -> None:
    """Changes `spec` in place, and nothing that it means."""
    for site in sites_of_workflow(spec):
        _quote_parameters(part(site.holder, "arguments"))
    for template in all_templates(spec):
        # KFP v1 writes this on every loop, for "no limit".
        if template.get("parallelism") == 0:
            del template["parallelism"]
        _quote_parameters(part(template, "inputs"))
        for site in sites_of(template):
            _quote_parameters(part(site.holder, "arguments"))


def _quote_parameters(holder: Json) -> None:
    """`argo submit` does this too, so people write `value: 3`."""
    for parameter in listed(holder, "parameters"):
        for field in ("value", "default"):
            if isinstance(parameter.get(field), int | float):
                parameter[field] = quantity_text(parameter[field])
        if choices := parameter.get("enum"):
            parameter["enum"] = [quantity_text(c) if isinstance(c, int | float) else c for c in choices]
