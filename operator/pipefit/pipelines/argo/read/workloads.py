"""The workload that a `resource` step creates."""

from collections.abc import Iterator

from pipefit.api.model import Json, mapping
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.argo.language.patches import WORD, mask
from pipefit.pipelines.argo.language.placeholders import Lookup, fill
from pipefit.pipelines.argo.read.calls import Call
from pipefit.pipelines.argo.read.pods import placeholders_of
from pipefit.pipelines.workloads.kinds import Workload, read_workload
from pipefit.pipelines.workloads.manifest import Manifest
from pipefit.sizing.compiled_step import CompiledStep, Part, is_deferred


class Launch:
    """Raises Unreadable, with the reason why no size can reach the workload."""

    def __init__(self, template: Json, lookup: Lookup) -> None:
        self.resource = resource = mapping(template.get("resource"))
        if resource.get("action") not in ("create", "apply"):
            raise Unreadable("its action is neither create nor apply")
        if not isinstance(text := resource.get("manifest"), str) or text.lstrip().startswith("{{"):
            raise Unreadable("its manifest is known only at run time")
        masked, self._words = mask(text)
        try:
            manifest = Manifest(masked, lambda piece: fill(self._unmasked(piece), lookup), WORD)
        except Unreadable as error:
            advice = ", and a placeholder may stand only for a value" if self._words else ""
            raise Unreadable(f"its manifest cannot be read ({error}{advice})") from None
        self.workload: Workload = read_workload(manifest)

    @property
    def text(self) -> str:
        """The manifest, with the edits so far."""
        return self._unmasked(self.workload.manifest.text)

    def _unmasked(self, text: str) -> str:
        return WORD.sub(lambda word: self._words[word[0]], text)

    def roles(self, call: Call) -> Iterator[CompiledStep]:
        for role in self.workload.roles:
            if is_deferred(role.name):
                raise Unreadable("one of its roles has no name that is known before the run")
            resources = role.resources()
            yield CompiledStep(
                (*call.path, (role.name,)),
                resources,
                call.template_name or "",
                placeholders_of({"resources": vars(resources)}),
                is_member=True,
                part=Part.WORKER if role.works else Part.COORDINATOR,
            )
