"""The pipeline files inside gzip, tar and zip, which are told apart by content and unpacked in memory.

An archive's own word on its size is never trusted: each stream is read only up to what is left of the limit.
What lies beside the pipeline is passed over, and never held.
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

from pipefit.documents.limits import (
    ARCHIVE_TOO_LARGE,
    MAX_ARCHIVE_BYTES,
    MAX_ARCHIVE_LAYERS,
    MAX_ARCHIVE_MEMBERS,
    MAX_BYTES,
    TOO_LARGE,
    Budget,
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


def unpack(content: bytes, most: int = MAX_ARCHIVE_BYTES) -> list[tuple[str, bytes]]:
    """Names and contents. What is no archive is one file with no name. `most` bounds a .tar.gz."""
    try:
        return list(_unpack("", content, MAX_ARCHIVE_LAYERS, most))
    except Unreadable:
        raise
    except _DAMAGE:
        raise Unreadable(
            "the archive is damaged or cut short; pack it again, and keep it in binaryData, not data"
        ) from None


def _unpack(name: str, content: bytes, layers: int, most: int) -> Iterator[tuple[str, bytes]]:
    if content.startswith(_GZIP):
        stream = _Gunzip(content, most)
        is_tar = _is_tar(stream.read(512))
        stream.seek(0)
        files = _tar_files(stream) if is_tar else iter([(name, _read(stream, Budget()))])
        layers = max(layers - is_tar, 0)
    elif content.startswith(_ZIP):
        files = _zip_files(content)
    elif _is_tar(content):
        files = _tar_files(io.BytesIO(content))
    elif other := next((label for magic, label in _OTHER_FORMATS.items() if content.startswith(magic)), None):
        raise Unreadable(f"it is compressed with {other}; {_REPACK}")
    else:
        yield name, content
        return
    if not layers:
        raise Unreadable(f"it has more than {MAX_ARCHIVE_LAYERS} archives inside one another; {_REPACK}")
    found = list(files)
    # Only a lone member is unpacked further, or each of many could grow to the limit.
    yield from _unpack(*found[0], layers - 1, most) if len(found) == 1 else found


def _zip_files(content: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_count(len(archive.infolist()))
        members = {info.filename.replace("\\", "/"): info for info in archive.infolist() if not info.is_dir()}
        budget = Budget()
        for name in _choose(list(members)):
            if members[name].flag_bits & 1:
                raise Unreadable("the archive is encrypted; pack it again without a password")
            # zipfile puts no bound on what its other methods produce in one step.
            if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unreadable("the archive uses a rare compression method; pack it again with Deflate")
            with archive.open(members[name]) as stream:
                yield name, _read(stream, budget)


def _is_tar(content: bytes) -> bool:
    return content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in content[:257]


def _tar_files(file: IO[bytes] | gzip.GzipFile) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        listed = list(islice(archive, MAX_ARCHIVE_MEMBERS + 1))
        _check_count(len(listed))
        while file.read(2**16):  # gzip's checksum is at the end.
            pass
        members, budget = {info.name: info for info in listed if info.isfile()}, Budget()
        # In their order in the archive: each step back unpacks it from the start.
        chosen = sorted(_choose(list(members)), key=lambda name: members[name].offset)
        streams = ((name, archive.extractfile(members[name])) for name in chosen)
        yield from sorted((name, _read(stream, budget)) for name, stream in streams if stream)


class _Gunzip(gzip.GzipFile):
    """Bounds what is unpacked, since tarfile reads and seeks as far as any header says.

    `most` limits the offset of a seek and the size of one read. `_left` limits all reads together.
    """

    def __init__(self, content: bytes, most: int) -> None:
        super().__init__(fileobj=io.BytesIO(content))
        self._most, self._left = most, 2 * MAX_BYTES

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset > self._most:
            raise Unreadable(ARCHIVE_TOO_LARGE)
        return super().seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(min(size or 0, self._left + 1, self._most + 1))
        self._left -= len(content)
        if self._left < 0 or len(content) > self._most:
            raise Unreadable(f"unpacked, {TOO_LARGE}")
        return content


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


def _read(stream: IO[bytes] | gzip.GzipFile, budget: Budget) -> bytes:
    content = stream.read(MAX_BYTES - budget.characters + 1)
    budget.characters += len(content)
    if budget.characters > MAX_BYTES:
        raise Unreadable(f"unpacked, {TOO_LARGE}")
    return content
