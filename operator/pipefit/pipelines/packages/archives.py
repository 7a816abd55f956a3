"""The pipeline files inside gzip, tar and zip, which are told apart by content and unpacked in memory.

An archive's own word on its size is never trusted: each stream is read only up to what is left of the limit.
"""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import IO

from pipefit.pipelines.packages.limits import (
    MAX_ARCHIVE_LAYERS,
    MAX_ARCHIVE_MEMBERS,
    MAX_BYTES,
    TOO_LARGE,
    Unreadable,
)

_REPACK = "pack the pipeline as .gz, .tar.gz or .zip"
_OTHER_FORMATS = {
    b"BZh91AY&SY": "bzip2",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"7z\xbc\xaf": "7-Zip",
    b"Rar!\x1a": "RAR",
}
_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TEXT_SUFFIXES = (".yaml", ".yml", ".json")
_ARCHIVE_SUFFIXES = (".gz", ".tgz", ".tar", ".zip")
# Damage shows as any of these, depending on which field of a header it hit.
_DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError, LookupError, MemoryError),
    *(zlib.error, tarfile.TarError, zipfile.BadZipFile),
)


def unpack(content: bytes) -> list[tuple[str, bytes]]:
    """Names and contents. What is no archive is one file with an empty name."""
    try:
        return list(_unpack("", content, MAX_ARCHIVE_LAYERS))
    except Unreadable:
        raise
    except _DAMAGE:
        raise Unreadable(
            "the archive is damaged or cut short; pack it again, and keep it in binaryData, not data"
        ) from None


def _unpack(name: str, content: bytes, layers: int) -> Iterator[tuple[str, bytes]]:
    if content.startswith(_GZIP):
        files = iter([(name, _Allowance().read(gzip.GzipFile(fileobj=io.BytesIO(content))))])
    elif content.startswith(_ZIP):
        files = _zip_files(content)
    elif content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in content[:257]:
        files = _tar_files(content)
    elif other := next((label for magic, label in _OTHER_FORMATS.items() if content.startswith(magic)), None):
        raise Unreadable(f"it is compressed with {other}; {_REPACK}")
    else:
        yield name, content
        return
    if not layers:
        raise Unreadable(f"it has more than {MAX_ARCHIVE_LAYERS} archives inside one another; {_REPACK}")
    found = list(files)
    # Only a lone member is unpacked further, or each of many could grow to the limit.
    yield from _unpack(*found[0], layers - 1) if len(found) == 1 else found


def _zip_files(content: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_count(len(archive.infolist()))
        members = {info.filename.replace("\\", "/"): info for info in archive.infolist() if not info.is_dir()}
        allowance = _Allowance()
        for name in _choose(list(members)):
            if members[name].flag_bits & 1:
                raise Unreadable("the archive is encrypted; pack it again without a password")
            # zipfile puts no bound on what its other methods produce in one step.
            if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unreadable("the archive uses a rare compression method; pack it again with Deflate")
            with archive.open(members[name]) as stream:
                yield name, allowance.read(stream)


def _tar_files(content: bytes) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        listed = list(islice(archive, MAX_ARCHIVE_MEMBERS + 1))
        _check_count(len(listed))
        members = {info.name: info for info in listed if info.isfile()}
        allowance = _Allowance()
        for name in _choose(list(members)):
            if stream := archive.extractfile(members[name]):
                yield name, allowance.read(stream)


def _check_count(members: int) -> None:
    if members > MAX_ARCHIVE_MEMBERS:
        raise Unreadable(f"the archive has more than {MAX_ARCHIVE_MEMBERS:,} members; pack only the pipeline")


def _choose(names: list[str]) -> list[str]:
    """`pipeline.yaml`, which is KFP's name for it; else every YAML and JSON file; else the only file."""
    paths = {name: PurePosixPath(name.lower()) for name in sorted(names)}
    # macOS adds `._name` and `__MACOSX/` beside each file, with the same suffix and binary content.
    kept = {n: p for n, p in paths.items() if not p.name.startswith(".") and "__macosx" not in p.parts}
    texts = [name for name, path in kept.items() if path.suffix in _TEXT_SUFFIXES]
    if len(named := [name for name in texts if kept[name].name == "pipeline.yaml"]) == 1:
        return named
    if texts:
        return texts
    others = [name for name, path in kept.items() if path.suffix in _ARCHIVE_SUFFIXES] or list(kept)
    if len(others) != 1:
        raise Unreadable("the archive has no .yaml, .yml or .json file; add the compiled pipeline to it")
    return others


class _Allowance:
    def __init__(self) -> None:
        self._left = MAX_BYTES

    def read(self, stream: IO[bytes] | gzip.GzipFile) -> bytes:
        content = stream.read(self._left + 1)
        self._left -= len(content)
        if self._left < 0:
            raise Unreadable(f"unpacked, {TOO_LARGE}")
        return content
