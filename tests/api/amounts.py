"""Seeded amounts and sizes: mostly well formed, with the slips and near misses that people make."""

import random

_UNITS = ["", "", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "e3", "E6", "e-2", "e+9", "u", "n"]
_WRONG_UNITS = [
    "K",
    "GB",
    "gb",
    "g",
    "gi",
    "GiB",
    "MB",
    "mi",
    "ki",
    "B",
    " Gi",
    "Gi ",
    "cores",
    "e",
    "e1.5",
    "%",
]
_ODD = [
    "",
    " ",
    "lots",
    "0x10",
    "1_000",
    "1,5",
    "1.2.3",
    "--1",
    "Infinity",
    "NaN",
    "{{inputs.parameters.x}}",
    "\uff11",
]
_RESOURCES = ["cpu", "memory", "ephemeral-storage", "nvidia.com/gpu", "example.com/fpga"]
_WRONG_RESOURCES = ["gpu", "cpus", "nvidia.com/gpus", "disk", "a/b/c"]


def amount_text(chance: random.Random) -> str:
    if chance.random() < 0.05:
        return chance.choice(_ODD)
    whole, part = (
        str(chance.choice([0, 1, 2, 16, 32, 500, 1024, chance.randrange(10**5)])),
        chance.randrange(10**4),
    )
    number = chance.choice(
        [whole] * 4 + [f"{whole}.{part}", f"{whole}.0", f"{whole}.", f".{part}", f"0{whole}"]
    )
    sign = chance.choice([""] * 12 + ["+", "-"])
    return sign + number + chance.choice(_WRONG_UNITS if chance.random() < 0.15 else _UNITS)


def _amount(chance, resource):
    if chance.random() < 0.12:
        return chance.choice([amount_text(chance), amount_text(chance), 0.5, 32, -1, 1e9, 2.0, True])
    if "/" in resource:
        return chance.choice([0, 1, "1", 2])
    return chance.choice([1, 0.5, "500m", 16] if resource == "cpu" else ["1Gi", "1G", "512Mi", 1e9, "32G"])


def size(chance: random.Random) -> dict:
    shorthands = {"cpu": "cpu", "memory": "memory", "gpu": "nvidia.com/gpu", "sharedMemory": "memory"}
    made = {
        field: _amount(chance, resource) for field, resource in shorthands.items() if chance.random() < 0.35
    }
    for side in ("requests", "limits"):
        names = chance.sample(_RESOURCES, chance.choice([0, 0, 1, 2]))
        if chance.random() < 0.04:
            names.append(chance.choice(_WRONG_RESOURCES))
        if names:
            made[side] = {name: _amount(chance, name) for name in names}
    if chance.random() < 0.15:
        made["oomRetry"] = {"maxMemory": _amount(chance, "memory")}
    if chance.random() < 0.1:
        made["gpuResource"] = "example.com/fpga"
    return made
