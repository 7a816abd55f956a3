"""Recording that running pods have been given more memory."""

from collections.abc import Mapping, Sequence

from pipefit.api.model import Json
from pipefit.api.status.run import SubmittedSize
from pipefit.results.argo.notes import read_note
from pipefit.results.argo.templates import Templates
from pipefit.revisions.revision import Revision


def note_growths(workflow: Json, sizes: Sequence[SubmittedSize], limits: Mapping[str, str]) -> Revision:
    """`limits` are by pod. The revision also keeps each step's later tries from starting lower."""
    revision = Revision(workflow, sizes)
    revision.pin_sizes()
    templates = Templates(revision.workflow)
    for tries in revision.pod_tasks():
        for node in (place.node for place in tries[1:]):
            size = read_note(node).size
            if size and (limit := limits.get(templates.pod_name(node))) and limit not in size.growths:
                revision.note(node, size=size.replace(growths=[*size.growths, limit]))
    return revision
