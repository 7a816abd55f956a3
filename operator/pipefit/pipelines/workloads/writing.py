"""Writing the decisions for a workload's roles into its manifest."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.names import ROLE_LABEL
from pipefit.api.problems import FieldPath, Problem, quote, spell_path
from pipefit.api.reasons import Reason
from pipefit.pipelines.workloads.kinds import GANG_SIZE, Workload
from pipefit.pipelines.workloads.role import Follower, Role, Unsuited, whole
from pipefit.sizing.compiled_step import SHARED_MEMORY_PATH, SHARED_MEMORY_VOLUME, Decision, is_deferred
from pipefit.sizing.findings import Findings
from pipefit.sizing.largest import headline
from pipefit.sizing.rules.gpus import HIDING_VARIABLE, hides_gpus
from pipefit.sizing.sized_step import PodSet, Resources, SizedStep

# A row of `render --diff`: the setting, its value before and after, and what decided it.
_Change = tuple[str, str, str, str]
_COUNT_FLAG = re.compile(r"""(?<![\w-])(--nproc[-_]per[-_]node|--nnodes|-np|--num_gpus)[\s=,"'-]+[0-9]""")


def write_workload(
    workload: Workload, decisions: Mapping[str, Decision], pod_metadata: Json, findings: Findings
) -> list[SizedStep]:
    """`decisions` are by role, and `pod_metadata` goes on all pods. Raises Unreadable."""
    roles = [(role, decisions[role.name]) for role in workload.roles]
    name = roles[0][1].step.name.rpartition("/")[0]
    before = {role.name: role.count() for role in workload.roles}
    scaled = {decision.decided_by.get("replicas") for role, decision in roles if role.replicas}
    for role, decision in roles:
        try:
            role.prepare(set(decision.decided_by))
            role.set_resources(decision.resources)
            _write_count(role, decision, scaled)
        except Unsuited as error:
            source = decision.decided_by.get(error.key, error.key)
            message = f"{source}: {quote(decision.step.name)} cannot take it, since {error}"
            findings.refuse(Problem(Reason.UNSUPPORTED, message, (), decision.step.template))
            return []
        role.mark_pods(pod_metadata | {"labels": pod_metadata["labels"] | {ROLE_LABEL: role.name}})
        _write_gpu_visibility(role, decision.hide_gpus)
        _write_shared_memory(role, decision.shared_memory)
        _write_placement(role, decision)
    changes = _write_followers(roles, name, findings)
    after = {role.name: role.count() for role in workload.roles}
    _write_gang_size(workload, before, after, name, findings)
    has_new_gpus = any(_amounts(decision, "gpu")[0] != _amounts(decision, "gpu")[1] for _, decision in roles)
    if (before != after or has_new_gpus) and (flag := _COUNT_FLAG.search(workload.manifest.text)):
        text = f"its command has a fixed {flag[1]}, which does not follow the new GPUs or replicas"
        findings.warn(f"{text}; remove the flag, or take it from a parameter", name)
    reports = []
    for role, decision in roles:
        source = decision.decided_by.get("replicas", "") if role.replicas else ""
        counts = (_spelled(before[role.name]), _spelled(after[role.name]))
        rows = (("replicas", *counts, source or "the pipeline"), *changes.get(role.name, ()))
        pods = PodSet(decision.step.name if role.runs_alone else name, role.container_name, after[role.name])
        report = decision.report(role.describe())
        reports.append(replace(report, sized=role.resources(), pods=pods, pod_changes=rows))
    return reports


def _spelled(count: object) -> str:
    return "-" if count is None else str(count)


def _write_count(role: Role, decision: Decision, scaled: set[str | None]) -> None:
    """A key for the whole workload passes over its single pods, such as a Master."""
    if decision.replicas is None:
        return
    if role.replicas:
        role.set_count(decision.replicas)
    elif decision.replicas > 1 and decision.decided_by["replicas"] not in scaled:
        raise Unsuited("replicas", "that role always has one pod; set replicas for a role of workers")


def _write_gpu_visibility(role: Role, hide: bool | None) -> None:
    if hide is None:
        return
    manifest, variables = role.manifest, (*role.container, "env")
    for path in reversed(manifest.items(*variables)):
        if (
            manifest.get(*path, "name") == HIDING_VARIABLE["name"]
            if hide
            else hides_gpus(manifest.get(*path) or {})
        ):
            manifest.remove(path)
    if hide:
        manifest.append(variables, HIDING_VARIABLE)


