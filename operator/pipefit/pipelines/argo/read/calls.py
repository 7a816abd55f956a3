"""Every path from the entrypoint to a template, and the values that reach it along that path.

A template that is called from two places is two calls, since each may get its own size. A call that leads
back to one of its own callers closes a cycle instead. Inputs are traced only when something asks for them.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import orjson

from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.api.problems import quote
from pipefit.pipelines.argo.language.merging import named, type_of, with_defaults
from pipefit.pipelines.argo.language.placeholders import (
    INPUT_PREFIX,
    UNKNOWN,
    Lookup,
    Origin,
    Value,
    origins_of,
    trace,
)
from pipefit.pipelines.argo.read.libraries import Libraries, Library
from pipefit.pipelines.argo.read.sites import Site, sites_of, sites_of_workflow
from pipefit.pipelines.json_paths import listed, part
from pipefit.pipelines.typecheck import broken
from pipefit.sizing.compiled_step import LevelNames
from pipefit.sizing.parameters import parameter_text

MAX_CALLS = 10_000
MAX_DEPTH = 50
MAX_CONTAINERS = 100
# The templates and the values traced into them, each counted once for every path to it.
MAX_EXPANDED_BYTES = 16 * 2**20
# On a template that had to be given another name.
ORIGINAL_NAME = f"{GROUP}/template"

PLACEMENT = ("nodeSelector", "tolerations", "affinity")
_REACHING_EVERY_STEP = (*PLACEMENT, "podSpecPatch", "templateDefaults", "volumes", "retryStrategy")
DISPLAY_NAMES = ("pipelines.kubeflow.org/task_display_name", "workflows.argoproj.io/display-name")


class _Meter:
    """A small file can describe a vast pipeline, and the operator serves every namespace."""

    def __init__(self) -> None:
        self._calls = self._bytes = 0

    def spend(self, calls: int, length: int) -> None:
        self._calls += calls
        self._bytes += length
        if self._calls > MAX_CALLS or self._bytes > MAX_EXPANDED_BYTES:
            raise broken(
                f"counting a template once for each path to it, the pipeline has more than {MAX_CALLS:,} "
                f"steps or {MAX_EXPANDED_BYTES // 2**20} MiB; turn repeated tasks into a loop"
            )


@dataclass(eq=False)
class Call:
    # As written, and with templateDefaults. The root of all calls has the Workflow's spec here.
    template: Json
    merged: Json
    library: Library
    workflow_lookup: Lookup
    meter: _Meter
    caller: "Call | None" = None
    site: Site | None = None
    path: tuple[LevelNames, ...] = ()
    callees: list[tuple[Site, "Call"]] = field(default_factory=list)
    # The calls below it that lead back to it.
    reentries: list[tuple["Call", Site]] = field(default_factory=list)
    inputs: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.depth: int = self.caller.depth + 1 if self.caller else 0

    @property
    def name(self) -> str:
        return "/".join(place[0] for place in self.path)

    @property
    def template_name(self) -> str | None:
        """An inline template goes by the one that it is written in."""
        return self.caller.template_name if self.caller and self.is_inline else self.template.get("name")

    @property
    def is_inline(self) -> bool:
        return self.site is not None and self.site.inline is not None

    def lookup(self, name: str) -> Value:
        value = self._variable(name)
        self.meter.spend(0, len(value.text or "") + sum(len(origin.text) for origin in value.origins))
        return value

    def _variable(self, name: str) -> Value:
        if self.caller is None or self.site is None or name.startswith("workflow."):
            return self.workflow_lookup(name)
        # Argo fills an inline template as part of its caller, before it fills it as a template.
        if self.is_inline and (
            not name.startswith(INPUT_PREFIX) or self.caller.sees(name.removeprefix(INPUT_PREFIX))
        ):
            return self.caller.lookup_at(self.site)(name)
        return self._input(name.removeprefix(INPUT_PREFIX)) if name.startswith(INPUT_PREFIX) else UNKNOWN

    def lookup_at(self, site: Site) -> Lookup:
        return lambda name: self._item(site, name) if name.partition(".")[0] == "item" else self.lookup(name)

    def sees(self, name: str) -> bool:
        return bool(self._declared(name) or (self.caller and self.is_inline and self.caller.sees(name)))

    def _declared(self, name: str) -> Json:
        declared = listed(part(self.merged, "inputs"), "parameters") if self.caller else []
        self.meter.spend(0, len(declared) // 4)
        return named(declared, name)

    def _input(self, name: str) -> Value:
        if name in self.inputs:
            return self.inputs[name]
        if self.caller is None or self.site is None or not self._declared(name):
            return UNKNOWN
        first = self.inputs[name] = self._given(name, self.caller, self.site)
        if not all(self._hands_back(name, first, *reentry) for reentry in self.reentries):
            self.inputs[name] = Value(None, first.origins)
            later = [self._given(name, *reentry) for reentry in self.reentries]
            self.inputs[name] = Value(None, origins_of([first, *later]))
        return self.inputs[name]

    def _given(self, name: str, caller: "Call", site: Site) -> Value:
        if site.takes_workflow_arguments:
            if (given := self.workflow_lookup(f"workflow.parameters.{name}")) is not UNKNOWN:
                return given
        elif argument := argument_of(site, name):
            return _traced(argument.get("value"), caller.lookup_at(site))
        declared = self._declared(name)
        default = None if declared.get("valueFrom") else declared.get("default")
        return _traced(default if declared.get("value") is None else declared["value"], self._global)

    def _global(self, name: str) -> Value:
        return self.lookup(name) if name.startswith("workflow.") else UNKNOWN

    def _hands_back(self, name: str, first: Value, caller: "Call", site: Site) -> bool:
        """Whether a recursive call is sure to give the input the value that it had at first."""
        wanted = name
        self.meter.spend(0, 1 + caller.depth)
        while (text := str(argument_of(site, wanted).get("value")).replace(" ", "")).startswith(
            "{{" + INPUT_PREFIX
        ):
            wanted = text.removeprefix("{{" + INPUT_PREFIX).removesuffix("}}")
            if caller is self or caller.reentries or caller.caller is None or caller.site is None:
                return caller is self and wanted == name
            site, caller = caller.site, caller.caller
        return wanted == name and "inputs" not in text and self._given(name, caller, site) == first

    def _item(self, site: Site, name: str) -> Value:
        """Never known, since the items share one template. It is traced for the run's text in it."""
        written = (
            site.task.get("withParam") or site.task.get("withItems") or site.task.get("withSequence") or ""
        )
        items = _traced(written, self.lookup)
        self.meter.spend(0, len(str(written)))
        key = name.partition(".")[2]
        if key and items.origins and isinstance(written, str):
            with suppress(ValueError, TypeError, KeyError):
                fields = parameter_text([item[key] for item in orjson.loads(items.text or "")])
                return Value(None, tuple(Origin(origin.parameter, fields) for origin in items.origins))
        return Value(None, items.origins)


