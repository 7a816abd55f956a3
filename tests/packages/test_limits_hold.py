import gzip
import json
import random
import tracemalloc

import pytest

from pipefit.cli.manifests.files import read_file
from pipefit.documents.limits import MAX_ARCHIVE_MEMBERS, MAX_BYTES, MAX_DEPTH, MAX_VALUES
from pipefit.documents.package import read_package
from tests.packages.samples import CONTENT, refusal, tar, zipped

MIB = 2**20


def gzip_of_a_gibibyte():
    return gzip.compress(b"a" * MIB) * 1024


def zip_that_understates_its_size():
    content = zipped({"pipeline.yaml": b"a" * 20 * MIB})
    return content.replace((20 * MIB).to_bytes(4, "little"), (100).to_bytes(4, "little"))


def sparse_tar():
    """A header that promises a terabyte."""
    header = bytearray(tar({"pipeline.yaml": b""}, "w")[:512])
    header[124:136], header[148:156] = b"\x80" + (2**40).to_bytes(11, "big"), b" " * 8
    header[148:155] = b"%06o\0" % sum(header)
    return bytes(header) + bytes(2048)


def laughs(template):
    levels = (f"l{n}: &l{n} " + template.format(", ".join([f"*l{n - 1}"] * 9)) for n in range(1, 30))
    return "l0: &l0 {a: ha}\n" + "\n".join(levels)


def layered(times):
    return gzip.compress(layered(times - 1)) if times else CONTENT


BOMBS = {
    "a large file": (lambda: b"a" * (MAX_BYTES + 1), "more than 8 MiB"),
    "gzip": (gzip_of_a_gibibyte, "unpacked, it holds more than 8 MiB"),
    "gzip in gzip": (lambda: gzip.compress(gzip_of_a_gibibyte()), "unpacked"),
    "zip": (lambda: zipped({"pipeline.yaml": b"a" * 20 * MIB}), "unpacked"),
    "zip of many": (lambda: zipped({f"{n}.yaml": b"a" * MIB for n in range(20)}), "unpacked"),
    "lying zip": (zip_that_understates_its_size, "damaged"),
    "data without end": (lambda: gzip.compress(sparse_tar()) + gzip_of_a_gibibyte(), "more than 256 MiB"),
    "a long header": (lambda: tar({"a" * 20 * MIB: b""}), "unpacked"),
    "lying tar": (sparse_tar, "damaged"),
    "members": (lambda: zipped({f"{n}": b"" for n in range(MAX_ARCHIVE_MEMBERS + 1)}), "1,000 members"),
    "layers": (lambda: layered(4), "inside one another"),
    "aliases": (lambda: laughs("[{}]"), "with its aliases expanded"),
    "aliases of long text": (lambda: f"a: &a {'x' * MIB}\nb: [{'*a, ' * 1000}]", "with its aliases expanded"),
    "deep flow": (lambda: "a: " + "[" * 200_000, "100 levels deep"),
    "deep blocks": (lambda: "- " * 200_000 + "a", "100 levels deep"),
    "deep JSON": (lambda: '{"a":' * 100_000 + "1" + "}" * 100_000, "100 levels deep"),
    "deep by aliases": (
        lambda: "l0: &l0 []\n" + "".join(f"l{n}: &l{n} [*l{n - 1}]\n" for n in range(1, 200)),
        "100 levels deep",
    ),
    "wide JSON": (lambda: "[" + "{}," * 2 * MAX_VALUES + "{}]", "500,000 keys and values"),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_is_refused_in_bounded_memory(kind):
    make, cause = BOMBS[kind]
    content = make()
    tracemalloc.start()
    try:
        message = refusal(content)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cause in message
    assert peak < 64 * MIB


def test_the_files_of_an_archive_share_one_limit_on_values():
    third = laughs("[{}]").partition("l6:")[0]
    assert read_package(third)
    assert "500,000 keys and values" in refusal(zipped({f"{n}.yaml": third for n in range(3)}))


def test_what_is_just_within_the_limits_is_read():
    assert read_package(layered(3)) == read_package(CONTENT)
    assert len(read_package("a: " + "x" * (MAX_BYTES - 3))[0]["a"]) == MAX_BYTES - 3
    deepest = '{"a":' * MAX_DEPTH + "1" + "}" * MAX_DEPTH
    assert read_package(deepest) == read_package("# as YAML\n" + deepest) == [json.loads(deepest)]


@pytest.mark.parametrize("pack", [tar, lambda files: tar(files, "w"), zipped], ids=["tar.gz", "tar", "zip"])
def test_data_beside_the_pipeline_is_passed_over(pack, tmp_path):
    files = {"data.bin": random.Random(0).randbytes(20 * MIB), "pipeline.yaml": CONTENT, "z.csv": bytes(MIB)}
    (tmp_path / "package").write_bytes(pack(files))
    assert read_package(read_file(str(tmp_path / "package"))) == read_package(CONTENT)


def test_old_packages_are_forgotten():
    first = read_package(CONTENT)
    for number in range(8):
        read_package(json.dumps({"a": str(number) * (MAX_BYTES - 100)}))
    assert read_package(CONTENT) is not first
