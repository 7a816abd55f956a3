"""The podMetadata of a template library, which a template that is copied out of it must take along.

It is all that Argo takes from the spec around a templateRef. From 3.7, the podMetadata of the document that
holds a template wins over the template's own metadata, and that wins over the Workflow's podMetadata.
"""

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.read.calls import CallTree
from pipefit.pipelines.argo.read.pods import POD_TYPES
from pipefit.pipelines.argo.write.steps import SizedCalls
from pipefit.pipelines.json_paths import part, replaced

_KINDS = ("labels", "annotations")


def keep_pod_metadata(tree: CallTree, sized: SizedCalls, *, inline_all: bool) -> None:
    own = tree.root.library
    pods = [call for call in tree.calls if type_of(call.template) in POD_TYPES]
    foreign = [call for call in pods if call.library is not own and not call.is_inline]
    for call in foreign:
        sized.templates[call] = _with_metadata(sized.templates[call], part(call.library.spec, "podMetadata"))
    if not (inline_all or sized.altered or any(not call.library.is_usable_by_argo for call in foreign)):
        return
    # In a copy, the Workflow's value would win. So it moves to the templates that had it.
    for kind in _KINDS:
        shared = part(sized.spec, "podMetadata", kind)
        held = (part(sized.templates[call], "metadata", kind) for call in foreign)
        clashing = {key: shared[key] for one in held for key in one if shared.get(key, one[key]) != one[key]}
        if not clashing:
            continue
        kept = {key: value for key, value in shared.items() if key not in clashing}
        sized.spec = replaced(sized.spec, ("podMetadata", kind), kept or None)
        for call in pods:
            wins = call.library is own and not call.is_inline
            present = {} if wins else part(sized.templates[call], "metadata", kind)
            sized.templates[call] = _with_metadata(sized.templates[call], {kind: clashing | present})
            sized.altered.add(call)


def _with_metadata(template: Json, metadata: Json) -> Json:
    for kind in filter(metadata.get, _KINDS):
        template = replaced(template, ("metadata", kind), part(template, "metadata", kind) | metadata[kind])
    return template
