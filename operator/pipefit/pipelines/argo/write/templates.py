"""From sized calls back to a Workflow's templates.

Calls that came out alike share a template, and the others get copies. A template of another library is
brought in only if it changed or Argo could not fetch it.
"""

from collections.abc import Iterator
from itertools import count

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.quantities import untyped_quantities
from pipefit.pipelines.argo.read.calls import ORIGINAL_NAME, Call, CallTree
from pipefit.pipelines.argo.read.libraries import Libraries
from pipefit.pipelines.argo.read.sites import Site, sites_of, with_inline_templates
from pipefit.pipelines.argo.write.steps import SizedCalls
from pipefit.pipelines.json_paths import part

_MAX_NAME_LENGTH = 120


class TemplateWriter:
    def __init__(self, tree: CallTree, sized: SizedCalls, *, inline_all: bool) -> None:
        self._tree = tree
        self._sized = sized.templates
        self._spec = sized.spec
        self._inline_all = inline_all
        self._changed = self._find_changed(sized.altered)
        self._group_numbers = self._group_alike()
        self._names: dict[int, str] = {}
        self._named: list[Call] = []
        self._name_templates()

    @property
    def changes_any_step(self) -> bool:
        return bool(self._changed)

    def workflow_spec(self, libraries: Libraries) -> Json:
        own = self._tree.root.library.templates
        built = {self._name(call): self._build(call) for call in self._named}
        unused = [template for name, template in own.items() if name not in built]
        # Argo parses and checks even the templates that nothing calls.
        if all(_can_stay(template, libraries) for template in unused):
            built = own | built
        templates = [built[name] for name in own if name in built]
        templates += [template for name, template in built.items() if name not in own]
        return self._rewired(self._tree.root, self._spec | {"templates": []}) | {"templates": templates}

    def _group_alike(self) -> dict[Call, int]:
        """Calls are alike if their templates are, and all that they call. Groups split until that holds."""
        kinds: dict[Call, int] = {}
        numbers: dict[object, int] = {}
        for call in self._tree.calls:
            template = self._sized[call]
            text = None if template is call.template else orjson.dumps(template, option=orjson.OPT_SORT_KEYS)
            must_be_inlined = call.library.is_usable_by_argo and call in self._changed
            kinds[call] = numbers.setdefault((id(call.template), text, must_be_inlined), len(numbers))
        known = 0
        while known < len(numbers) < len(kinds):
            known, numbers = len(numbers), {}
            kinds = {
                call: numbers.setdefault(
                    (kind, *((s.address, kinds[c]) for s, c in call.callees)), len(numbers)
                )
                for call, kind in kinds.items()
            }
        return kinds

    def _find_changed(self, altered: set[Call]) -> set[Call]:
        """The calls that a reference could not stand for, with all that calls them."""
        own = self._tree.root.library
        waiting = [
            call
            for call in self._tree.calls
            if call in altered or not (call.library.is_usable_by_argo or call.library is own)
        ]
        changed = set(waiting)
        for call in waiting:
            for caller in (call.caller, *(caller for caller, _ in call.reentries)):
                if caller and caller not in changed:
                    changed.add(caller)
                    waiting.append(caller)
        return changed

    def _stays_a_reference(self, site: Site, callee: Call) -> bool:
        return bool(site.reference) and not (self._inline_all or callee.is_inline or callee in self._changed)

    def _name_templates(self) -> None:
        own = self._tree.root.library
        needed, seen = [self._tree.root], set()
        for call in needed:
            for site, callee in call.callees:
                if not self._stays_a_reference(site, callee) and self._group_numbers[callee] not in seen:
                    seen.add(self._group_numbers[callee])
                    needed.append(callee)
        taken: set[str] = set()
        numbers: dict[str, Iterator[int]] = {}
        self._named = [call for call in needed[1:] if not call.is_inline]
        # Of a template's copies, one that did not change keeps the name.
        for call in sorted(self._named, key=self._changed.__contains__):
            name = stem = call.template["name"]
            is_free = name not in taken and own.templates.get(name, call.template) is call.template
            while not is_free:
                name = f"{stem[:_MAX_NAME_LENGTH]}-{next(numbers.setdefault(stem, count(2)))}"
                is_free = name not in taken and name not in own.templates
            taken.add(name)
            self._names[self._group_numbers[call]] = name

    def _name(self, call: Call) -> str:
        return self._names[self._group_numbers[call]]

    def _build(self, call: Call) -> Json:
        template = self._rewired(call, self._sized[call])
        if call.is_inline or self._name(call) == template["name"]:
            return template
        annotations = {ORIGINAL_NAME: template["name"]} | part(template, "metadata", "annotations")
        metadata = part(template, "metadata") | {"annotations": annotations}
        return template | {"name": self._name(call), "metadata": metadata}

    def _rewired(self, call: Call, template: Json) -> Json:
        """`template`, calling the templates that its callees were given."""
        edits: list[tuple[Site, str, object]] = []
        for site, callee in call.callees:
            if callee.is_inline:
                if (inline := self._build(callee)) is not callee.template:
                    edits.append((site, "inline", inline))
            elif self._stays_a_reference(site, callee):
                continue
            elif site.reference or self._name(callee) != callee.template["name"]:
                edits.append((site, site.field, self._name(callee)))
        copy: Json = orjson.loads(orjson.dumps(template)) if edits else template
        for site, field, value in edits:
            holder = site.holder_in(copy)
            if field == "template":
                holder.pop("templateRef", None)
            holder[field] = value
        return copy


def _can_stay(template: Json, libraries: Libraries) -> bool:
    return not any(
        untyped_quantities(each) or any(libraries.is_packaged(site.reference) for site in sites_of(each))
        for each in with_inline_templates([template])
    )
