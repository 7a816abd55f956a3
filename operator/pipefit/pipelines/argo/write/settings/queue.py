"""Putting a run's pods, and the workloads that its steps create, in a LocalQueue of Kueue.

The pod that only launches a workload stays outside, or it could hold the quota that its workload waits for.
So the labels go on each template, and not in podMetadata.
"""

import re
from textwrap import dedent

from pipefit.api.model import Json
from pipefit.api.spec import Queue
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.read.calls import Call, CallTree
from pipefit.pipelines.argo.read.pods import POD_TYPES
from pipefit.pipelines.argo.read.workloads import Launch
from pipefit.pipelines.argo.write.steps import SizedCalls
from pipefit.pipelines.argo.write.workloads import pod_metadata
from pipefit.pipelines.json_paths import part, replaced
from pipefit.sizing.findings import Findings

# At the top level, in text that may be no YAML until Argo has filled it.
_KIND = re.compile(r"""(?m)(?:^|[{,]\s*)["']?kind["']?\s*:\s*["']?(\w*)""")
_PODLESS = re.compile(
    r"ConfigMap|Secret|PersistentVolume(Claim)?|VolumeSnapshot|Service(Account)?|Ingress|NetworkPolicy"
    r"|Namespace|(Cluster)?Role(Binding)?|ResourceQuota|LimitRange|PodDisruptionBudget|Event"
)


def set_queue(tree: CallTree, sized: SizedCalls, queue: Queue, findings: Findings) -> None:
    labels = queue.labels
    # The first would win over a template's own, and both would reach a launcher.
    for path in (("podMetadata",), ("templateDefaults", "metadata")):
        sized.spec = _without(labels, sized.spec, (*path, "labels"))
    for call in (call for call in tree.calls if type_of(call.template) in POD_TYPES):
        template = sized.templates[call]
        if type_of(template) == "resource":
            template = _without(labels, template, ("metadata", "labels"))
            template = _with_queued_workload(call, template, labels, findings)
        else:
            template = replaced(
                template, ("metadata", "labels"), part(template, "metadata", "labels") | labels
            )
        sized.templates[call] = template
        sized.altered.add(call)
    if tree.unresolved:
        findings.warn("spec.queue does not reach the steps whose template is chosen at run time")


def _without(labels: dict[str, str], holder: Json, path: tuple[str, ...]) -> Json:
    for key in labels.keys() & part(holder, *path).keys():
        holder = replaced(holder, (*path, key), None)
    return holder


def _with_queued_workload(call: Call, template: Json, labels: dict[str, str], findings: Findings) -> Json:
    resource = part(template, "resource")
    try:
        launch = Launch(template, call.lookup)
        launch.workload.add_labels(labels)
        for role in launch.workload.roles:
            role.mark_pods(pod_metadata(launch))
    except Unreadable as error:
        kinds = _KIND.findall(dedent(str(resource.get("manifest"))))
        may_have_pods = not (kinds and all(map(_PODLESS.fullmatch, kinds)))
        if resource.get("action") in ("create", "apply") and may_have_pods:
            findings.warn(f"what it creates is not put in spec.queue, since {error}", call.name)
        return template
    return template | {"resource": resource | {"manifest": launch.text}}