def _write_shared_memory(role: Role, size: str | None) -> None:
    if size is None:
        return
    manifest, mounts, volumes = role.manifest, (*role.container, "volumeMounts"), (*role.pod, "volumes")
    in_memory = {
        manifest.get(*path, "name"): path
        for path in manifest.items(*volumes)
        if manifest.get(*path, "emptyDir", "medium") == "Memory"
    }
    for path in manifest.items(*mounts):
        if str(manifest.value(*path, "mountPath")).rstrip("/") == SHARED_MEMORY_PATH:
            if held := in_memory.get(manifest.get(*path, "name")):
                manifest.set((*held, "emptyDir", "sizeLimit"), size)
                return
            manifest.remove(path)
            break
    manifest.append(
        volumes, {"name": SHARED_MEMORY_VOLUME, "emptyDir": {"medium": "Memory", "sizeLimit": size}}
    )
    manifest.append(mounts, {"name": SHARED_MEMORY_VOLUME, "mountPath": SHARED_MEMORY_PATH})


def _write_placement(role: Role, decision: Decision) -> None:
    manifest = role.manifest
    if not decision.inherits_placement:
        for path in (("nodeSelector",), ("tolerations",), ("affinity", "nodeAffinity")):
            manifest.remove((*role.pod, *path))
    for label, value in decision.node_selector.items():
        manifest.set((*role.pod, "nodeSelector", label), value)
    for toleration in decision.tolerations:
        if toleration not in (manifest.get(*role.pod, "tolerations") or ()):
            manifest.append((*role.pod, "tolerations"), toleration)


def _amounts(decision: Decision, resource: str) -> tuple[int | None, int | None]:
    """Before and after, as whole numbers. None where it is known only at run time."""

    def amount(resources: Resources) -> int | None:
        written = resources.requests | resources.limits
        if resource != "gpu":
            return whole(written.get(resource, 0))
        is_late = any("/" in name and is_deferred(value) for name, value in written.items())
        return None if is_late else whole(headline(resources).get("gpu", 0))

    return amount(decision.step.resources), amount(decision.resources)


def _write_followers(
    roles: list[tuple[Role, Decision]], step: str, findings: Findings
) -> dict[str, list[_Change]]:
    sharing: dict[Follower, list[tuple[Role, Decision]]] = {}
    for role, decision in roles:
        for follower in role.followers:
            sharing.setdefault(follower, []).append((role, decision))
    changes: dict[str, list[_Change]] = {}
    for follower, members in sharing.items():
        for change in _follow(follower, members, step, findings):
            changes.setdefault(members[-1][0].name, []).append(change)
    return changes


def _follow(
    follower: Follower, members: list[tuple[Role, Decision]], step: str, findings: Findings
) -> Iterator[_Change]:
    """One that did not repeat the amount was set apart on purpose, and stays."""
    manifest, field = members[0][0].manifest, _field(follower.path)
    pairs = [_amounts(decision, follower.resource) for _, decision in members]
    written = manifest.value(*follower.path) or (follower.default and str(follower.default))
    amounts = {after for _, after in pairs if after is not None and (after or follower.may_be_zero)}
    if not (written and amounts) or all(before == after for before, after in pairs):
        return
    if (held := whole(written)) is None and not is_deferred(written):
        return  # Such as "auto".
    had = {before for before, _ in pairs}
    if held is not None and held not in had and had != {None} and (had != {0} or follower.resource != "gpu"):
        if held:
            findings.warn(
                f"its {field} stays {written}, since it did not equal the compiled {follower.resource}", step
            )
        return
    value = follower.if_unequal if len(amounts) > 1 and follower.if_unequal else follower.spell(min(amounts))
    if len(amounts) > 1 and not follower.if_unequal:
        findings.warn(f"its roles share {field} and differ in {follower.resource}, so that is {value}", step)
    manifest.set(follower.path, value)
    yield field, str(written), str(value), f"follows {follower.resource}"


def _field(path: FieldPath) -> str:
    return str(path[-1]) if path[-2] != "resources" else spell_path(path[-2:])


def _write_gang_size(
    workload: Workload,
    before: dict[str, int | None],
    after: dict[str, int | None],
    step: str,
    findings: Findings,
) -> None:
    if before == after:
        return
    was, now = (sum(count or 0 for count in counts.values()) for counts in (before, after))
    if (least := workload.manifest.number(*GANG_SIZE)) and (least == was or least > now):
        workload.manifest.set(GANG_SIZE, now)
    if workload.manifest.get(*GANG_SIZE[:-1], "minResources"):
        findings.warn("its schedulingPolicy.minResources does not follow the new replicas; remove that", step)
