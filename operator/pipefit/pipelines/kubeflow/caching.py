"""Which tasks KFP's cache can answer for in another run. Its key leaves out a task's size."""

import re
from collections.abc import Collection
from dataclasses import replace

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.json_paths import part
from pipefit.pipelines.kubeflow.calls import Call, build_calls
from pipefit.pipelines.kubeflow.write_ir import Leaf, assemble, pod_settings_of
from pipefit.pipelines.rendered import Rendered

_OF_THE_RUN = re.compile(rb"\{\{\$\.pipeline_(?:job_|task_uuid)")


class Tasks:
    """Those of a sized v2 pipeline."""

    def __init__(self, rendered: Rendered) -> None:
        self._rendered, self._ir = rendered, rendered.documents[0]
        self._platform = rendered.documents[1] if rendered.documents[1:] else {}
        self._settings = pod_settings_of(self._platform)
        self._root = build_calls(self._ir, self._settings, rendered.parameters)
        self.leaves = list(self._root.leaves())

    def why_uncached(self, call: Call) -> str | None:
        """An importer always runs, but finds the artifact that it made before unless told otherwise."""
        if importer := self._executor(call).get("importer"):
            return "it imports its artifact anew" if importer.get("reimport") else None
        if part(self._platform, "platforms", "kubernetes", "pipelineConfig").get("workspace"):
            return "each Kubeflow run gets an empty workspace"
        if not part(call.task, "cachingOptions").get("enableCache"):
            return "its caching is off"
        if any(_OF_THE_RUN.search(orjson.dumps(one.task.get("inputs"))) for one in _outwards(call)):
            return "it takes the name, id or time of its Kubeflow run"
        return None

    def is_importer(self, call: Call) -> bool:
        return "importer" in self._executor(call)

    def following(self, calls: Collection[Call]) -> set[Call]:
        """The tasks that wait for any of these."""
        found, groups = set[Call](), {one for call in calls for one in _outwards(call)}
        pending = list(groups)
        while pending:
            done = pending.pop()
            for other in done.parent.children.values() if done.parent else ():
                if done.key in (other.task.get("dependentTasks") or ()) and other not in found:
                    found.add(other)
                    pending.append(other)
        return {leaf for leaf in self.leaves if found.intersection(_outwards(leaf))}

    def without_cache(self, calls: Collection[Call]) -> Rendered:
        leaves = {
            call: Leaf(
                self._executor(call),
                self._settings.get(call.executor_label or "", {}),
                False if call in calls else None,
            )
            for call in self.leaves
        }
        return replace(self._rendered, documents=assemble(self._ir, self._platform, self._root, leaves))

    def _executor(self, call: Call) -> Json:
        return part(self._ir, "deploymentSpec", "executors", call.executor_label or "")


def is_exit_task(call: Call) -> bool:
    strategies = (part(one.task, "triggerPolicy").get("strategy") for one in _outwards(call))
    return "ALL_UPSTREAM_TASKS_COMPLETED" in strategies


def _outwards(call: Call) -> list[Call]:
    return [call, *_outwards(call.parent)] if call.parent else []
