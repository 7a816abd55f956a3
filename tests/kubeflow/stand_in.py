"""A stand-in for Kubeflow Pipelines, its persistence agent, Argo and ML Metadata, replaying recordings.

Its answers are the recorded ones with other ids in them. Like the real server it creates the Workflow, in the
test's real API server, before its own record, and does not notice a repeated request until then.
"""

import json
import re
import threading
import time
import uuid
from urllib.parse import unquote

from pipefit.api.timestamps import timestamp
from pipefit.backends.kubeflow.api import V1, V2
from tests.harness.kube import ApiError
from tests.recordings.kubeflow import load, reply


class StandIn:
    def __init__(self, kube, own_namespace):
        self._kube, self._own_namespace = kube, own_namespace
        self._lock = threading.RLock()
        self.reset()

    def reset(self):
        self.multi_user, self.token = True, "first"
        # The recording that the next run replays.
        self.scenario = "single"
        # The name of a recorded error to give after creating the Workflow.
        self.storing_fails = None
        self.metadata_is_down = False
        self.experiments, self.pipelines, self.runs = [], [], {}

    def upload(self, name, namespace, **versions):
        """Versions are texts by name, oldest first."""
        recorded = reply("pipelines")[1]["pipelines"][0]
        pipeline = recorded | {"pipeline_id": _new_id(), "name": name, "display_name": name}
        versions = [{"id": _new_id(), "name": key, "text": text} for key, text in versions.items()]
        self.pipelines.append((_in(namespace, pipeline), versions[::-1]))

    def play(self, status, moment="last", saved=True, seconds_ago=0):
        """What Argo, and unless `saved` is false the persistence agent, did up to a recorded moment."""
        run = self.runs[status["kubeflow"]["runId"]]
        recording, metadata = load(run["scenario"]), run["workflow"]["metadata"]
        old = recording.workflow("created")["metadata"]["name"]
        answer = json.loads(json.dumps(recording.answers[moment]).replace(old, metadata["name"]))
        state = json.loads(answer["pipeline_runtime"]["workflow_manifest"])["status"]
        if state.get("finishedAt"):
            state["finishedAt"] = timestamp(time.time() - seconds_ago)
        change = [{"op": "add", "path": "/status", "value": state}]
        workflow = self._kube.patch("Workflow", metadata["name"], metadata["namespace"], change)
        if saved:
            run |= {"workflow": workflow, "moment": moment}

    def answer(self, request):
        path, route = request.path, f"{request.verb} {request.path}"
        if path == f"{V2}/healthz":
            return reply("health-multi-user" if self.multi_user else "health-single-user")
        if self.multi_user and request.token != self.token:
            return reply("unauthenticated")
        routes = {
            f"GET {V2}/experiments": lambda: _listed("experiments", self.experiments, request),
            f"POST {V2}/experiments": lambda: self._create_experiment(request.body),
            f"POST ({V1}|{V2})/runs": lambda _: self._create_run(request.body),
            f"GET {V1}/runs/(.+)": self._get_run,
            f"POST {V2}/runs/(.+):terminate": self._terminate,
            f"DELETE {V2}/runs/(.+)": self._delete,
            f"GET {V2}/pipelines": lambda: _listed("pipelines", [one for one, _ in self.pipelines], request),
            f"GET {V1}/pipeline_versions": lambda: self._versions(request.query),
            f"GET {V1}/pipeline_versions/(.+)/templates": self._template,
        }
        for pattern, handle in routes.items():
            if match := re.fullmatch(pattern, route):
                with self._lock:
                    return handle(*match.groups())
        return reply("no-such-route")

    def metadata_answer(self, method, request):
        """Ids are the recording's, so one run at a time can be read: the one created last."""
        if self.metadata_is_down or not self.runs:
            return None
        run_id, run = list(self.runs.items())[-1]
        recording = load(run["scenario"])
        recorded = recording.stored("created")
        old, new = (one["metadata"]["name"].encode() for one in (recorded.workflow, run["workflow"]))
        assert len(old) == len(new), "protobuf gives each text its length"
        request = request.replace(run_id.encode(), recorded.run_id.encode()).replace(new, old)
        return recording.metadata[method, request].replace(old, new)

    def _create_experiment(self, body):
        name, namespace = body["display_name"], body.get("namespace") if self.multi_user else None
        if any((one["display_name"], one.get("namespace")) == (name, namespace) for one in self.experiments):
            return reply("experiment-exists")
        created = reply("experiment-created")[1] | {"experiment_id": _new_id(), "display_name": name}
        self.experiments.append(_in(namespace, created))
        return 200, self.experiments[-1]

    def _create_run(self, body):
        run_id = body.get("run_id") or body["id"]
        experiment_id = body.get("experiment_id") or body["resource_references"][0]["key"]["id"]
        [experiment] = [one for one in self.experiments if one["experiment_id"] == experiment_id]
        if sent := body["pipeline_spec"].get("workflow_manifest"):
            workflow = json.loads(sent)
        else:
            workflow = load(self.scenario).workflow("created") | {
                "apiVersion": "argoproj.io/v1alpha1",
                "kind": "Workflow",
            }
            workflow["metadata"] = {"generateName": workflow["metadata"]["generateName"]}
        workflow["metadata"].setdefault("labels", {})["pipeline/runid"] = run_id
        workflow = self._kube.create(workflow, experiment.get("namespace", self._own_namespace))
        if run_id in self.runs or self.storing_fails:
            # The persistence agent would report it as that run's from now on.
            self.runs.get(run_id, {})["workflow"] = workflow
            return reply(self.storing_fails or "run-repeated", run_id)
        self.runs[run_id] = {
            "scenario": self.scenario,
            "workflow": workflow,
            "created": timestamp(time.time()),
        }
        return reply("run-created", run_id)

    def _get_run(self, run_id):
        if not (run := self.runs.get(run_id)):
            return reply("run-absent", run_id)
        answer = load(run["scenario"]).answers[run.get("moment", "created")]
        own = {"id": run_id, "created_at": run["created"]}
        runtime = dict.fromkeys(answer["pipeline_runtime"], json.dumps(run["workflow"]))
        return 200, {"run": answer["run"] | own, "pipeline_runtime": runtime}

    def _terminate(self, run_id):
        run = self.runs[run_id]
        if run.get("terminated"):
            return reply("run-terminated-again", run_id)
        run["terminated"], metadata = True, run["workflow"]["metadata"]
        ending = {"spec": {"activeDeadlineSeconds": 0}}
        self._kube.patch("Workflow", metadata["name"], metadata["namespace"], ending)
        return reply("run-terminated")

    def _delete(self, run_id):
        if not (run := self.runs.pop(run_id, None)):
            return reply("run-deleted-again", run_id)
        metadata = run["workflow"]["metadata"]
        try:
            self._kube.delete("Workflow", metadata["name"], metadata["namespace"])
        except ApiError as error:
            assert error.status == 404
        return reply("run-deleted")

    def _versions(self, query):
        """One on each page."""
        [versions] = [all_ for one, all_ in self.pipelines if one["pipeline_id"] == query["resource_key.id"]]
        if not versions:
            return reply("empty-list")
        assert query["sort_by"] == "created_at desc"
        index = int(query.get("page_token", 0))
        _, page = reply("versions-first-page" if versions[index + 1 :] else "versions-last-page")
        page["versions"][0] |= {key: versions[index][key] for key in ("id", "name")}
        return 200, page | ({"next_page_token": str(index + 1)} if "next_page_token" in page else {})

    def _template(self, version_id):
        [text] = [
            one["text"] for _, versions in self.pipelines for one in versions if one["id"] == version_id
        ]
        return 200, reply("template")[1] | {"template": text}


def _listed(field, entries, request):
    [wanted] = json.loads(unquote(request.query["filter"]))["predicates"]
    found = [
        one
        for one in entries
        if one[wanted["key"]] == wanted["string_value"]
        and one.get("namespace") == request.query.get("namespace")
    ]
    return (200, reply(field)[1] | {field: found}) if found else reply("empty-list")


def _in(namespace, entry):
    rest = {key: value for key, value in entry.items() if key != "namespace"}
    return rest | {"namespace": namespace} if namespace else rest


def _new_id():
    return str(uuid.uuid4())
