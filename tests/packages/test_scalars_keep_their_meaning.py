"""kubectl is the judge: Argo reads YAML with the same library."""

import json
import random

import pytest
import yaml

from pipefit.documents.package import read_package
from pipefit.documents.yaml_text import dump_yaml, load_yaml

KNOWN = {
    "2024-01-02": "2024-01-02",
    "2024-01-02T03:04:05Z": "2024-01-02T03:04:05Z",
    "1:30": "1:30",
    "1e9": 1_000_000_000,
    "1e-3": 0.001,
    "010": 8,
    "019": 19,
    "0o17": 15,
    "0x1F": 31,
    "1_000": 1000,
    "1.10": 1.1,
    "2.0": 2,
    ".5": 0.5,
    "on": True,
    "y": True,
    "No": False,
    "oN": "oN",
    "~": None,
    "=": "=",
    "1.2.3": "1.2.3",
    "1Gi": "1Gi",
    "500m": "500m",
    "'010'": "010",
    "!!str on": "on",
    "!!binary aGk=": "hi",
}
HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n"


@pytest.fixture
def kubectl_reads(programs, tmp_path):
    # --local sends nothing, but kubectl wants a context all the same.
    kubeconfig = tmp_path / "kubeconfig"
    cluster = {"name": "none", "cluster": {"server": "https://127.0.0.1:0"}}
    context = {"name": "none", "context": {"cluster": "none"}}
    kubeconfig.write_text(
        json.dumps({"clusters": [cluster], "contexts": [context], "current-context": "none"})
    )

    def read(text):
        command = ("label", "--local", "-f", "-", "seen=yes", "-o", "json", f"--kubeconfig={kubeconfig}")
        return json.loads(programs.run("kubectl", *command, input=text).stdout)["spec"]

    return read


def number_like(count):
    rng = random.Random(20)
    pieces = [*"00112789", *"._+-:eExXob", "00", "1e", "e1", "0x", "0b", "0o", "9" * 9, "T", "-01"]
    words = {"".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(count)}
    return sorted(word for word in words if word != "-" and not word.endswith(":"))


def typed(values):
    return [(type(value), value) for value in values]


def test_well_known_traps(kubectl_reads):
    text = HEAD + "spec:\n" + "".join(f"- {written}\n" for written in KNOWN)
    assert typed(load_yaml(text)["spec"]) == typed(KNOWN.values()) == typed(kubectl_reads(text))


def test_whatever_looks_like_a_number(kubectl_reads):
    words = number_like(4000)
    text = HEAD + "spec:\n" + "".join(f"- {word}\n" for word in words)
    read = zip(words, load_yaml(text)["spec"], kubectl_reads(text), strict=True)
    # Go prints a large float as digits, which Python then takes for an exact integer.
    differing = [
        (word, ours, theirs)
        for word, ours, theirs in read
        if ours != theirs
        and not (isinstance(ours, float) and isinstance(theirs, int) and ours == float(theirs))
    ]
    assert differing == []


def test_keys_repeats_and_merges(kubectl_reads):
    text = HEAD + (
        "spec:\n"
        "  keys: {on: 1, 010: 2, 1.5: 3, 2024-01-02: 4}\n"
        "  repeated: {a: 1, a: 2}\n"
        "  one: &one {a: 1, b: 1}\n"
        "  two: &two {b: 2, c: 2}\n"
        "  after: {<<: *one, a: 9}\n"
        "  before: {a: 9, <<: *one}\n"
        "  both: {<<: [*one, *two]}\n"
    )
    assert load_yaml(text)["spec"] == kubectl_reads(text)


def test_text_is_still_text_after_printing(kubectl_reads):
    awkward = [
        "",
        " a",
        "a\n",
        "a\n\n",
        "\ta\nb",
        "a \nb",
        "a\r\nb",
        "\x85",
        "\u2028",
        "é😀",
        "<<",
        "---",
        "#",
    ]
    values = [*KNOWN, *number_like(1000), *awkward, 1e-7, 0.5, 10**18, True, None]
    text = dump_yaml([yaml.safe_load(HEAD) | {"spec": values}])
    for read in (kubectl_reads(text), yaml.load(text, yaml.CSafeLoader)["spec"], load_yaml(text)["spec"]):
        assert typed(read) == typed(values)


def test_the_ir_is_read_as_the_kfp_sdk_wrote_it():
    ir = {"pipelineInfo": {"name": "p"}, "parameters": {"y": "n", "rate": "1e-3", "count": 1.0}}
    assert read_package(yaml.safe_dump(ir)) == [ir]


@pytest.mark.parametrize("character", ["\u202e", "\u200b", "\x9b", "\U000e0041", "\u2028"])
def test_what_steers_a_terminal_is_written_as_an_escape(character):
    document = {f"key{character}": f"naïve {character}", "lines": f"one\\\n{character}two\n"}
    text = dump_yaml([document])
    assert character not in text and "naïve" in text and load_yaml(text) == document
