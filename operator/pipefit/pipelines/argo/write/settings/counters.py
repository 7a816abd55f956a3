"""Makes each step report the kernel's counters for its container.

Argo's executor copies an output parameter's file from inside the container once the command has ended. So a
parameter on a cgroup's file needs no wrapper, no permission and no running operator. A template gets none
where the pipeline could tell the difference, or where the file would not be the container's own.
"""

import re
from collections.abc import Iterator

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.merging import with_defaults
from pipefit.pipelines.argo.read.sites import tasks_of, with_inline_templates
from pipefit.pipelines.argo.write.settings.caching import may_be_cached
from pipefit.pipelines.json_paths import listed, part

# Under /sys/fs/cgroup, for cgroup v1 and v2. Those of the other version are absent, and take their default.
COUNTERS = {
    "pipefit-peak-v1": "memory/memory.max_usage_in_bytes",
    "pipefit-left-v1": "memory/memory.usage_in_bytes",
    "pipefit-cpu-v1": "cpuacct/cpuacct.usage",
    "pipefit-peak-v2": "memory.peak",
    "pipefit-left-v2": "memory.current",
    "pipefit-cpu-v2": "cpu.stat",
}
_PARAMETERS = [
    {"name": name, "valueFrom": {"path": f"/sys/fs/cgroup/{path}", "default": ""}}
    for name, path in COUNTERS.items()
]
# In JSON, or in a patch within it. A privileged container may see the node's cgroup in place of its own.
_FOREIGN_CGROUP = re.compile(
    rb"privileged\W{1,9}(?:true|inputs|workflow)|mountPath\W{1,9}?/sys(?![\w-])|kubernetes\.io/os\W{1,10}windows"
)
_SHARED = ("podSpecPatch", "nodeSelector", "templateDefaults")
_MEMBER = r"""(?:\??\.[\w-]+|\[\\?['"][\w-]+\\?['"]\])"""
_AFTER_A_VALUE = re.compile(r" *(?:[)\[|,]|}})")
_MENTION = re.compile(rf"(?:tasks|steps)(?<![\w.-].....)(?![\w-]|\":)({_MEMBER}{{0,4}})")


def add_counters(spec: Json, *, through_kubeflow: bool, despite_cache: bool) -> None:
    """KFP v1's cache has a step's outputs in its key. `despite_cache` lets the step lose its hit."""
    if _has_foreign_cgroup([spec.get(field) for field in _SHARED]):
        return
    templates = list(with_inline_templates(listed(spec, "templates")))
    unmeasured = [task for template in templates for task in _tasks_read_whole(template)]
    names = {task["template"] for task in unmeasured if task.get("template")}
    if any("{{" in name for name in names):
        return
    inline = {id(task["inline"]) for task in unmeasured if task.get("inline")}
    defaults, some_have_foreign = part(spec, "templateDefaults"), _has_foreign_cgroup(spec)
    for template in templates:
        if not template.keys() & {"container", "script"} or id(template) in inline:
            continue
        # A memoized result is shared with other Workflows, and a daemon's node ends before its pod.
        merged = with_defaults(template, defaults)
        if template.get("name") in names or merged.get("memoize") or merged.get("daemon"):
            continue
        if not despite_cache and may_be_cached(merged, through_kubeflow):
            continue
        if not (some_have_foreign and _has_foreign_cgroup(template)):
            outputs = part(template, "outputs")
            template["outputs"] = outputs | {"parameters": [*own_parameters(template), *_PARAMETERS]}


def remove_counters(spec: Json) -> None:
    """From a Workflow that pipefit has rendered before."""
    for template in with_inline_templates(listed(spec, "templates")):
        if has_counters(template):
            template["outputs"]["parameters"] = own_parameters(template)


def has_counters(template: Json) -> bool:
    return any(one.get("name") in COUNTERS for one in listed(part(template, "outputs"), "parameters"))


def own_parameters(template: Json) -> list[Json]:
    return [one for one in listed(part(template, "outputs"), "parameters") if one.get("name") not in COUNTERS]


def _has_foreign_cgroup(node: object) -> bool:
    """Looking for the plain words first is many times quicker."""
    text = orjson.dumps(node)
    return any(word in text for word in (b"privileged", b"/sys", b"windows")) and bool(
        _FOREIGN_CGROUP.search(text)
    )


def _tasks_read_whole(template: Json) -> Iterator[Json]:
    """`{{tasks.loop.outputs.parameters}}` hands on every output of the task, added ones too."""
    if not (tasks := [task for task, _ in tasks_of(template)]):
        return
    text, read = re.sub(r"\\[nrt]", " ", orjson.dumps(template).decode()), set()
    for mention in _MENTION.finditer(text):
        path = re.findall(r"[\w-]+", mention[1])
        # The bare word may be prose, unless it is passed to a function or indexed.
        if not path and _AFTER_A_VALUE.match(text, mention.end()):
            read |= {task.get("name") for task in tasks}
        elif path and path[1:] == ["outputs", "parameters"][: len(path) - 1]:
            read.add(path[0])
    yield from (task for task in tasks if task.get("name") in read)
