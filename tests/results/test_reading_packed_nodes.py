"""Nodes are read however Argo stored them, and a run ends properly even when they cannot be."""

import json

import pytest

from pipefit.results.argo import nodes
from pipefit.results.argo.workflow import read_workflow
from tests.recordings import argo
from tests.results.readings import ENCODINGS, outcome_of, packed


def stored_as(scenario, **fields):
    workflow = argo.load(scenario).last
    del workflow["status"]["nodes"]
    workflow["status"] |= fields
    return workflow


def test_nodes_that_argo_itself_compressed():
    workflow = argo.load("compressed").last
    outcome = read_workflow(workflow)
    assert "compressedNodes" in workflow["status"] and not workflow["status"].get("nodes")
    assert outcome.message == "1 step succeeded, 119 steps skipped" and len(outcome.steps) == 120


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_steps(encoding):
    data = json.dumps(argo.load("loop").last["status"]["nodes"]).encode()
    assert read_workflow(stored_as("loop", compressedNodes=packed(encoding, data))) == outcome_of("loop")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_unpacking_stops_at_a_limit(encoding, monkeypatch):
    monkeypatch.setattr(nodes, "MAX_NODES_BYTES", 2**20)
    outcome = read_workflow(stored_as("success", compressedNodes=packed(encoding, b" " * 2**23)))
    assert outcome.phase == "Succeeded" and "more than 1Mi" in outcome.missing_results


def test_offloaded_nodes_are_said_to_be_missing():
    outcome = read_workflow(stored_as("failure", offloadNodeStatusVersion="fnv:123"))
    assert (outcome.phase, outcome.reason, outcome.steps) == ("Failed", "StepFailed", [])
    assert "offloaded" in outcome.missing_results and outcome.progress == "1/2"


@pytest.mark.parametrize(
    "fields",
    [
        {"compressedNodes": "not base64"},
        {"compressedNodes": packed("gzip", b'{"a": ')},
        {"compressedNodes": packed("zstd", b"7")},
        {"nodes": {"a": {}}},
        {"nodes": {"a": 7}},
    ],
)
def test_damaged_nodes_do_not_hide_the_result(fields):
    outcome = read_workflow(stored_as("success", **fields))
    assert outcome.phase == "Succeeded" and "argo get" in outcome.missing_results
