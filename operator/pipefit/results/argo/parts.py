"""`parts` of a status entry: the step's other sized containers, or the roles of its workload."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pipefit.api.model import Json
from pipefit.api.names import WORKFLOW_LABEL
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.argo.language.effective import (
    HELPER_LISTS,
    SIZED_HELPERS,
    main_containers,
    pod_resources,
)
from pipefit.pipelines.argo.language.placeholders import Value
from pipefit.pipelines.argo.read.workloads import Launch
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.usage.tries import Try
from pipefit.sizing.sized_step import Resources

# In place of a container's name, this asks a pod for the resources of those that ran out of memory, by name.
OOM_KILLED = "*OOMKilled"

_KILLED = re.compile(r"([\w-]+): OOMKilled\b")


def has_parts(template: Json) -> bool:
    return SIZED_HELPERS in part(template, "metadata", "annotations") or _has_sized_workload(template)


def read_parts(spec: Json, template: Json, variables: Mapping[str, str]) -> Iterator[Json]:
    for name in filter(
        None, str(part(template, "metadata", "annotations").get(SIZED_HELPERS, "")).split(",")
    ):
        yield {"name": name, "resources": _sides(pod_resources(spec, template, name, variables))}
    if not _has_sized_workload(template):
        return
    with suppress(Unreadable):
        workload = Launch(template, lambda name: Value(variables.get(name))).workload
        for role in workload.roles:
            entry = {"name": role.name, "workload": workload.kind, "container": role.container_name}
            count = {} if (replicas := role.count()) is None else {"replicas": replicas}
            yield entry | count | {"resources": _sides(role.resources())}


def role_tries(launcher: Try, parts: list[Json], template: Json) -> Iterator[Try]:
    """The pods are taken to have run for as long as the step waited for them. Nothing measures their use."""
    if part(template, "resource").get("successCondition"):
        for role in (one for one in parts if one.get("replicas")):
            state = "Failed" if launcher.state == "Killed" else launcher.state
            yield Try(
                f"/{role['name']}", "", state, role["resources"], launcher.seconds, pods=role["replicas"]
            )


def may_hide_a_kill(message: str, template: Json) -> bool:
    """Argo takes a sidecar's or an init container's kill for its own doing, and says nothing of it."""
    return any(map(template.get, HELPER_LISTS)) or bool(_killed_helper(message, template))


def killed_in(pod: Json) -> list[str]:
    states = (
        one
        for field in ("initContainerStatuses", "containerStatuses")
        for one in listed(pod["status"], field)
    )
    return [one["name"] for one in states if part(one, "state", "terminated").get("reason") == "OOMKilled"]


def with_kills(parts: list[Json], message: str, template: Json, seen: Json | None) -> list[Json]:
    """For a step that failed. `seen` is what its pod says to OOM_KILLED."""
    killed = {name: found for name, found in (seen or {}).items() if name not in main_containers(template)}
    if name := _killed_helper(message, template):
        killed.setdefault(name, {})
    by_name = {one["name"]: one for one in parts}
    for name, resources in killed.items():
        entry = by_name.get(name, {"name": name}) | {"oomKilled": True}
        by_name[name] = entry | {"resources": resources} if resources else entry
    return list(by_name.values())


def _killed_helper(message: str, template: Json) -> str | None:
    found = _KILLED.match(message)
    return found[1] if found and found[1] not in ("main", *main_containers(template)) else None


def _has_sized_workload(template: Json) -> bool:
    return WORKFLOW_LABEL in str(part(template, "resource").get("manifest"))


def _sides(resources: Resources) -> Json:
    return {
        side: {str(k): str(v) for k, v in amounts.items()}
        for side, amounts in vars(resources).items()
        if amounts
    }
