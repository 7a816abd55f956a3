"""Writing the decisions for a workload's roles into its manifest."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.names import ROLE_LABEL
from pipefit.api.problems import FieldPath, Problem, quote, spell_path
from pipefit.api.reasons import Reason
from pipefit.pipelines.workloads.kinds import GANG_SIZE, Workload
from pipefit.pipelines.workloads.role import DependentField, Role, Unsuited, whole
from pipefit.sizing.compiled_step import (
    SHARED_MEMORY_PATH,
    SHARED_MEMORY_VOLUME,
    Decision,
    is_deferred,
    is_shared_memory_path,
)
from pipefit.sizing.findings import Findings
from pipefit.sizing.largest import cpu_memory_gpu
from pipefit.sizing.rules.gpus import HIDING_VARIABLE, hides_gpus
from pipefit.sizing.sized_step import PodSet, Resources, SizedStep

# A row of `render --diff`: the setting, its value before and after, and what decided it.
_Change = tuple[str, str, str, str]
# With its value, which may be a list's next item. Its group says what it counts.
_COUNT_FLAG = re.compile(
    r"(?<![\w-])(?:(?P<gpus>--nproc[-_]per[-_]node|--num_gpus)|(?P<pods>--nnodes)|(?P<all>--?np)"
    r"""|(?<!head )(?<!tail )(?P<mpi>--?n))[\s=,"']+(?:- +["']?)?(?P<value>\w+)"""
)


def write_workload(
    workload: Workload, decisions: Mapping[str, Decision], pod_metadata: Json, findings: Findings
) -> list[SizedStep]:
    """`decisions` are by role, and `pod_metadata` goes on all pods. Raises Unreadable."""
    roles = [(role, decisions[role.name]) for role in workload.roles]
    name = roles[0][1].step.name.rpartition("/")[0]
    before = {role.name: role.count() for role in workload.roles}
    bounds = {
        role.name: {path: role.manifest.value(*path) for path in role.bounds} for role in workload.roles
    }
    scaled = {decision.decided_by.get("replicas") for role, decision in roles if role.replicas}
    for role, decision in roles:
        for text in role.doubts(decision):
            findings.warn(text, decision.step.name)
        try:
            role.prepare(set(decision.decided_by))
            role.set_resources(decision)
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
    changes = _write_dependents(roles, name, findings)
    after = {role.name: role.count() for role in workload.roles}
    _write_gang_size(workload, before, after, name, findings)
    for flag in _stale_flags(roles, before, after):
        text = f"its command has a {flag} that does not follow the new GPUs or replicas"
        findings.warn(f"{text}; remove the flag, or give it the new number through a parameter", name)
    reports = []
    for role, decision in roles:
        source = decision.decided_by.get("replicas", "") if role.replicas else ""
        counts = (_spelled(before[role.name]), _spelled(after[role.name]))
        moved = _moved_bounds(role, bounds[role.name], decision.step.name, findings) if source else ()
        rows = (("replicas", *counts, source or "the pipeline"), *moved, *changes.get(role.name, ()))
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


def _moved_bounds(
    role: Role, before: dict[FieldPath, str | None], step: str, findings: Findings
) -> Iterator[_Change]:
    for path, was in before.items():
        if (now := role.manifest.value(*path)) != was:
            yield _field(path), str(was), str(now), "follows replicas"
        elif now and is_deferred(now):
            findings.warn(
                f"its {_field(path)} is known only at run time, and must allow the new replicas", step
            )


def _write_gpu_visibility(role: Role, hide: bool | None) -> None:
    if hide is None:
        return
    manifest, variables = role.manifest, (*role.container, "env")
    for path in reversed(manifest.items(*variables)):
        if (
            manifest.get(*path, "name") == HIDING_VARIABLE["name"]
            if hide
            else hides_gpus({key: manifest.get(*path, key) for key in manifest.keys(*path)})
        ):
            manifest.remove(path)
    if hide:
        manifest.append(variables, HIDING_VARIABLE)


def _write_shared_memory(role: Role, size: str | None) -> None:
    if size is None:
        return
    manifest, mounts, volumes = role.manifest, (*role.container, "volumeMounts"), (*role.pod, "volumes")
    in_memory = {
        manifest.value(*path, "name"): path
        for path in manifest.items(*volumes)
        if manifest.get(*path, "emptyDir", "medium") == "Memory"
    }
    for path in manifest.items(*mounts):
        if is_shared_memory_path(manifest.value(*path, "mountPath")):
            if held := in_memory.get(manifest.value(*path, "name")):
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
        role.drop_placement()
    for label, value in decision.node_selector.items():
        manifest.set((*role.pod, "nodeSelector", label), value)
    tolerations = (*role.pod, "tolerations")
    for toleration in decision.tolerations:
        if all(manifest.get(*path) != toleration for path in manifest.items(*tolerations)):
            manifest.append(tolerations, toleration)


