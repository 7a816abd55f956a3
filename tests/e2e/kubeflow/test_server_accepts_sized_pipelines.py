"""Each of the compiler's test pipelines, unchanged and sized, sent to the real API server.

They name a service account that does not exist, so that no pod can start, and are deleted at once.
"""

import json
import uuid

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.references import References
from pipefit.api.status.run import SizedRunStatus
from pipefit.backends.kubeflow.api import V2, KubeflowError
from pipefit.backends.kubeflow.creation import refusal_in, run_request
from pipefit.backends.protocol import Attempt, Submission
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.pipelines.render import render
from pipefit.revisions.task_templates import with_task_templates
from tests.ir.test_public_pipelines import CORPUS, EXAMPLES, FILES, load

SIZE = {"cpu": 3, "memory": "5Gi", "limits": {"memory": "7777Mi"}, "gpu": 1, "oomRetry": {"maxMemory": "9Gi"}}
PLACEMENT = {"sharedMemory": "1Gi", "nodeSelector": {"pool": "big"}, "tolerations": [{"operator": "Exists"}]}


@pytest.mark.skipif(not CORPUS, reason="PIPEFIT_CORPUS does not name the folder of public pipelines")
@pytest.mark.parametrize("file", FILES or [None], ids=lambda file: file and file.name)
def test_what_it_accepts_unchanged_it_accepts_sized(kube, single_user, file):
    ir, *platform = load(text := file.read_text())
    required = {
        name: (found.get("literals") or [EXAMPLES[found["parameterType"]]])[0]
        for name, found in ir["root"].get("inputDefinitions", {}).get("parameters", {}).items()
        if "defaultValue" not in found and not found.get("isOptional")
    }
    unchanged = {
        "display_name": "unchanged",
        "service_account": "no-such-account",
        "pipeline_spec": {"pipeline_spec": ir, "platform_spec": platform[0]} if platform else ir,
        "runtime_config": {"parameters": required},
    }
    status, answer = single_user.ask("POST", f"{V2}/runs", unchanged)
    if status != 200:
        assert refusal_in(KubeflowError("", status, answer["message"])), answer
        pytest.skip(f"the server refuses it unchanged: {answer['message'][:400]}")
    single_user.call("DELETE", f"{V2}/runs/{answer['run_id']}")

    given = {"parameters": required, "resources": SIZE | PLACEMENT, "serviceAccountName": "no-such-account"}
    spec = parse_spec({"pipeline": {"inline": text}, **given})
    rendered = render(spec, References(), {})
    saved = {"runId": str(uuid.uuid4()), "experimentId": answer["experiment_id"]}
    run = StoredSizedRun(
        {"metadata": {"namespace": single_user.namespace, "name": "sized", "uid": "", "generation": 1}}
    )
    attempt = Attempt(run, SizedRunStatus(attempt=1, kubeflow=saved))
    single_user.call("POST", f"{V2}/runs", run_request(attempt, Submission(spec, rendered, None)))
    try:
        [workflow] = kube.list("Workflow", single_user.namespace, labels=f"pipeline/runid={saved['runId']}")
        stored = single_user.call("GET", f"{V2}/runs/{saved['runId']}")
    finally:
        single_user.call("DELETE", f"{V2}/runs/{saved['runId']}")
    assert ("7777Mi" in json.dumps(stored["pipeline_spec"])) == bool(rendered.steps)
    # Each task that may be retried can be given its tries.
    amended = with_task_templates(workflow | {"status": {}}) or workflow["spec"]["templates"]
    retried = [one for one in amended if "jsonpath" in one.get("podSpecPatch", "")]
    assert len(retried) == len([step for step in rendered.steps if step.max_memory])
