"""How much a package may hold.

Packages are read inside the operator, which serves every namespace, so each limit is checked while
reading and not afterwards. All are far above real use: a 150-step KFP pipeline is 564 KB of text.
"""

MAX_BYTES = 8 * 2**20
# Keys and values together, each alias counted as what it stands for.
MAX_VALUES = 500_000
MAX_DEPTH = 100
MAX_ARCHIVE_MEMBERS = 1_000
# Of an archive with all that it holds beside the pipeline.
MAX_ARCHIVE_BYTES = 256 * 2**20
# A .tar.gz inside a .zip, as a CI system hands it out, has three.
MAX_ARCHIVE_LAYERS = 3

_WAY_OUT = "split the pipeline, or move embedded data into an image or an artifact"

TOO_LARGE = f"it holds more than {MAX_BYTES // 2**20} MiB of text; {_WAY_OUT}"
ARCHIVE_TOO_LARGE = f"the archive holds more than {MAX_ARCHIVE_BYTES // 2**20} MiB; pack only the pipeline"
TOO_MANY = f"it holds more than {MAX_VALUES:,} keys and values; {_WAY_OUT}"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep; flatten it"


class Unreadable(ValueError):
    """The message says where and why. It never repeats the text, which its reader may not be meant to see."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)
        self.cause = cause
        self.line = line


class Budget:
    """How much of the limits is used, by all the files and documents of one package."""

    def __init__(self) -> None:
        self.values = 0
        self.characters = 0

    def spend(self, values: int, characters: int, line: int | None = None) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES:
            raise Unreadable(TOO_MANY, line)
        if self.characters > MAX_BYTES:
            raise Unreadable(TOO_LARGE, line)


def stored_size(data: bytes) -> int:
    """Of JSON, as Kubernetes stores it: Go writes each of these characters as six bytes."""
    markup = data.count(b"<") + data.count(b">") + data.count(b"&")
    return len(data) + 5 * markup + 3 * (data.count(b"\xe2\x80\xa8") + data.count(b"\xe2\x80\xa9"))
