"""Runs with the usage that an operator would store, written out so that each sum can be checked by eye."""

from pipefit.api.names import API_VERSION

HOURS = {"cpu": "cpuHours", "memory": "memoryGiBHours", "gpu": "gpuHours"}


def totals(name, **fields):
    """`cpu`, `memory` and `gpu` are the hours requested, used and wasted."""
    entry = {"name": name, "tries": 1}
    for field, value in fields.items():
        if field in HOURS:
            named = zip(("requested", "used", "wasted"), value, strict=True)
            value = {part: hours for part, hours in named if hours is not None}
        entry[HOURS.get(field, field)] = value
    return entry


def usage(*steps):
    whole = {"steps": list(steps)}
    for step in steps:
        for field in step.keys() & {"tries", "unmeasuredTries", "cost", "wastedCost"}:
            whole[field] = whole.get(field, 0) + step[field]
        for field in step.keys() & HOURS.values():
            for part, hours in step[field].items():
                whole.setdefault(field, {})[part] = whole.get(field, {}).get(part, 0) + hours
    return whole


def manifest(name, *steps, namespace="team", spec=None, **status):
    times = {"startTime": "2026-03-01T10:00:00Z", "completionTime": "2026-03-01T12:00:00Z"}
    measured = {"usageKey": "taxi", "usage": usage(*steps)} if steps else {}
    status = {"observedGeneration": 1, "phase": "Succeeded", **times, **measured, **status}
    return {
        "apiVersion": API_VERSION,
        "kind": "SizedRun",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"pipeline": {"configMapRef": {"name": "absent"}}, **(spec or {})},
        "status": {field: value for field, value in status.items() if value is not None},
    }


def store(kube, namespace, run, **labels):
    name = run["metadata"]["name"]
    kube.create(run | {"metadata": {"name": name, "labels": labels}}, namespace)
    kube.patch("SizedRun", name, namespace, {"status": run["status"]}, "status")
