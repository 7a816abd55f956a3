"""Whether a step's real Pod got the size that the run gave it.

Admission webhooks, Argo's defaults and old Kubeflow Pipelines servers change or drop resources without a
word. Amounts are compared as numbers, and what the run left unsaid may be filled in by a default. The
exception is a limit that no LimitRange owns up to: it caps the step, or gives it a device, unasked.
"""

from collections.abc import Iterator

from pipefit.api.model import Json
from pipefit.api.names import KUEUE_MANAGED_LABEL, KUEUE_QUEUE_LABEL
from pipefit.api.problems import listing, plain
from pipefit.api.status.run import SubmittedSize
from pipefit.pipelines.argo.language.merging import named
from pipefit.pipelines.json_paths import listed, part
from pipefit.sizing.compiled_step import SIDES
from pipefit.sizing.fit.amounts import read_amount

# "LimitRanger plugin set: cpu, memory request for container main; cpu limit for container main"
_LIMIT_RANGER = "kubernetes.io/limit-ranger"


def asked_for(step: Json, submitted: SubmittedSize | None) -> Json:
    """`step` with the resources that were submitted for it.

    Its own come from the live Workflow, into which Argo has merged its defaults, or from KFP's driver. They
    are kept only where nothing else can know: for a run-time value, and for memory that has grown.
    """
    live = step.get("resources")
    # Without resources, a failed step's pod may be that of KFP's driver.
    if submitted is None or submitted.resources is None or (not live and step.get("phase") == "Failed"):
        return step
    grown = ["memory"] if submitted.max_memory and step.get("tries") else []
    asked = {
        side: {
            name: (live or {}).get(side, {}).get(name, "{{}}") if name in grown or "{{" in value else value
            for name, value in amounts.items()
        }
        for side, amounts in submitted.resources.manifest().items()
    }
    return step | {"resources": asked}


def is_in_flux(step: Json, pod: Json, *, may_be_outdated: bool) -> bool:
    """It is about to be made again at another size, or has been resized and the kubelet may yet follow."""
    if "deletionTimestamp" in pod["metadata"] or (may_be_outdated and not pod["spec"].get("nodeName")):
        return True
    main = named(pod["spec"]["containers"], "main")
    has, asked = (
        read_amount(part(one, "resources", "limits").get("memory", 0)).least for one in (main, step)
    )
    return pod["metadata"].get("generation", 1) > 1 and has > asked > 0


def bypassed_queue(step: Json, pod: Json) -> str | None:
    labels = part(pod, "metadata", "labels")
    if KUEUE_QUEUE_LABEL not in labels or KUEUE_MANAGED_LABEL in labels:
        return None
    advice = "enable Kueue's pod integration for this namespace"
    return f"the pod {pod['metadata']['name']} of {plain(step['name'])} has bypassed its queue; {advice}"


def difference(step: Json, pod: Json) -> str | None:
    """How the Pod differs from its entry in status.steps, as a sentence; None if it does not."""
    asked, spec = step.get("resources"), pod.get("spec") or {}
    name, changes = step.get("container") or "main", list[str]()
    containers = [*listed(spec, "containers"), *listed(spec, "initContainers")]
    if asked and (container := named(containers, name)):
        actual = part(container, "resources")
        changes += [
            *changed_amounts(asked, actual),
            *_added_limits(asked, actual, _defaulted_limits(pod, name)),
        ]
    for helper in (one for one in step.get("parts", ()) if "workload" not in one):
        actual = part(named(containers, helper["name"]), "resources")
        found = changed_amounts(helper.get("resources", {}), actual)
        changes += [f"{change} for container {plain(helper['name'])}" for change in found]
    if not changes:
        return None
    return f"the pod {pod['metadata']['name']} of {plain(step['name'])} has {listing(changes, most=6)}"


def changed_amounts(asked: Json, actual: Json) -> Iterator[str]:
    for side in SIDES:
        for resource, value in sorted((asked.get(side) or {}).items()):
            wanted, got = read_amount(value), (actual.get(side) or {}).get(resource)
            if "{{" not in resource and wanted.exact and wanted != read_amount(got or 0):
                has = f"{side}.{resource} {got}" if got else f"no {side}.{resource}"
                yield f"{has} instead of {value}"


def _added_limits(asked: Json, actual: Json, defaulted: set[str]) -> Iterator[str]:
    named = asked.get("limits") or {}
    if any("{{" in resource for resource in named):
        return
    for resource, got in sorted((actual.get("limits") or {}).items()):
        if resource not in named and resource not in defaulted and read_amount(got).least:
            yield f"limits.{resource} {got} instead of none"


def _defaulted_limits(pod: Json, container: str) -> set[str]:
    note = (pod["metadata"].get("annotations") or {}).get(_LIMIT_RANGER, "")
    ending = f" limit for container {container}"
    clauses = note.partition(": ")[2].split("; ")
    return {name for c in clauses if c.endswith(ending) for name in c.removesuffix(ending).split(", ")}
