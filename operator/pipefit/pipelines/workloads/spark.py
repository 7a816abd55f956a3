"""The SparkApplication, which has fields and units of its own.

A size is that of the pod. Spark's `memory` is the heap, to which it adds an overhead, so the run's memory is
split into the two.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, quote
from pipefit.api.quantity import MEBIBYTE, amount_of, format_quantity, parse_quantity
from pipefit.pipelines.workloads.manifest import BadValue, Manifest
from pipefit.pipelines.workloads.role import (
    PLACEMENT,
    DependentField,
    Role,
    Unsuited,
    device_of,
    has_gpus,
    read_amounts,
    whole,
)
from pipefit.sizing.compiled_step import SIDES, Decision, is_deferred, side_of
from pipefit.sizing.rules.gpus import is_zero
from pipefit.sizing.sized_step import Resources

_CONF, _SELECTOR = ("spec", "sparkConf"), ("spec", "nodeSelector")
# In MiB. Spark refuses to start with a smaller heap.
_LEAST_OVERHEAD, _LEAST_HEAP, _DEFAULT_HEAP = 384, 450, 1024
_UNITS: dict[str, Fraction | int] = {
    "b": Fraction(1, MEBIBYTE),
    "k": Fraction(1, 1024),
    "m": 1,
    "g": 2**10,
    "t": 2**20,
    "p": 2**30,
}
_OFF_HEAP = "spark.memory.offHeap.size"
_SIZE_FIELDS = ("cores", "coreRequest", "coreLimit", "memory", "memoryOverhead", "memoryLimit", "gpu")
_SIZE_SETTING = re.compile(
    r"spark\.(\w+\.resource\.gpu\.(amount|vendor)|kubernetes\.(\w+\.)?node\.selector\..+)"
)
_SHARED_SELECTOR = "spark.kubernetes.node.selector."
_LATE = "{{known at run time}}"


class _Late(Exception):
    """A part of the memory is known only at run time."""


class _SparkRole(Role):
    @property
    def pod(self) -> FieldPath:
        return self.template

    metadata = container = pod

    @property
    def container_name(self) -> str:
        return f"spark-kubernetes-{self.name}"

    def other_containers(self) -> Iterator[FieldPath]:
        for field in ("sidecars", "initContainers"):
            yield from self.manifest.items(*self.pod, field)

    def is_of_size(self, path: FieldPath) -> bool:
        if path[:-1] == _CONF and _SIZE_SETTING.fullmatch(str(path[-1])):
            return True
        return (path[:-1] == self.pod and path[-1] in _SIZE_FIELDS) or super().is_of_size(path)

    def prepare(self, settings: set[str]) -> None:
        for key in sorted(filter(device_of, settings)):
            containers = self.manifest.items(*self.pod, "template", "spec", "containers")
            if any(has_gpus(read_amounts(self.manifest, (*path, "resources"))) for path in containers):
                raise Unsuited(key, f"its template has GPUs of its own; state them in spec.{self.name}.gpu")
        if "sharedMemory" in settings:
            raise Unsuited("sharedMemory", "Spark's roles share their volumes; mount one in the manifest")
        # The operator refuses a selector of the application beside one of a role.
        if any(key.startswith(("nodeSelector.", "inheritPlacement")) for key in settings):
            for role in ("driver", "executor") if self.manifest.keys(*_SELECTOR) else ():
                self.manifest.set(("spec", role, "nodeSelector"), self.manifest.get(*_SELECTOR))
            self.manifest.remove(_SELECTOR)

    def drop_placement(self) -> None:
        super().drop_placement()
        manifest, other = self.manifest, "driver" if self.works else "executor"
        for path in PLACEMENT:
            manifest.remove((*self.pod, "template", "spec", *path))
        for key in manifest.keys(*_CONF):
            if key.startswith(_SHARED_SELECTOR):
                kept = (*_CONF, key.replace(".node.", f".{other}.node.", 1))
                if manifest.get(*kept) is None:
                    manifest.set(kept, manifest.get(*_CONF, key))
            if key.startswith((_SHARED_SELECTOR, f"spark.kubernetes.{self.name}.node.selector.")):
                manifest.remove((*_CONF, key))

    def _where(self, field: str, setting: str) -> FieldPath:
        """The role's field wins over Spark's own setting."""
        own = (*self.pod, field)
        return own if self.manifest.get(*own) is not None else (*_CONF, f"spark.{setting.format(self.name)}")

    def count(self) -> int | None:
        if self.replicas is None:
            return 1
        return self.manifest.number(*self._where("instances", "{}.instances"))

    def _mebibytes(self, path: FieldPath) -> int | None:
        if (text := self.manifest.value(*path)) is None:
            return None
        if is_deferred(text):
            raise _Late
        if not (found := re.fullmatch(r"([0-9]{1,15})(?:([kmgtp])b?|(b))?", text.strip().lower())):
            raise BadValue(path, text, f"{quote(text)} is not in Spark's units; write it like 512m or 4g")
        bare = "b" if path[-1] == _OFF_HEAP else "m"
        return int(int(found[1]) * _UNITS[found[2] or found[3] or bare])

    def _overhead(self) -> tuple[int | None, Fraction]:
        """The amount if it is stated, and the share of the heap otherwise."""
        settings = (f"spark.{self.name}.memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor")
        paths = ((*_CONF, settings[0]), ("spec", "memoryOverheadFactor"), (*_CONF, settings[1]))
        default = "0.4" if self.manifest.value("spec", "type") in ("Python", "R") else "0.1"
        factor = next(filter(None, (self.manifest.value(*path) for path in paths)), default)
        if (share := amount_of(factor)) is None:
            raise _Late
        return self._mebibytes(self._where("memoryOverhead", "{}.memoryOverhead")), share

    def _beside_the_heap(self) -> int:
        paths = []
        if self.manifest.value("spec", "type") == "Python":
            paths.append((*_CONF, "spark.executor.pyspark.memory"))
        if self.manifest.value(*_CONF, "spark.memory.offHeap.enabled") == "true":
            paths.append((*_CONF, _OFF_HEAP))
        return sum(self._mebibytes(path) or 0 for path in paths) if self.works else 0

    def resources(self) -> Resources:
        value, found = self.manifest.value, Resources()
        cores = value(*self._where("cores", "{}.cores")) or "1"
        found.requests["cpu"] = value(*self._where("coreRequest", "kubernetes.{}.request.cores")) or cores
        try:
            heap = self._mebibytes(self._where("memory", "{}.memory")) or _DEFAULT_HEAP
            stated, share = self._overhead()
            overhead = max(int(heap * share), _LEAST_OVERHEAD) if stated is None else stated
            found.requests["memory"] = _quantity(heap + overhead + self._beside_the_heap())
            if limit := self._mebibytes((*self.pod, "memoryLimit")):
                found.limits["memory"] = _quantity(limit)
        except _Late:
            found.requests["memory"] = _LATE
        if cpu_limit := value(*self._where("coreLimit", "kubernetes.{}.limit.cores")):
            found.limits["cpu"] = cpu_limit
        if (device := value(*self.pod, "gpu", "name")) and (count := value(*self.pod, "gpu", "quantity")):
            found.limits[device] = count
        amount, vendor = (value(*_gpu_setting(self.name, field)) for field in ("amount", "vendor"))
        if amount and vendor and not is_zero(amount):
            found.limits.setdefault(f"{vendor}/gpu", amount)
        return found

    def set_resources(self, decision: Decision) -> None:
        before, wanted, edit = self.resources(), decision.resources, self.manifest.set
        devices = {name: count for name, count in wanted.limits.items() if "/" in name}
        for side in SIDES:
            for name in sorted(side_of(wanted, side).keys() - {"cpu", "memory", *list(devices)[:1]}):
                raise Unsuited(f"{side}.{name}", "Spark takes CPU, memory and one kind of device; remove it")
        if (cpu := wanted.requests["cpu"]) != before.requests["cpu"]:
            edit((*self.pod, "cores"), max(whole(cpu) or 0, 1))
            edit((*self.pod, "coreRequest"), cpu)
        if (cpu_limit := wanted.limits.get("cpu")) != before.limits.get("cpu"):
            edit((*self.pod, "coreLimit"), cpu_limit)
        if (memory := wanted.requests["memory"]) != before.requests["memory"]:
            self._set_memory(memory)
        limit = wanted.limits.get("memory")
        if limit and limit != before.limits.get("memory", memory):
            edit((*self.pod, "memoryLimit"), f"{_in_mebibytes(limit)}m")
        if not devices and any("/" in name for name in before.limits):
            self._remove_device()
        for name, count in devices.items() - before.limits.items():
            self._set_device(name, count)

    def _remove_device(self) -> None:
        self.manifest.remove((*self.pod, "gpu"))
        if self.manifest.get(*(amount := _gpu_setting(self.name, "amount"))) is not None:
            self.manifest.set(amount, "0")
        if self.works:
            # Spark does not start if its tasks need what its executors lack.
            self.manifest.remove(_gpu_setting("task", "amount"))

    def _set_device(self, name: str, count: str) -> None:
        self.manifest.set((*self.pod, "gpu"), {"name": name, "quantity": whole(count)})
        if self.manifest.get(*_gpu_setting(self.name, "amount")) is not None:
            vendor, _, kind = name.partition("/")
            if kind != "gpu":
                why = f"its sparkConf asks for a resource named gpu; remove spark.{self.name}.resource.gpu.*"
                raise Unsuited(f"limits.{name}", why)
            self.manifest.set(_gpu_setting(self.name, "vendor"), vendor)

    def _set_memory(self, memory: str) -> None:
        try:
            (stated, share), beside = self._overhead(), self._beside_the_heap()
        except _Late:
            why = "what Spark adds to its heap is known only at run time; write that out in the manifest"
            raise Unsuited("requests.memory", why) from None
        room = _in_mebibytes(memory) - beside
        overhead = max(math.ceil(room * share / (1 + share)), _LEAST_OVERHEAD) if stated is None else stated
        if room - overhead < _LEAST_HEAP:
            least = _quantity(_LEAST_HEAP + overhead + beside)
            why = f"{quote(memory)} leaves Spark too small a heap beside its overhead; write at least {least}"
            raise Unsuited("requests.memory", why)
        self.manifest.set((*self.pod, "memory"), f"{room - overhead}m")
        self.manifest.set((*self.pod, "memoryOverhead"), f"{overhead}m")

    def describe(self) -> Json:
        pod = super().describe()
        # Spark limits a pod to the memory that it requests.
        amounts = pod["containers"][0]["resources"]
        amounts["limits"].setdefault("memory", amounts["requests"]["memory"])
        return {"nodeSelector": self.manifest.filled(self.manifest.get(*_SELECTOR))} | pod


def _gpu_setting(owner: str, field: str) -> FieldPath:
    return (*_CONF, f"spark.{owner}.resource.gpu.{field}")


def _in_mebibytes(quantity: str) -> int:
    return math.ceil(parse_quantity(quantity) / MEBIBYTE)


def _quantity(mebibytes: int) -> str:
    return format_quantity(mebibytes * MEBIBYTE, "memory")


def spark_application(manifest: Manifest) -> Iterator[Role]:
    def role(name: str) -> Role:
        gpus = DependentField(_gpu_setting(name, "amount"), spell=str)
        return _SparkRole(
            manifest, name, ("spec", name), dependents=(gpus,), numbers=(("spec", name, "cores"),)
        )

    def dynamic(name: str) -> tuple[FieldPath, ...]:
        return ("spec", "dynamicAllocation", name), (*_CONF, f"spark.dynamicAllocation.{name}")

    yield replace(role("driver"), works=False)
    yield replace(
        role("executor"),
        replicas=("spec", "executor", "instances"),
        least=dynamic("minExecutors"),
        most=dynamic("maxExecutors"),
        initial=dynamic("initialExecutors"),
    )
