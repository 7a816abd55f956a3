import bz2
import gzip
import json
import lzma
import tarfile
import zipfile

import pytest

from pipefit.documents.package import read_package
from tests.packages.samples import CONTENT, TEXT, WORKFLOW, refusal, tar, zipped

TEMPLATE = {"apiVersion": "argoproj.io/v1alpha1", "kind": "WorkflowTemplate", "metadata": {"name": "lib"}}
MAC_SHADOW = b"\0\5\26\7\0\2\0\0Mac OS X"

PACKAGES = {
    "text": TEXT,
    "json": json.dumps(WORKFLOW),
    "json with tabs": json.dumps(WORKFLOW, indent="\t", ensure_ascii=False),
    "gzip": gzip.compress(CONTENT),
    "gzip in two members": gzip.compress(CONTENT[:50]) + gzip.compress(CONTENT[50:]),
    "gzipped UTF-16": gzip.compress(TEXT.encode("utf-16")),
    "tar": tar({"pipeline.yaml": CONTENT}, "w"),
    "tar.gz": tar({"pipeline.yaml": CONTENT}),
    "GNU tar.gz": tar({"./out/" + "long" * 40 + ".yml": CONTENT}, format=tarfile.GNU_FORMAT),
    "tar.gz from a Mac": tar({"._train.yaml": MAC_SHADOW, "train.yaml": CONTENT}),
    "tar.gz with other files": tar({"values.yaml": b"a: 1", "pipeline.yaml": CONTENT, "README": b"hi"}),
    "zip": zipped({"pipeline.yaml": CONTENT}),
    "zip from a Mac": zipped({"a/": b"", "a/t.yaml": CONTENT, "__MACOSX/a/t.yaml": MAC_SHADOW}),
    "zip from Windows": zipped({"out\\TRAIN.YAML": CONTENT}, zipfile.ZIP_STORED),
    "zip of a file with no suffix": zipped({"pipeline": CONTENT}),
    "tar.gz inside a zip": zipped({"pipeline.tar.gz": tar({"pipeline.yaml": CONTENT}), "log.txt": b"ok"}),
}


@pytest.mark.parametrize("form", PACKAGES)
def test_a_package_is_known_by_its_content(form):
    assert read_package(PACKAGES[form]) == [WORKFLOW]


@pytest.mark.parametrize(
    "content",
    [
        f"---\n{TEXT}---\n# nothing\n---\n{json.dumps(TEMPLATE)}\n...\n",
        json.dumps(WORKFLOW) + "\n" + json.dumps(TEMPLATE),
        json.dumps([WORKFLOW, TEMPLATE]),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [WORKFLOW, TEMPLATE]}),
        zipped({"b.json": json.dumps(TEMPLATE), "a.yaml": CONTENT}),
    ],
    ids=["yaml", "json stream", "json array", "List", "two files"],
)
def test_a_package_may_hold_several_objects(content):
    assert read_package(content) == [WORKFLOW, TEMPLATE]


def test_the_items_of_a_typed_list_get_its_kind():
    listed = TEMPLATE | {"kind": "WorkflowTemplateList", "items": [{"metadata": {"name": "lib"}}]}
    assert read_package(json.dumps(listed)) == [TEMPLATE]


def test_a_member_is_never_written_to_disk(tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    for pack in (tar, zipped):
        assert read_package(pack({"../pipeline.yaml": CONTENT, str(tmp_path / "x.txt"): b"x"})) == [WORKFLOW]
    assert list(tmp_path.rglob("*")) == [inner]


def encrypted_zip():
    content = bytearray(zipped({"pipeline.yaml": CONTENT}))
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


REFUSED = {
    "it is empty": b" \n# only a comment\n",
    "not its name": b"pipeline.yaml",
    "compressed with bzip2": bz2.compress(CONTENT),
    "compressed with xz": lzma.compress(CONTENT),
    "damaged or cut short": gzip.compress(CONTENT)[:-20],
    "encrypted": encrypted_zip(),
    "rare compression method": zipped({"pipeline.yaml": CONTENT}, zipfile.ZIP_BZIP2),
    "no .yaml, .yml or .json file": tar({"a.py": b"a", "b.py": b"b"}),
    "line 1: this is not UTF-8, UTF-16 or UTF-32 text": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    'in "b.yaml", line 2': tar({"a.yaml": CONTENT, "b.yaml": b"a: 1\n b: 2\n"}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_no_package_is_refused_with_the_cause(cause):
    assert cause in refusal(REFUSED[cause])


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "a: hunter2: b",
        "a: *hunter2",
        "a: !!int hunter2",
        'a: "hunter2',
        "a: !hunter2!x y",
        "{[hunter2]: 1}",
    ],
)
def test_a_refusal_never_repeats_the_text(text):
    assert "hunter2" not in refusal(text)


def test_a_package_is_parsed_once():
    assert read_package(CONTENT) is read_package(TEXT)
