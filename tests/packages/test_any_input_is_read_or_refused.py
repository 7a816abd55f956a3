import json
import random
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from pipefit.api.problems import Refusal
from pipefit.documents.limits import Unreadable
from pipefit.documents.package import read_objects, read_package
from pipefit.documents.yaml_text import dump_yaml
from tests.packages.samples import CONTENT, TEXT, WORKFLOW, tar, zipped

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)

texts = st.text(st.characters(codec="utf-8"), max_size=12) | st.text(
    "01.eE-+_:xy \n\t#'\"&*|\ufeff", max_size=8
)
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e15, 1e15) | texts
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=8)


@SEEDED
@given(values)
def test_what_is_printed_reads_back_the_same(value):
    document = {"value": value}
    assert read_package(dump_yaml([document])) == [document]
    assert yaml.safe_load(dump_yaml([document])) == document
    assert read_package(json.dumps(document)) == [document]
    assert read_package(json.dumps(document, ensure_ascii=False, indent=1).encode("utf-16")) == [document]


ORIGINALS = {
    "yaml": CONTENT,
    "utf-16": TEXT.encode("utf-16"),
    "json": json.dumps(WORKFLOW).encode(),
    "tar": tar({"long" * 30 + ".yaml": CONTENT}, "w")[:3072],
    "tar.gz": tar({"pipeline.yaml": CONTENT}),
    "zip": zipped({"a.yaml": CONTENT, "b.yaml": CONTENT}),
}


@pytest.mark.parametrize("form", ORIGINALS)
def test_damaged_bytes_give_no_other_exception(form):
    rng = random.Random(form)
    refused = 0
    for _ in range(400):
        content = bytearray(ORIGINALS[form])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.choice((0, 1, 1, 1, 4))] = rng.randbytes(1)
        try:
            json.dumps(read_package(bytes(content)), allow_nan=False)
        except Refusal:
            refused += 1
    assert refused > 40


def test_stray_syntax_gives_no_other_exception():
    rng = random.Random(3)
    pieces = [
        *(
            "a",
            "a: ",
            "- ",
            "? ",
            ": ",
            ", ",
            "\n",
            "\n  ",
            "\r",
            "{",
            "}",
            "[",
            "]",
            '"',
            "'",
            "|\n",
            ">-\n",
            "#",
        ),
        *(
            "&x ",
            "*x ",
            "<<: ",
            "---\n",
            "...\n",
            "%TAG ",
            "!!int ",
            "!!binary ",
            "!!float ",
            "!<%ff> ",
            "! ",
        ),
        *("~", "1e999", "9" * 400, "9" * 5000, '"\\ud800"', "\ud800", "\0", "\x85", "kind: List\nitems: "),
    ]
    read = 0
    for _ in range(6000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        with suppress(Refusal):
            dump_yaml(read_package(text)).encode()
            read += 1
        with suppress(Unreadable):
            read_objects(text, with_places=True)
    assert read > 100
