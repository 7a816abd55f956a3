"""examples/kubeflow, changed only to use an image that has kfp already."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from pipefit.backends.kubeflow.api import V2
from pipefit.client.submitting.compiling import compile_file
from tests.e2e.kubeflow.installs import METADATA_ADDRESS
from tests.e2e.runs import steps
from tests.harness.programs import ROOT


@pytest.mark.skipif(not METADATA_ADDRESS, reason="PIPEFIT_E2E_KUBEFLOW_METADATA_ADDRESS is not set")
def test_the_script_prints_its_results_and_the_upload_runs(kube, single_user, serve, tmp_path):
    from tests.e2e.kubeflow.pipelines import IMAGE

    runs, example = serve(single_user), shutil.copytree(ROOT / "examples/kubeflow", tmp_path / "example")
    source = example / "pipeline.py"
    source.write_text(
        source.read_text().replace('"python:3.11-slim"', f'"{IMAGE}", install_kfp_package=False')
    )
    login = json.loads(kube.kubectl("config", "view", "--minify", "--flatten", "--output=json").stdout)
    login["contexts"][0]["context"]["namespace"] = single_user.namespace
    (kubeconfig := tmp_path / "user").touch(mode=0o600)
    kubeconfig.write_text(json.dumps(login))
    environment = os.environ | {"KUBECONFIG": str(kubeconfig)}
    done = subprocess.run(
        [sys.executable, example / "submit.py"], env=environment, capture_output=True, text=True
    )
    assert done.stdout.startswith("slope 3.00 by least squares\nerror 0."), done.stderr

    pipeline_id = single_user.upload(compile_file(source), "line")
    try:
        kube.kubectl(
            "apply", f"--namespace={single_user.namespace}", f"--filename={example / 'uploaded.yaml'}"
        )
        assert steps(runs.wait(name="line"))["train"]["properties"]["method"] == "least squares"
    finally:
        single_user.call("DELETE", f"{V2}/pipelines/{pipeline_id}?cascade=true")
