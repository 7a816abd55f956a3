"""Records the real Kubeflow Pipelines, with the settings that docs/explanation/testing.md lists.

python -m tests.recordings.kubeflow.record [exchanges | SCENARIO]...
"""

import base64
import gzip
import json
import sys
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import grpc

from pipefit.api.reasons import ENDED_PHASES
from pipefit.backends.kubeflow.api import V1, V2, equal_to
from pipefit.backends.kubeflow.metadata_store import SERVICE
from pipefit.results.kubeflow.stored_run import read_stored_run
from pipefit.results.kubeflow.tasks import has_task_records
from tests.e2e import cluster
from tests.e2e.kubeflow import installs, packages
from tests.e2e.runs import Runs
from tests.harness.kube import eventually
from tests.ir.test_public_pipelines import load
from tests.kubeflow.faulty_server import FaultyServer, Request
from tests.kubeflow.metadata_server import metadata_server, read_executions
from tests.recordings.kubeflow import FOLDER, METADATA_PAGE_SIZE, RUN_ID

_PATIENCE = 1200
# The page size is set for the whole module.
_ONE_READER = threading.Lock()
_BIG = {"Big training": {"cpu": "70m", "limits": {"memory": "300Mi"}, "gpu": 1}}
_GROWING = {"memory": "200Mi", "oomRetry": {"maxMemory": "1Gi"}}
# The pipeline, and the rest of the SizedRun's spec.
SCENARIOS = {
    "single": ("single", {"parameters": {"number": 7}, "resources": {"cpu": "20m"}, "cache": False}),
    "cached": ("single", {"parameters": {"number": 8}}),
    "tour": ("tour", {"parameters": {"rows": 4}, "cache": False, "steps": _BIG}),
    "oddities": ("oddities", {"cache": False}),
    "oom": ("trouble", {"parameters": {"how": "eat"}, "resources": {"limits": {"memory": "200Mi"}}}),
    "terminated": ("trouble", {"parameters": {"how": "sleep"}}),
    "deadline": ("trouble", {"parameters": {"how": "sleep"}, "activeDeadlineSeconds": 45}),
    "unprepared": ("unprepared", {"cache": False}),
    "grown": ("short", {"parameters": {"rows": 5}, "cache": False, "steps": {"hold": _GROWING}}),
    "v1": (None, {"kubeflow": {}, "parameters": {"rate": 0.25}}),
}
# These are recorded only when named, from a server that has no ML Metadata.
_WITH_TASKS = {f"{name}-tasks": SCENARIOS[name] for name in ("tour", "cached")}
# Its launcher fails a task whose Metrics hold anything but numbers.
_WITH_TASKS["oddities-tasks"] = ("oddities", {"cache": False, "parameters": {"notes": False}})
_USUAL, SCENARIOS = list(SCENARIOS), SCENARIOS | _WITH_TASKS


def record_runs(kube, install, scenarios):
    created = {}

    def listening(request):
        status, body = install.answer(request)
        if status == 200 and request.verb == "POST" and request.path == f"{V2}/runs":
            # Before the operator hears of it.
            created[body["run_id"]] = (body, _workflow(kube, install, body["run_id"]))
        return status, body

    with (
        tempfile.TemporaryDirectory() as folder,
        FaultyServer(listening) as server,
        installs.operator_for(kube, install, Path(folder), kubeflow_endpoint=server.endpoint),
        ThreadPoolExecutor(len(scenarios)) as threads,
    ):
        texts = [packages.v2(SCENARIOS[one][0]) if SCENARIOS[one][0] else packages.v1() for one in scenarios]
        list(threads.map(partial(_record_run, kube, install, created), scenarios, texts))


def _record_run(kube, install, created, scenario, text):
    # A v1 Workflow is named after its run, and the stand-in can only swap names of the same length.
    spec, name = SCENARIOS[scenario][1], "run" if scenario == "v1" else scenario
    runs, workflows = Runs(kube, install.namespace), {}
    runs.submit(text, name, **spec)
    if scenario.startswith("cached"):
        runs.wait(name=name)
        runs.edit(name, rerunToken="again")
    run_id = runs.until(lambda status: status["workflowName"], name)["kubeflow"]["runId"]

    def has_ended():
        workflows["last"] = workflow = _workflow(kube, install, run_id)
        if "working" not in workflows and _is_working(workflow):
            workflows["working"] = workflow
            if scenario == "terminated":
                runs.edit(name, cancel=True)
        time.sleep(2)
        return workflow.get("status", {}).get("finishedAt") and runs.status(name)["phase"] in ENDED_PHASES

    eventually(has_ended, _PATIENCE)
    (first, workflows["created"]), last = created[run_id], install.call("GET", f"{V2}/runs/{run_id}")
    assert read_stored_run(last).has_ended, "the persistence agent was late; record it again"
    has_tasks = has_task_records(workflows["last"])
    assert has_tasks == scenario.endswith("-tasks"), "this scenario is for the other kind of server"
    saved = {
        "spec": {"pipeline": {"inline": text}, **spec},
        "workflows": workflows,
        "runs": {moment: run | {"pipeline_spec": {}} for moment, run in (("created", first), ("last", last))},
        "metadata": [] if has_tasks else _record_metadata(workflows["last"]),
        "tasks": has_tasks and install.call("GET", f"{V2}/runs/{run_id}/tasks?page_size=200")["tasks"],
    }
    (FOLDER / f"{scenario}.json.gz").write_bytes(gzip.compress(json.dumps(saved).encode(), mtime=0))
    print(scenario, runs.status(name)["phase"], runs.status(name)["message"], flush=True)


