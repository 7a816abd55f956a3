"""What a file argument stands for: a path, a folder of manifests, `-`, or a pipeline's Python source."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from pipefit.cli.terminal import Failure
from pipefit.client.submitting.compiling import compile_file, is_python
from pipefit.documents.limits import MAX_ARCHIVE_BYTES, MAX_BYTES
from pipefit.documents.package import may_be_archive

STDIN = "-"
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")


def read_file(argument: str) -> bytes:
    """One byte past the limit at most: enough for the reader to refuse it, however large it is."""
    with nullcontext(sys.stdin.buffer) if argument == STDIN else Path(argument).open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
        has_more = len(content) > MAX_BYTES and may_be_archive(content)
        return content + stream.read(MAX_ARCHIVE_BYTES - MAX_BYTES) if has_more else content


def read_pipeline(argument: str) -> bytes:
    """A compiled package. `pipeline.py` and `pipeline.py:function` are compiled first."""
    if is_python(argument):
        return compile_file(argument)
    if Path(argument).is_dir():
        raise Failure(f"{argument} is a folder; name the compiled pipeline in it")
    return read_file(argument)


def expand_folders(arguments: Sequence[str]) -> list[str]:
    """Each file once, in the order given. A folder stands for its manifests, at any depth."""
    found = (file for argument in arguments for file in _manifests_in(argument))
    return list({file if file == STDIN else Path(file).absolute(): file for file in found}.values())


def _manifests_in(argument: str) -> Iterator[str]:
    if argument == STDIN or not Path(argument).is_dir():
        yield argument
        return
    for folder, subfolders, names in os.walk(argument):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(_MANIFEST_SUFFIXES) and not name.startswith("."):
                yield str(Path(folder, name))
