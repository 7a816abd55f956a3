"""The IR put together again from what each task is to run.

Tasks may share an executor, a component or a whole sub-pipeline. Working up from the leaves, those that
still agree go on sharing, and each one that now differs gets a copy under a new name. Nothing is edited in
place: the result shares its unchanged parts with the package.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.pipelines.json_paths import part, replaced
from pipefit.pipelines.kubeflow.calls import Call

SETTINGS_PATH = ("platforms", "kubernetes", "deploymentSpec", "executors")


class Leaf(NamedTuple):
    executor: Json
    pod_settings: Json
    # None leaves the task as it was compiled.
    cache: bool | None


def pod_settings_of(platform: Json) -> Json:
    """By executor label."""
    return part(platform, *SETTINGS_PATH)


def assemble(ir: Json, platform: Json, root: Call, leaves: Mapping[Call, Leaf]) -> list[Json]:
    """The IR, then its platform document if it needs one."""
    writer = _Writer(ir, platform, leaves)
    ir = ir | {"root": writer.group(root), "components": writer.components.entries}
    ir = replaced(ir, ("deploymentSpec", "executors"), writer.executors.entries)
    if writer.pod_settings:
        platform = replaced(platform, SETTINGS_PATH, writer.pod_settings)
    return [ir, platform] if platform else [ir]


class _Table:
    """The first version of an entry keeps its name. Each other version gets one that is free."""

    def __init__(self, entries: Json) -> None:
        self.entries = dict(entries)
        self._versions: dict[str, dict[str, str]] = {}

    def put(self, name: str, entry: Json, beside: object = None) -> str:
        versions = self._versions.setdefault(name, {})
        content = json.dumps((entry, beside))
        if content not in versions:
            free, number = name, len(versions)
            while versions and free in self.entries:
                number += 1
                free = f"{name}-sized-{number}"
            versions[content] = free
            self.entries[free] = entry
        return versions[content]


class _Writer:
    def __init__(self, ir: Json, platform: Json, leaves: Mapping[Call, Leaf]) -> None:
        self.components = _Table(part(ir, "components"))
        self.executors = _Table(part(ir, "deploymentSpec", "executors"))
        self.pod_settings = dict(pod_settings_of(platform))
        self._leaves = leaves

    def group(self, call: Call) -> Json:
        tasks = {key: self._task(child) for key, child in call.children.items()}
        return replaced(call.component, ("dag", "tasks"), tasks) if tasks else call.component

    def _task(self, call: Call) -> Json:
        task = call.task
        if label := call.executor_label:
            leaf = self._leaves[call]
            label = self.executors.put(label, leaf.executor, leaf.pod_settings)
            if leaf.pod_settings:
                self.pod_settings[label] = leaf.pod_settings
            if leaf.cache is not None:
                task = replaced(task, ("cachingOptions", "enableCache"), leaf.cache)
            component = call.component | {"executorLabel": label}
        else:
            component = self.group(call)
        return replaced(task, ("componentRef", "name"), self.components.put(call.component_name, component))