def _amounts(decision: Decision, resource: str) -> tuple[int | None, int | None]:
    """Before and after, as whole numbers. None where it is known only at run time."""

    def amount(resources: Resources) -> int | None:
        written = resources.requests | resources.limits
        if resource != "gpu":
            return whole(written.get(resource, 0))
        is_late = any("/" in name and is_deferred(value) for name, value in written.items())
        return None if is_late else whole(cpu_memory_gpu(resources).get("gpu", 0))

    return amount(decision.step.resources), amount(decision.resources)


def _write_dependents(
    roles: list[tuple[Role, Decision]], step: str, findings: Findings
) -> dict[str, list[_Change]]:
    sharing: dict[DependentField, list[tuple[Role, Decision]]] = {}
    for role, decision in roles:
        for dependent in role.dependents:
            sharing.setdefault(dependent, []).append((role, decision))
    changes: dict[str, list[_Change]] = {}
    for dependent, members in sharing.items():
        if any(
            before != after for before, after in (_amounts(one, dependent.resource) for _, one in members)
        ):
            for change in _follow(dependent, members, step, findings):
                changes.setdefault(members[-1][0].name, []).append(change)
            _warn_of_processes_without_gpus(dependent, members, findings)
    return changes


def _follow(
    dependent: DependentField, members: list[tuple[Role, Decision]], step: str, findings: Findings
) -> Iterator[_Change]:
    """One that did not repeat the amount was set apart on purpose, and stays."""
    manifest, field = members[0][0].manifest, _field(dependent.path)
    pairs = [_amounts(decision, dependent.resource) for _, decision in members]
    written = manifest.value(*dependent.path) or (dependent.default and str(dependent.default))
    amounts = {after for _, after in pairs if after is not None and (after or dependent.may_be_zero)}
    if not (written and amounts):
        return
    if (held := whole(written)) is None and not is_deferred(written):
        return  # Such as "auto".
    had = {before for before, _ in pairs}
    if held is not None and held not in had and had != {None} and (had != {0} or dependent.resource != "gpu"):
        if held:
            findings.warn(
                f"its {field} stays {written}, since it did not equal the compiled {dependent.resource}", step
            )
        return
    value = (
        dependent.if_unequal if len(amounts) > 1 and dependent.if_unequal else dependent.spell(min(amounts))
    )
    if len(amounts) > 1 and not dependent.if_unequal:
        findings.warn(f"its roles share {field} and differ in {dependent.resource}, so that is {value}", step)
    manifest.set(dependent.path, value)
    yield field, str(written), str(value), f"follows {dependent.resource}"


def _warn_of_processes_without_gpus(
    dependent: DependentField, members: list[tuple[Role, Decision]], findings: Findings
) -> None:
    written = members[0][0].manifest.value(*dependent.path)
    if dependent.may_be_zero or written in (None, "0", "1", "auto", "cpu"):
        return
    for decision in (one for _, one in members if _amounts(one, dependent.resource)[1] == 0):
        text = f"it has no GPUs, but its {_field(dependent.path)} is {written}"
        findings.warn(f"{text}; give it GPUs, or change that in the manifest", decision.step.name)


def _stale_flags(
    roles: list[tuple[Role, Decision]], before: dict[str, int | None], after: dict[str, int | None]
) -> Iterator[str]:
    """Those that count something which has changed, unless the run gives them its new number."""

    def counted(counts: dict[str, int | None], when: int) -> dict[str, set[int]]:
        sets = [
            (counts[role.name] or 0, _amounts(one, "gpu")[when] or 0) for role, one in roles if role.works
        ]
        processes = {sum(pods * max(gpus, 1) for pods, gpus in sets)}
        return {"gpus": {gpus for _, gpus in sets}, "pods": {sum(pods for pods, _ in sets)}, "all": processes}

    manifest, was, now = roles[0][0].manifest, counted(before, 0), counted(after, 1)
    has_mpi = re.search("mpirun|mpiexec", manifest.text)
    for found in _COUNT_FLAG.finditer(manifest.text):
        value = manifest.filled(found["value"])
        for what in was:
            flag = found[what] or (what == "all" and has_mpi and found["mpi"])
            is_given = getattr(value, "parameter", None) and {whole(value)} == now[what]
            if flag and was[what] != now[what] and (is_deferred(value) or value.isdecimal()) and not is_given:
                yield flag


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
