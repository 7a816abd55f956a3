"""An executor's entry in the Kubernetes platform document: placement, shared memory and volumes."""

from collections.abc import Iterator

from pipefit.api.model import Json
from pipefit.api.spec import Queue
from pipefit.pipelines.json_paths import listed, part, replaced
from pipefit.pipelines.kubeflow.calls import Call, Known
from pipefit.sizing.compiled_step import (
    SHARED_MEMORY_PATH,
    SHARED_MEMORY_VOLUME,
    Decision,
    is_shared_memory_path,
)


def obstacles(settings: Json, decision: Decision, call: Call) -> Iterator[tuple[str, str]]:
    """The run's settings that cannot be added to this entry, and why."""
    if decision.node_selector and decision.inherits_placement and _node_selector(settings, call) is None:
        yield (
            f"nodeSelector.{next(iter(decision.node_selector))}",
            "takes its node selector from a value known only at run time, and KFP v2 cannot add to that; "
            "put the label in that value",
        )
    mounts = (*listed(settings, "pvcMount"), *listed(settings, "genericEphemeralVolume"))
    if decision.shared_memory and any(map(_is_shared_memory, mounts)):
        yield "sharedMemory", f"already mounts a claim at {SHARED_MEMORY_PATH}; remove one of the two"


def write_settings(settings: Json, decision: Decision, call: Call) -> Json:
    dropped = () if decision.inherits_placement else ("nodeSelector", "tolerations", "nodeAffinity")
    settings = {field: value for field, value in settings.items() if field not in dropped}
    if decision.node_selector:
        # The driver ignores `labels` beside `nodeSelectorJson`, so that is replaced by its value.
        settings["nodeSelector"] = {"labels": (_node_selector(settings, call) or {}) | decision.node_selector}
    present = listed(settings, "tolerations")
    if added := [toleration for toleration in decision.tolerations if toleration not in present]:
        settings["tolerations"] = [*present, *added]
    if decision.shared_memory:
        mounts = listed(settings, "emptyDirMounts")
        name = next((m.get("volumeName") for m in mounts if _is_shared_memory(m)), SHARED_MEMORY_VOLUME)
        mount = {"volumeName": name, "mountPath": SHARED_MEMORY_PATH, "medium": "Memory"}
        others = [other for other in mounts if not _is_shared_memory(other)]
        settings["emptyDirMounts"] = [*others, mount | {"sizeLimit": decision.shared_memory}]
    return settings


def with_queue(settings: Json, queue: Queue | None) -> Json:
    """The drivers' pods stay outside: they are small and brief, and no setting reaches them."""
    if queue is None:
        return settings
    return replaced(
        settings, ("podMetadata", "labels"), part(settings, "podMetadata", "labels") | queue.labels
    )


def describe_pod(settings: Json, call: Call, *, with_claims: bool) -> Json:
    """What these settings make of a PodSpec, as far as it can be known now."""
    volumes: list[Json] = [
        {
            "name": mount.get("volumeName"),
            "emptyDir": {k: mount[k] for k in ("medium", "sizeLimit") if k in mount},
        }
        for mount in listed(settings, "emptyDirMounts")
    ]
    if with_claims:
        volumes += [{"name": n, "persistentVolumeClaim": {"claimName": n}} for n in _claims(settings, call)]
    deadline = str(settings.get("activeDeadlineSeconds"))
    pod = {
        "nodeSelector": _node_selector(settings, call),
        "tolerations": list(_tolerations(settings, call)),
        "volumes": volumes,
        "activeDeadlineSeconds": int(deadline) if deadline.isdecimal() and len(deadline) < 20 else None,
    }
    return {key: value for key, value in pod.items() if value}


def _node_selector(settings: Json, call: Call) -> Json | None:
    """None if it is known only at run time."""
    if not (source := part(settings, "nodeSelector", "nodeSelectorJson")):
        return part(settings, "nodeSelector", "labels")
    found = call.resolve(source)
    if not isinstance(found, Known) or not isinstance(labels := found.value or {}, dict):
        return None
    return labels if all(isinstance(value, str) for value in labels.values()) else None


def _tolerations(settings: Json, call: Call) -> Iterator[Json]:
    for toleration in listed(settings, "tolerations"):
        if not toleration.get("tolerationJson"):
            yield toleration
        elif isinstance(found := call.resolve(toleration["tolerationJson"]), Known):
            given = found.value if isinstance(found.value, list) else [found.value]
            yield from (item for item in given if item and isinstance(item, dict))


def _claims(settings: Json, call: Call) -> Iterator[str]:
    for mount in listed(settings, "pvcMount"):
        # The other two spellings are those of SDKs before 2.5.
        older = {"componentInputParameter": mount.get("componentInputParameter")}
        source = mount.get("pvcNameParameter") or older | {
            "runtimeValue": {"constant": mount.get("constant")}
        }
        if isinstance(found := call.resolve(source), Known) and isinstance(found.value, str) and found.value:
            yield found.value


def _is_shared_memory(mount: Json) -> bool:
    return is_shared_memory_path(mount.get("mountPath"))
