import codecs
import json

import pytest

from pipefit.documents.package import read_objects, read_package
from pipefit.documents.yaml_tree import Place
from tests.packages.samples import CONTENT, TEXT, WORKFLOW, refusal

WINDOWS = TEXT.replace("\n", "\r\n")
SAVED = {
    "BOM": codecs.BOM_UTF8 + CONTENT,
    "BOM twice": codecs.BOM_UTF8 * 2 + CONTENT,
    "BOM in text": "\ufeff" + TEXT,
    "BOM before JSON": json.dumps(WORKFLOW).encode("utf-8-sig"),
    "CRLF": WINDOWS.encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "PowerShell's >": WINDOWS.encode("utf-16"),
    "UTF-16 big-endian": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "UTF-16 with no mark": TEXT.encode("utf-16-le"),
    "UTF-16 JSON": json.dumps(WORKFLOW, indent=4).encode("utf-16"),
    "UTF-32": TEXT.encode("utf-32"),
    "Ctrl-Z": CONTENT + b"\x1a",
    "no last line end": CONTENT.rstrip(),
    "directive and markers": b"%YAML 1.1\n---\n" + CONTENT + b"...\n",
}


@pytest.mark.parametrize("how", SAVED)
def test_it_reads_as_the_clean_file_does(how):
    assert read_package(SAVED[how]) == [WORKFLOW]


def test_files_joined_with_their_marks_are_all_read():
    assert read_package(SAVED["BOM"] + b"---\n" + SAVED["BOM"]) == [WORKFLOW, WORKFLOW]


def test_a_value_in_a_code_page_is_not_guessed_at():
    assert "line 13: this is not UTF-8" in refusal(TEXT.replace("î", "i").encode("cp1252"))


@pytest.mark.parametrize(
    "content",
    [b"a: 1\n# caf\xe9\n", codecs.BOM_UTF8 + b"a: 1\n\xe9", "a: 1\nb: 2".encode("utf-16")[:-1]],
    ids=["in a comment", "after a mark", "UTF-16 cut short"],
)
def test_a_bad_byte_is_refused_with_its_line(content):
    assert "line 2: this is not UTF-8, UTF-16 or UTF-32 text" in refusal(content)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('{"a": "\\ud83d\\ude00"}', [{"a": "😀"}]),
        ('{"a": "x\x85y"}', [{"a": "x\x85y"}]),
        (json.dumps({"k" * 2000: 1}), [{"k" * 2000: 1}]),
        ('{"a": 1}{"a": 2}', [{"a": 1}, {"a": 2}]),
        ('{"a": 1}\n---\n{"a": 2}', [{"a": 1}, {"a": 2}]),
        ('{"a": 1, b: on}  # flow style', [{"a": 1, "b": True}]),
    ],
    ids=["escaped emoji", "a line break to YAML", "long key", "in a row", "with markers", "flow style"],
)
def test_a_brace_may_start_json_or_yaml(text, values):
    assert read_package(text) == values


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_field_of_json_knows_its_line(end):
    lines = ['{"a": "\\ud83d\\ude00 \\" [{"}', "", '{"b": [null,', "  -1e+3],", ' "c": 1,', ' "c": 1.10}']
    _, second = read_objects(end.join(lines), with_places=True)
    assert second.line == 3
    assert second.place(("b", 1)) == Place(4)
    assert second.place(("c",)) == Place(6, spelling="1.10")
    assert [line for line, _ in second.doubts] == [6]


def test_an_alias_is_a_copy():
    (found,) = read_package("a: &size {requests: {cpu: 1}}\nb: *size\nc: {<<: *size, limits: {}}")
    assert found["b"] == found["a"] == {"requests": {"cpu": 1}}
    assert found["c"] == {"requests": {"cpu": 1}, "limits": {}}
    assert len({id(found[key]["requests"]) for key in "abc"}) == 3


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("a:\n\tb: 1\n", 2, "not tabs"),
        ("a: 1\nimage: {{inputs.parameters.image}}\n", 2, "put quotes around"),
        ("a: 1\nb: 'open\nc: 2\nd: 3\n", 2, "quotes"),
        ("a: 1\nb: [1, 2\n", 2, "brackets"),
        ("a:\n  b: 1\n c: 2\n", 3, "indentation"),
        ("a: 1\nb: \x1b[0m\n", 2, "control character"),
        ("a:\xa01\nb: 2\n", 2, "no-break space"),
        ("```yaml\na: 1\n```\n", 1, "Markdown fence"),
        ("a: 1\nb: *nowhere\n", 2, "no finished anchor"),
        ("a: &self [*self]\n", 1, "no finished anchor"),
        ("a: 1\nb: .inf\n", 2, "no infinity"),
        ('{\n"a": 1\n"b": 2}', 3, "commas"),
    ],
)
def test_a_slip_is_refused_with_its_line(text, line, advice):
    message = refusal(text)
    assert f"line {line}:" in message
    assert advice in message


def test_each_item_of_a_list_has_its_own_doubts():
    items = read_objects("kind: List\nitems:\n- {a: 1, a: 2}\n- b: 1\n- c: 1\n  on: 2\n", with_places=True)
    assert [[line for line, _ in item.doubts] for item in items] == [[3], [], [6]]


def test_a_field_knows_its_line():
    text = "kind: List\nitems:\n- a: 1\n- b:\n    c: [x,\n      z]\n    d: |\n      text\n"
    _, second = read_objects(text, with_places=True)
    assert second.place(("b", "c", 1)) == Place(6)
    assert second.place(("b", "d")) == Place(7, is_block=True)
    assert second.place(("b", "absent")) == Place(4)
