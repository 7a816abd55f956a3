"""Every service account that a Workflow could get a pod or a token for.

This backs an allow-list, so whatever cannot be known before the run counts as an account that no list holds.
"""

from collections.abc import Iterator

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.references import References, Unfetched
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.language.patches import Patch, read_patch
from pipefit.pipelines.argo.language.placeholders import Lookup, trace
from pipefit.pipelines.argo.language.retries import is_growing_memory
from pipefit.pipelines.argo.read.arguments import Arguments
from pipefit.pipelines.argo.read.calls import Call, CallTree
from pipefit.pipelines.argo.read.libraries import Libraries, join_specs
from pipefit.pipelines.argo.read.pods import POD_TYPES
from pipefit.pipelines.json_paths import listed, part

UNKNOWABLE = "(an account known only at run time)"

_FIELD = "serviceAccountName"
# Go matches JSON's keys whatever their case, and the shorter one is an old spelling that Pods still take.
_PATCH_FIELDS = ("serviceaccountname", "serviceaccount")


def service_accounts(workflow: Json, references: References | None = None) -> set[str]:
    """`references` are those that it was rendered with. They hold the templates that it still refers to."""
    spec = part(workflow, "spec")
    try:
        libraries = Libraries([], references or References())
        if reference := part(spec, "workflowTemplateRef"):
            spec = join_specs(libraries.open(reference).spec, spec)
        tree = CallTree(spec, libraries, Arguments(spec, {}).lookup)
    except (Refusal, Unfetched):
        return {UNKNOWABLE}
    accounts = {account for call in tree.calls for account in _of_call(call, spec)}
    accounts.update(_of_artifact_deletion(spec, tree))
    return accounts | ({UNKNOWABLE} if tree.unresolved else set())


def _of_call(call: Call, spec: Json) -> Iterator[str]:
    kind, template = type_of(call.template), call.merged
    if kind in ("dag", "steps", "suspend"):
        return
    # The others run in one agent pod, which only the Workflow's own settings reach.
    holders = (spec, template) if kind in POD_TYPES else (spec,)
    patches = [read_patch(holder.get("podSpecPatch"), call.lookup) for holder in holders]
    yield from (account for patch in patches for account in _of_patch(patch))
    yield _named(holders[-1].get(_FIELD) or spec.get(_FIELD), call.lookup)
    if executor := part(holders[-1], "executor").get(_FIELD) or part(spec, "executor").get(_FIELD):
        yield _named(executor, call.lookup)


def _of_artifact_deletion(spec: Json, tree: CallTree) -> Iterator[str]:
    shared = part(spec, "artifactGC")
    yield from _of_patch(read_patch(shared.get("podSpecPatch"), tree.root.lookup))
    for call in tree.calls:
        for artifact in listed(part(call.merged, "outputs"), "artifacts"):
            if settings := shared | {k: v for k, v in part(artifact, "artifactGC").items() if v}:
                yield _named(settings.get(_FIELD) or spec.get(_FIELD), call.lookup)
    if shared.get(_FIELD):
        yield _named(shared[_FIELD], tree.root.lookup)


def _of_patch(patch: Patch) -> Iterator[str]:
    if patch.fault or patch.has_holes or not all(map(is_growing_memory, patch.open_tags)):
        yield UNKNOWABLE
    if "$patch" in patch.tree or "$retainKeys" in patch.tree:
        yield "default"
    for key, value in patch.tree.items():
        if "{{" in key:
            yield UNKNOWABLE
        if key.casefold() in _PATCH_FIELDS:
            yield UNKNOWABLE if "{{" in str(value) else str(value or "default")


def _named(written: str | None, lookup: Lookup) -> str:
    name = trace(written or "", lookup).text
    return UNKNOWABLE if name is None else name or "default"
