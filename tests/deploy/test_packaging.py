"""The built wheel, away from the checkout, with only the packages that the operator's image holds."""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipefit.sandbox.control_plane import LOOPBACK, free_port
from pipefit.sandbox.process import Process
from tests.harness.cluster import ACCOUNT, SYSTEM_NAMESPACE, shipped
from tests.harness.programs import ROOT

(RUN,) = shipped("examples/quickstart/run.yaml")
RUN["spec"]["pipeline"] = {"inline": (ROOT / "examples/quickstart/workflow.yaml").read_text()}

# The operator as in a pod, but for the folder where the kubelet would mount its token.
AS_IN_A_POD = """
import importlib, pathlib, pkgutil, sys
import pipefit.cli.main, pipefit.kube.login
import pipefit.controllers.main
for module in pkgutil.walk_packages(pipefit.backends.__path__, "pipefit.backends."):
    importlib.import_module(module.name)
pipefit.kube.login._SERVICE_ACCOUNT = pathlib.Path(sys.argv[1])
pipefit.cli.main.main(["operator"])
"""


def listed(name):
    lines = (ROOT / "requirements" / name).read_text().splitlines()
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return {canonicalize_name(r.name): r for r in requirements if not r.marker or r.marker.evaluate()}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The bin folder of a virtual environment like the Dockerfile's, filled from this one's packages."""
    folder = tmp_path_factory.mktemp("image")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for name in listed("operator.txt"):
        distribution = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(distribution.locate_file(top))

    def run(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], cwd=ROOT, check=True, capture_output=True)

    run("hatchling", "build", "--target=wheel", f"--directory={folder}")
    (wheel,) = folder.glob("*.whl")
    run("uv", "pip", "install", "--offline", "--no-cache", "--no-deps", f"--python={folder}", wheel)
    return folder / "bin"


@pytest.mark.parametrize("name", ["dev.txt", "operator.txt"])
def test_a_lock_holds_exact_versions_and_no_addresses(name):
    for line in (ROOT / "requirements" / name).read_text().splitlines():
        assert re.fullmatch(r"[a-z0-9-]+==[\w.]+( ; [^/@]+)?", line)


def test_the_locks_are_in_step_with_the_project_and_each_other():
    development, operator = listed("dev.txt"), listed("operator.txt")
    assert {name: development.get(name) for name in operator} == operator
    excluded = listed("operator-excludes.txt")
    for text in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        needed = Requirement(text)
        name = canonicalize_name(needed.name)
        assert (name in operator) != (name in excluded), f"{name}: run `make lock`"
        (pin,) = development[name].specifier
        assert pin.version in needed.specifier, f"{name}: run `make lock`"


def test_render_works_from_the_wheel(image, tmp_path):
    command = [image / "pipefit", "render", "-", "-o", "json"]
    result = subprocess.run(command, input=json.dumps(RUN), cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    (train,) = (t for t in json.loads(result.stdout)["spec"]["templates"] if t["name"] == "train")
    assert train["container"]["resources"]["requests"].items() >= {"cpu": "16", "memory": "32G"}.items()


def test_the_operator_serves_runs_without_the_excluded_packages(image, bare_control_plane, tmp_path):
    for module in ("kubernetes", "rattler", "kfp"):
        result = subprocess.run([image / "python", "-c", f"import {module}"], capture_output=True, text=True)
        assert "ModuleNotFoundError" in result.stderr

    kube = bare_control_plane.kube
    namespace = kube.new_namespace()
    (tmp_path / "token").write_text(kube.token(ACCOUNT, SYSTEM_NAMESPACE))
    shutil.copy(bare_control_plane.certificate, tmp_path / "ca.crt")
    environment = {
        "PATH": os.defpath,
        "USER": "pipefit",
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": str(bare_control_plane.port),
        "PIPEFIT_NAMESPACE": namespace,
        "PIPEFIT_HTTP_PORT": str(free_port()),
        "PIPEFIT_LOG_FORMAT": "json",
    }
    kube.create(RUN, namespace)

    command = [image / "python", "-c", AS_IN_A_POD, tmp_path]
    operator = Process("the operator", command, tmp_path / "operator.log", environment)
    try:
        operator.wait_until(lambda: kube.list("Workflow", namespace))
        kube.wait_for_phase("train", namespace, "Submitted")
    finally:
        code = operator.stop()
    assert code == 0, operator.output()
    assert {json.loads(line)["level"] for line in operator.output().splitlines()} == {"info"}