class CallTree:
    def __init__(self, spec: Json, libraries: Libraries, workflow_lookup: Lookup) -> None:
        self._libraries = libraries
        self._defaults = part(spec, "templateDefaults")
        self._shared_text = orjson.dumps([spec.get(field) for field in _REACHING_EVERY_STEP]).decode()
        self._merged: dict[int, Json] = {}
        self.root = Call(spec, spec, Library("", spec), workflow_lookup, _Meter())
        # In the order in which they are written, each before those that it calls.
        self.calls: list[Call] = []
        # Each template that is called, as JSON, by its identity.
        self.texts: dict[int, bytes] = {}
        # The calls whose template is chosen only at run time.
        self.unresolved: list[tuple[Call, Site]] = []
        self._follow(self.root, sites_of_workflow(spec))
        for call in self.calls:
            # What was traced for a template's name was traced before the cycles were known.
            call.inputs.clear()

    @property
    def entry(self) -> Call:
        return self.calls[0]

    def _follow(self, caller: Call, sites: Iterator[Site]) -> None:
        for site in sites:
            if (found := self._find(caller, site)) is None:
                self.unresolved.append((caller, site))
                continue
            library, template = found
            earlier: Call | None = caller
            while earlier and (earlier.template is not template or earlier.library is not library):
                earlier = earlier.caller
            if earlier:
                caller.meter.spend(1, 0)
                earlier.reentries.append((caller, site))
                caller.callees.append((site, earlier))
            else:
                call = self._add(caller, site, library, template)
                self._follow(call, sites_of(template))

    def _find(self, caller: Call, site: Site) -> tuple[Library, Json] | None:
        if site.inline is not None:
            return caller.library, site.inline
        lookup = caller.lookup_at(site)
        written = site.reference.get("template") if site.reference else site.holder.get(site.field)
        if not written:
            message = f"the task {quote(site.label)} names no template; give it one"
            raise broken(message, caller.template_name)
        name, owner = trace(written, lookup).text, trace(site.reference.get("name") or "", lookup).text
        if name is None or owner is None:
            if site.reference and not self._libraries.is_packaged(site.reference):
                return None
            raise broken(
                f"{quote(site.label or site.field)} chooses its template at run time, which Argo can do only "
                "among those of a WorkflowTemplate in the cluster; name the template",
                caller.template_name,
            )
        library = self._libraries.open(site.reference | {"name": owner}) if site.reference else caller.library
        return library, library.template(name, caller.template_name)

    def _add(self, caller: Call, site: Site, library: Library, template: Json) -> Call:
        if id(template) not in self.texts:
            self.texts[id(template)] = orjson.dumps(template)
            self._merged[id(template)] = with_defaults(template, self._defaults)
        merged = self._merged[id(template)]
        names = tuple(dict.fromkeys(filter(None, (site.label, *names_of(template)))))
        is_group = type_of(template) in ("dag", "steps")
        path = () if site.field == "entrypoint" and is_group else (*caller.path, names or ("",))
        call = Call(template, merged, library, caller.workflow_lookup, caller.meter, caller, site, path)
        if type_of(template) is None:
            message = f"step {quote(call.name)} has no container, script, dag or the like; give it one"
            raise broken(message, call.template_name)
        if call.depth > MAX_DEPTH:
            raise broken(f"its templates call each other more than {MAX_DEPTH} levels deep; flatten it")
        members = len(listed(part(merged, "containerSet"), "containers"))
        if members + len(listed(merged, "sidecars")) + len(listed(merged, "initContainers")) > MAX_CONTAINERS:
            raise broken(
                f"step {quote(call.name)} has over {MAX_CONTAINERS} containers; split it", call.template_name
            )
        call.meter.spend(members or 1, len(self.texts[id(template)]) + len(self._shared_text))
        if call.is_inline and INPUT_PREFIX in self._shared_text:
            self._check_shadowing(call, caller, site)
        self.calls.append(call)
        caller.callees.append((site, call))
        return call

    def _check_shadowing(self, call: Call, caller: Call, site: Site) -> None:
        """Such a name would mean the caller's input inside the template, and its own in the shared parts."""
        for declared in listed(part(call.merged, "inputs"), "parameters"):
            name = declared.get("name") or ""
            is_handed_on = (
                str(argument_of(site, name).get("value")).replace(" ", "")
                == "{{" + INPUT_PREFIX + name + "}}"
            )
            if (
                caller.sees(name)
                and not is_handed_on
                and re.search(rf"{re.escape(INPUT_PREFIX + name)}(?![\w-])", self._shared_text)
            ):
                message = (
                    f"step {quote(call.name)} and its caller both have an input {quote(name)}; rename one"
                )
                raise broken(message, call.template_name)


def names_of(template: Json) -> LevelNames:
    """The names that a key of `spec.steps` may call a template by."""
    annotations = part(template, "annotations") | part(template, "metadata", "annotations")
    names = (template.get("name"), *(annotations.get(key) for key in (ORIGINAL_NAME, *DISPLAY_NAMES)))
    return tuple(name for name in names if name and isinstance(name, str) and "{{" not in name)


def argument_of(site: Site, name: str) -> Json:
    if site.takes_workflow_arguments:
        return {}
    return named(listed(part(site.holder, "arguments"), "parameters"), name)


def _traced(value: object, lookup: Lookup) -> Value:
    return UNKNOWN if value is None else trace(parameter_text(value), lookup)
