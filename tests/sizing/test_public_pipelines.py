"""Argo's examples and the KFP v1 compiler's test data, judged by the stand-in, `argo lint` and Argo's CRD."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest
import yaml

from pipefit.api.problems import Refusal
from pipefit.sandbox.install import install_definitions
from tests.harness.kube import ApiError
from tests.sizing.argo_stand_in import gets, pods_of
from tests.sizing.workflows import rendered

CORPUS, CRDS = os.environ.get("PIPEFIT_CORPUS"), os.environ.get("PIPEFIT_ARGO_CRDS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="PIPEFIT_CORPUS does not name the public pipelines")

SIZE = {"cpu": 3, "memory": "5Gi"}
INTERRUPTED = {"preemptionRetries": 2, "fallback": [{"cpu": 1, "oomRetry": {"maxMemory": "9Gi"}}]}


@pytest.fixture(scope="module")
def published():
    paths = [path for folder in ("argo-examples", "kfp-v1") for path in Path(CORPUS, folder).rglob("*.y*ml")]
    return {
        str(path.relative_to(CORPUS)): (
            path.read_text(),
            [*filter(None, yaml.load_all(path.read_text(), yaml.CSafeLoader))],
        )
        for path in sorted(paths)
    }


@pytest.fixture(scope="module")
def libraries(published):
    found = [each for _, documents in published.values() for each in documents if each["kind"] != "Workflow"]
    return list({(each["kind"], each["metadata"]["name"]): as_json(each) for each in found}.values())


@pytest.fixture(scope="module", params=[SIZE, SIZE | INTERRUPTED], ids=["plain", "interrupted"])
def pairs(request, published, libraries):
    """Each Workflow as published but for its required parameters, and sized."""
    found = {}
    for name, (text, documents) in published.items():
        for original in (as_json(each) for each in documents if each["kind"] == "Workflow"):
            arguments = (original["spec"].get("arguments") or {}).get("parameters") or []
            required = {each["name"]: "1Gi" for each in arguments if not each.keys() & {"value", "valueFrom"}}
            members = {
                f"{template['name']}/{member['name']}": SIZE
                for holder in (original, *documents)
                for template in holder["spec"].get("templates") or []
                for member in template.get("containerSet", {}).get("containers", [])
            }
            try:
                result = rendered(
                    text, libraries, parameters=required, resources=request.param, steps=members
                )
            except Refusal as refused:
                pytest.fail(f"{name}: {refused}")
            for argument in arguments:
                argument.update({"value": required[argument["name"]]} if argument["name"] in required else {})
            found[name] = original, result.documents[0]
    assert len(found) > 150
    return found


def as_json(document):
    return json.loads(json.dumps(document, default=str))


def test_every_step_has_the_size(pairs, libraries):
    checked = 0
    for name, (original, sized) in pairs.items():
        before, after = pods_of(original, libraries), pods_of(sized, libraries)
        assert after.keys() >= before.keys() and len(after) == len(before), name
        for step, pod in after.items():
            sidecars = {
                each["name"] for t in original["spec"].get("templates", []) for each in t.get("sidecars", [])
            }
            for container in (each["name"] for each in pod["containers"]):
                old, new = gets(before[step], container), gets(pod, container)
                if container in sidecars:
                    assert new == old, (name, step, container)
                    continue
                assert (new["requests.cpu"], new["requests.memory"]) == ("3", "5Gi"), (name, step)
                for key, size in (("limits.cpu", "3"), ("limits.memory", "5Gi")):
                    assert (key in new) == (key in old) and amount(new.get(key, size)) >= amount(size), (
                        name,
                        step,
                    )
                checked += 1
    assert checked > 400


def amount(text):
    number, unit = re.fullmatch(r"([\d.]+)(\w*)", text).groups()
    return float(number) * {"": 1, "m": 1e-3, "M": 1e6, "G": 1e9, "Mi": 2**20, "Gi": 2**30}[unit]


def test_the_linter_accepts_them_all(pairs, libraries, programs, tmp_path):
    def complaints(side):
        folder = tmp_path / str(side)
        folder.mkdir()
        for index, each in enumerate(libraries):
            (folder / f"library-{index}.json").write_text(json.dumps(each))
        for index, pair in enumerate(pairs.values()):
            (folder / f"workflow-{index}.json").write_text(json.dumps(pair[side]))
        result = programs.run(
            "argo", "lint", "--offline", "--kinds=workflows", "--output=simple", folder, check=False
        )
        found = re.findall(r"workflow-(\d+)\.json: (.*)", result.stdout + result.stderr)
        assert bool(found) == bool(result.returncode), result.stdout + result.stderr
        return {list(pairs)[int(index)]: complaint for index, complaint in found}

    assert complaints(0) == {}, "these are broken as published"
    assert complaints(1) == {}


@pytest.mark.skipif(not CRDS, reason="PIPEFIT_ARGO_CRDS does not name the folder of Argo's CRDs")
def test_the_full_crd_accepts_them_all(pairs, start_control_plane):
    cluster = start_control_plane(crds=False, argo=False)
    definitions = gzip.decompress(Path(CRDS, "full.yaml.gz").read_bytes()).decode().split("\n---\n")
    (definition,) = [text for text in definitions if "  name: workflows.argoproj.io\n" in text]
    install_definitions(cluster.admin, [yaml.load(definition, yaml.CSafeLoader)])

    def complaint(document):
        path = "/apis/argoproj.io/v1alpha1/namespaces/default/workflows?dryRun=All&fieldValidation=Strict"
        try:
            cluster.kube.request("POST", path, document | {"metadata": {"name": "probe"}})
        except ApiError as error:
            return error.message
        return None

    assert {name: found for name, (_, sized) in pairs.items() if (found := complaint(sized))} == {}
    placeholder = {"name": "a", "container": {"image": "a", "resources": {"limits": {"cpu": "{{item}}"}}}}
    assert "limits.cpu" in complaint(next(iter(pairs.values()))[1] | {"spec": {"templates": [placeholder]}})
