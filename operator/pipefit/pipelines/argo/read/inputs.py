"""A step's input parameters, for byInput: their names, and the values that are known before the run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.placeholders import INPUT_PREFIX, Lookup, Value, trace
from pipefit.pipelines.argo.read.calls import Call, argument_of
from pipefit.pipelines.argo.read.sites import Site
from pipefit.pipelines.json_paths import listed, part
from pipefit.sizing.parameters import parameter_text

KUBEFLOW_ARGUMENTS = "pipelines.kubeflow.org/arguments.parameters"
_HANDED_ON = re.compile(rf"{{{{ *{re.escape(INPUT_PREFIX)}([\w-]+) *}}}}")
_LOOPS = ("withItems", "withParam", "withSequence")
# Argo has its own ways to spell fractions, lists and mappings, and may keep the escapes of JSON in a text.
_AS_WRITTEN = re.compile(r'[^"\\\x00-\x1f\x7f-\U0010ffff]*')
_MOST_CALLS = 1000


def input_names(template: Json) -> dict[str, str]:
    """Argo's name for each name that a case may use. KFP v1's compiler renames those that the author gave."""
    declared = (str(one.get("name")) for one in listed(part(template, "inputs"), "parameters"))
    names = {name: name for name in declared if re.fullmatch(r"[\w-]+", name, re.ASCII)}
    renamed = _renamed(str(part(template, "metadata", "annotations").get(KUBEFLOW_ARGUMENTS)))
    return names | {given: name for given, name in renamed if name in names}


def own_inputs(call: Call) -> dict[str, str]:
    """In an inline template, the name of an input of its caller's means that one."""

    def is_own(name: str) -> bool:
        if not (call.site and call.caller and call.is_inline and call.caller.sees(name)):
            return True
        found = _HANDED_ON.fullmatch(str(argument_of(call.site, name).get("value")))
        return found is not None and found[1] == name

    return {given: name for given, name in input_names(call.merged).items() if is_own(name)}


def is_inline_in_a_loop(call: Call) -> bool:
    """Argo fills such a template whole as it expands the loop, before the template has inputs."""
    if not (call.is_inline and call.site and call.caller):
        return False
    return any(map(call.site.task.get, _LOOPS)) or is_inline_in_a_loop(call.caller)


def input_values(call: Call, names: Sequence[str]) -> list[dict[str, str]]:
    """As `Inputs.values`. Of a vast number of calls nothing is said."""
    own = input_names(call.merged)
    lookups = list(islice(_lookups(call), _MOST_CALLS + 1))
    if len(lookups) > _MOST_CALLS:
        return [{}]
    values = ({name: lookup(INPUT_PREFIX + own[name]).text for name in names} for lookup in lookups)
    return [{name: text for name, text in one.items() if text is not None} for one in values]


def _lookups(call: Call) -> Iterator[Lookup]:
    """One for each combination of the items of the loops that it lies in."""
    if call.caller is None or call.site is None or call.reentries:
        yield call.lookup
        return
    for outer in _lookups(call.caller):
        for item in _items(call.site, outer):
            call.meter.spend(0, 100)
            yield _inside(call, call.site, outer, item)


def _inside(call: Call, site: Site, outer: Lookup, item: dict[str, str]) -> Lookup:
    known: dict[str, Value] = {}

    def at_site(name: str) -> Value:
        return Value(item.get(name)) if name.partition(".")[0] == "item" else outer(name)

    def lookup(name: str) -> Value:
        if name not in known:
            given = (
                argument_of(site, name.removeprefix(INPUT_PREFIX)) if name.startswith(INPUT_PREFIX) else {}
            )
            written = given.get("value")
            known[name] = call.lookup(name) if written is None else trace(parameter_text(written), at_site)
            call.meter.spend(0, len(known[name].text or "") + len(str(written)))
        return known[name]

    return lookup


def _items(site: Site, lookup: Lookup) -> Iterator[dict[str, str]]:
    """The variables of each item. A single empty one stands for no loop, and for items that are not known."""
    items = site.task.get("withItems")
    if written := site.task.get("withParam"):
        with suppress(ValueError):
            items = orjson.loads(trace(parameter_text(written), lookup).text or "")
    for item in items if isinstance(items, list) else [None]:
        fields = (
            {f"item.{key}": one for key, one in item.items()} if isinstance(item, dict) else {"item": item}
        )
        texts = {
            n: trace(parameter_text(v), lookup).text for n, v in fields.items() if isinstance(v, str | int)
        }
        yield {name: text for name, text in texts.items() if text is not None and _AS_WRITTEN.fullmatch(text)}


@lru_cache(maxsize=64)
def _renamed(arguments: str) -> list[tuple[str, str]]:
    with suppress(ValueError, AttributeError):
        found = ((given, _HANDED_ON.fullmatch(str(text))) for given, text in orjson.loads(arguments).items())
        return [(given, name[1]) for given, name in found if name]
    return []
