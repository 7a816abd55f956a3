"""Seeded quotas, limit ranges and pods. The amounts are few and close together, so that edges are common."""

from tests.fit.objects import container, limit_range, quota

GPU = "nvidia.com/gpu"
PRIORITY_CLASSES = ["fit-low", "fit-high"]

# Each list ascends.
AMOUNTS = {
    "cpu": ["0", "50m", "100m", "0.5", "1", "1100m", "2", "2.1", "3", "4", "8"],
    "memory": ["0", "32Mi", "64Mi", "500M", "1G", "1Gi", "1088Mi", "2Gi", "3e9", "4Gi", "8Gi"],
    "ephemeral-storage": ["0", "1Gi", "2Gi", "3Gi", "10G"],
    "hugepages-2Mi": ["0", "2Mi", "4Mi", "64Mi"],
    GPU: ["0", "1", "2", "4"],
}
COMPUTE = ["cpu", "memory", "ephemeral-storage"]
QUOTA_KEYS = {
    **{f"{prefix}{name}": name for name in COMPUTE for prefix in ("", "requests.", "limits.")},
    **{f"{prefix}{name}": name for name in (GPU, "hugepages-2Mi") for prefix in ("", "requests.", "limits.")},
}
SCOPES = ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity"]


def generate_quota(random, name):
    keys = random.sample(sorted(QUOTA_KEYS.keys() - {"limits.hugepages-2Mi"}), random.randint(1, 4))
    hard = {key: random.choice(AMOUNTS[QUOTA_KEYS[key]][-4:]) for key in keys}
    spec = {}
    if random.random() < 0.5:
        # The API server allows a scoped quota only some of the keys.
        hard = {key: value for key, value in hard.items() if QUOTA_KEYS[key] in ("cpu", "memory", GPU)}
        rules = [_scope(random)]
        if random.random() < 0.3:
            rules.append(_priority_scope(random))
        if rules[0]["scopeName"] == "BestEffort":
            hard = {}
        if rules[0]["operator"] == "Exists" and random.random() < 0.5:
            spec["scopes"] = [rules.pop(0)["scopeName"]]
        if rules:
            spec["scopeSelector"] = {"matchExpressions": rules}
    if not hard or random.random() < (0.5 if spec else 0.1):
        hard[random.choice(["pods", "count/pods"])] = random.choice(
            ["0", "0", "1"] if spec else ["0", "1", "5"]
        )
    used = {key: random.choice(AMOUNTS[QUOTA_KEYS[key]][:5]) for key in keys if key in hard}
    return quota(hard, name, used if random.random() < 0.3 else None, **spec)


def _scope(random):
    if random.random() < 0.3:
        return _priority_scope(random)
    return {"scopeName": random.choice(SCOPES), "operator": "Exists"}


def _priority_scope(random):
    operator = random.choice(["In", "NotIn", "Exists", "DoesNotExist"])
    values = {"values": [random.choice(PRIORITY_CLASSES)]} if operator.endswith("In") else {}
    return {"scopeName": "PriorityClass", "operator": operator, **values}


def generate_limit_ranges(random):
    """No two share a resource: between rival defaults the API server's own answer varies."""
    resources = random.sample(
        ["cpu", "memory", "cpu", "memory", "ephemeral-storage", GPU], random.randint(0, 3)
    )
    return [
        limit_range(
            *(
                _item(random, resource, kind)
                for kind in random.choice([["Container"]] * 3 + [["Pod"], _BOTH])
            ),
            name=f"range-{index}",
        )
        for index, resource in enumerate(dict.fromkeys(resources))
    ]


_BOTH = ["Container", "Pod"]


def _item(random, resource, kind):
    amounts = AMOUNTS[resource]
    if resource == GPU:
        field = random.choice(["max", "min"] if kind == "Pod" else ["max", "default", "defaultRequest"])
        return {"type": kind, field: {GPU: random.choice(amounts[:3])}}
    low, high = len(amounts) // 3, len(amounts) * 2 // 3
    ranks = sorted([random.randint(1, low), random.randint(1, low + 1), random.randint(low, high)])
    ranks.append(random.randint(high, len(amounts) - 1))
    fields = dict(zip(["min", "defaultRequest", "default", "max"], ranks, strict=True))
    chances = {"min": 0.3, "max": 0.5} | (
        {"defaultRequest": 0.6, "default": 0.6} if kind == "Container" else {}
    )
    item = {
        field: {resource: amounts[fields[field]]} for field in chances if random.random() < chances[field]
    }
    if not {"min", "max"} <= item.keys() and random.random() < 0.25:
        item["maxLimitRequestRatio"] = {resource: random.choice(["1", "1.1", "2", "4", "20"])}
    return {"type": kind, **item}


def generate_resources(random, small=False):
    """Valid by themselves, as sizing leaves them."""
    requests, limits = {}, {}
    sparse = random.random() < 0.25
    for resource in COMPUTE:
        if random.random() < (0.15 if sparse or resource == "ephemeral-storage" else 0.95):
            amounts = AMOUNTS[resource][: 4 if small else None]
            low = random.randrange(len(amounts))
            high = min(low + random.choice([0, 0, 1, 2]), len(amounts) - 1)
            form = random.choice(["both", "both", "both", "request", "limit"])
            if form != "limit":
                requests[resource] = amounts[low]
            if form != "request":
                limits[resource] = amounts[high]
    if not small and random.random() < 0.3:
        limits[GPU] = random.choice(AMOUNTS[GPU])
    if not small and "memory" in limits and random.random() < 0.2:
        limits["hugepages-2Mi"] = random.choice(AMOUNTS["hugepages-2Mi"])
    return {"requests": requests, "limits": limits}


def generate_pod(random):
    """A step's pod without Argo's containers."""
    pod = {"containers": [container("main", **generate_resources(random))], "initContainers": []}
    if random.random() < 0.25:
        pod["containers"].append(container("sidecar", **generate_resources(random, small=True)))
    for index in range(random.choice([0, 0, 0, 1, 2, 3])):
        native = {"restartPolicy": "Always"} if random.random() < 0.5 else {}
        pod["initContainers"].append(container(f"first-{index}", **generate_resources(random), **native))
    if random.random() < 0.4:
        pod["activeDeadlineSeconds"] = 600
    if random.random() < 0.5:
        pod["priorityClassName"] = random.choice(PRIORITY_CLASSES)
    if random.random() < 0.4:
        pod["affinity"] = _affinity(random)
    return pod


def _affinity(random):
    term = {"topologyKey": "zone"} | random.choice([{}, {"namespaces": ["other"]}, {"namespaceSelector": {}}])
    rules = random.choice(
        [
            {"requiredDuringSchedulingIgnoredDuringExecution": [term]},
            {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]},
        ]
    )
    return {random.choice(["podAffinity", "podAntiAffinity"]): rules}
