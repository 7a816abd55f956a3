"""Finding the IR and its platform document among a package's documents.

The SDK writes them one after the other. KFP's API, its PipelineVersion objects and the job files of
earlier SDKs wrap them in one document, each under names of its own.
"""

from collections.abc import Iterator, Sequence

from pipefit.api.model import Json

_WRAPPED = ("pipelineSpec", "pipeline_spec", "platformSpec", "platform_spec")


def is_ir(documents: Sequence[Json]) -> bool:
    return bool(find_irs(documents))


def find_irs(documents: Sequence[Json]) -> list[Json]:
    parts = _unwrapped(documents)
    return [
        part for part in parts if "kind" not in part and ("pipelineInfo" in part or "deploymentSpec" in part)
    ]


def find_platforms(documents: Sequence[Json]) -> list[Json]:
    return [part for part in _unwrapped(documents) if "kind" not in part and "platforms" in part]


def _unwrapped(documents: Sequence[object]) -> Iterator[Json]:
    for document in documents:
        if not isinstance(document, dict):
            continue
        if document.get("kind") == "PipelineVersion":
            yield from _unwrapped([document.get("spec")])
        elif inner := [document[key] for key in _WRAPPED if key in document]:
            yield from _unwrapped(inner)
        else:
            yield document