def _workflow(kube, install, run_id):
    [workflow] = kube.list("Workflow", install.namespace, labels=f"pipeline/runid={run_id}")
    workflow["metadata"].pop("managedFields", None)
    return workflow


def _is_working(workflow):
    nodes = workflow.get("status", {}).get("nodes", {}).values()
    pods = [node for node in nodes if node["type"] == "Pod" and not node["templateName"].endswith("-driver")]
    return any(node["phase"] == "Running" for node in pods)


def _record_metadata(workflow):
    calls = {}
    with _ONE_READER, grpc.insecure_channel(installs.METADATA_ADDRESS) as channel:

        def listening(method, request):
            calls[method, request] = channel.unary_unary(f"/{SERVICE}/{method}")(request, timeout=60)
            return calls[method, request]

        with metadata_server(listening) as address:
            read_executions(address, workflow)
            read_executions(address, workflow, METADATA_PAGE_SIZE)
    return [
        [method, base64.b64encode(request).decode(), base64.b64encode(answer).decode()]
        for (method, request), answer in calls.items()
    ]


def record_exchanges(kube, single, multi):
    exchanges, run_id, name = {}, str(uuid.uuid4()), installs.unique("recorded")

    def keep(label, install, verb, target, body=None, token=None):
        status, answer = install.answer(Request(verb, target, token or install.token, body))
        answer.pop("pipeline_spec", None)
        exchanges[label] = {"request": f"{verb} {target}", "status": status, "body": answer}
        return answer

    keep("health-single-user", single, "GET", f"{V2}/healthz")
    keep("health-multi-user", multi, "GET", f"{V2}/healthz")
    scope = {"namespace": multi.namespace}
    experiments = f"{V2}/experiments?{urlencode(scope | equal_to('display_name', name))}"
    keep("unauthenticated", multi, "GET", experiments, token="expired")
    unprivileged = kube.token("default", multi.namespace, audiences=[installs.AUDIENCE])
    keep("forbidden", multi, "GET", experiments, token=unprivileged)
    keep("empty-list", multi, "GET", experiments)
    experiment = keep(
        "experiment-created", multi, "POST", f"{V2}/experiments", scope | {"display_name": name}
    )
    keep("experiment-exists", multi, "POST", f"{V2}/experiments", scope | {"display_name": name})
    keep("experiments", multi, "GET", experiments)

    [ir] = load(packages.v2("single"))
    run = {"run_id": run_id, "display_name": "run", "experiment_id": experiment["experiment_id"]}
    run |= {"pipeline_spec": ir, "service_account": "no-such-account"}
    keep("no-such-route", multi, "GET", f"/apis/v0/runs/{run_id}")
    keep("run-absent", multi, "GET", f"{V2}/runs/{run_id}")
    keep(
        "invalid-pipeline",
        multi,
        "POST",
        f"{V2}/runs",
        run | {"pipeline_spec": ir | {"schemaVersion": "2.0.0"}},
    )
    keep(
        "invalid-parameter",
        multi,
        "POST",
        f"{V2}/runs",
        run | {"runtime_config": {"parameters": {"number": "a"}}},
    )
    keep("run-unstorable", multi, "POST", f"{V2}/runs", run | {"description": "\N{ROCKET}"})
    keep("run-created", multi, "POST", f"{V2}/runs", run)
    metrics = [
        {"name": key, "node_id": "node", "number_value": n} for key, n in (("recall", 0.5), ("errors", 0))
    ]
    multi.call("POST", f"{V1}/runs/{run_id}:reportMetrics", {"metrics": metrics})
    with_metrics = keep("run-with-metrics", multi, "GET", f"{V1}/runs/{run_id}")
    del with_metrics["pipeline_runtime"], with_metrics["run"]["pipeline_spec"]
    keep("run-repeated", multi, "POST", f"{V2}/runs", run)
    keep("run-terminated", multi, "POST", f"{V2}/runs/{run_id}:terminate")
    keep("run-terminated-again", multi, "POST", f"{V2}/runs/{run_id}:terminate")
    keep("run-deleted", multi, "DELETE", f"{V2}/runs/{run_id}")
    keep("run-deleted-again", multi, "DELETE", f"{V2}/runs/{run_id}")
    kube.request(
        "DELETE", f"{kube.path('Workflow', None, multi.namespace)}?labelSelector=pipeline/runid={run_id}"
    )

    pipeline_id = multi.upload(packages.v2("single"), name, multi.namespace)
    keep("pipelines", multi, "GET", f"{V2}/pipelines?{urlencode(scope | equal_to('name', name))}")
    versions = keep("versions", multi, "GET", f"{V2}/pipelines/{pipeline_id}/versions")["pipeline_versions"]
    del versions[0]["pipeline_spec"]
    multi.call("DELETE", f"{V2}/pipelines/{pipeline_id}?cascade=true")
    (FOLDER / "exchanges.json").write_text(json.dumps(exchanges, indent=1).replace(run_id, RUN_ID) + "\n")


def main(names):
    kube, single = cluster.connect(), installs.single_user()
    names = names or ["exchanges", *_USUAL]
    if "exchanges" in names:
        record_exchanges(kube, single, installs.multi_user(kube))
    if scenarios := [name for name in names if name != "exchanges"]:
        record_runs(kube, single, scenarios)


if __name__ == "__main__":
    main(sys.argv[1:])
