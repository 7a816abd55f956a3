"""A page of the reasons, from the headings and the docstrings in their table."""

import inspect
import re

from pipefit.api.reasons import Reason
from pipefit.cli.reference.markdown import plain, table

_OPENING = """# Reasons

`kubectl get szr` shows a run's phase and reason, and `-o wide` adds the message. The message names the field
or the step, the value and the way out. This page adds what a message has no room for.
"""
# Python keeps no docstring of an attribute, so the source is read.
_SECTION = re.compile(r"^    # (.+?): (.+?)\n(?=    [A-Z])(.*?)(?=^    # |\Z)", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r'= "(\w+)"\n +"""(.*?)"""', re.DOTALL)


def reason_page() -> str:
    parts = [_OPENING]
    for heading, text, entries in _SECTION.findall(inspect.getsource(Reason)):
        rows = [(f"`{reason}`", plain(meaning)) for reason, meaning in _ENTRY.findall(entries)]
        parts += [
            f"## {heading}\n",
            f"{text[0].upper()}{text[1:]}\n",
            table(("Reason", "Meaning, and what to do"), rows),
        ]
    return "\n".join(parts)
