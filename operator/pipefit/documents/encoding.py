"""From bytes to text, in the encodings that YAML and JSON allow."""

import json

from pipefit.documents.limits import Unreadable


def decode_text(content: bytes) -> str:
    try:
        # JSON's rule serves YAML too: a byte order mark, or else where the first character's zero bytes are.
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
        raise Unreadable("this is not UTF-8, UTF-16 or UTF-32 text; save the file as UTF-8", line) from None
