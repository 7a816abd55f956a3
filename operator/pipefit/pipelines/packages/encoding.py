"""From bytes to text, however an editor or a shell saved them. An encoding is detected, never guessed."""

import codecs
import json
from contextlib import suppress

from pipefit.pipelines.packages.limits import Unreadable
from pipefit.pipelines.packages.yaml_text import load_documents


def decode_text(content: bytes) -> str:
    # JSON's rule serves YAML too: a byte order mark, or else where the first character's zero bytes are.
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
    if encoding.startswith("utf-8") and b"\0" not in content:
        text = content.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        if _only_comments_are_damaged(text):
            return text
        raise Unreadable("this is not UTF-8; save the file as UTF-8", line)
    raise Unreadable("it is neither text nor a .gz, .tar.gz or .zip archive; give the compiled pipeline")


def _only_comments_are_damaged(text: str) -> bool:
    """An accent in a comment, saved in a legacy code page, changes nothing whichever page it was."""
    with suppress(Unreadable):
        return "\ufffd" not in json.dumps([d.value for d in load_documents(text)], ensure_ascii=False)
    return False
