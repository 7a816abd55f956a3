"""A stand-in for Kubeflow Pipelines, its persistence agent, Argo and ML Metadata, replaying recordings.

Its answers are the recorded ones with other ids in them. Like the real server it creates the Workflow, in the
test's real API server, before its own record, and does not notice a repeated request until then. It has no
v1beta1. contract.py holds it to the real server.
"""

import json
import re
import threading
import time
import uuid
from urllib.parse import unquote

import yaml

from pipefit.api.timestamps import timestamp
from pipefit.backends.kubeflow.api import V2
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
        self.experiments, self.pipelines, self.versions, self.runs = [], [], [], {}

    def upload(self, text, name, namespace=None, pipeline_id=None):
        """As `Install.upload`. Without a text, the pipeline has no version."""
        names = {"name": name, "display_name": name}
        if pipeline_id is None:
            pipeline = (
                reply("pipelines")[1]["pipelines"][0] | names | {"pipeline_id": (pipeline_id := _new_id())}
            )
            self.pipelines.append(_in(namespace, pipeline))
        if text:
            version = reply("versions")[1]["pipeline_versions"][0] | names
            self.versions.insert(
                0, version | {"pipeline_id": pipeline_id, "pipeline_spec": yaml.safe_load(text)}
            )
        return pipeline_id

    def play(self, status, moment="last", saved=True, seconds_ago=0):
        """What Argo, and unless `saved` is false the persistence agent, did up to a recorded moment."""
        run = self.runs[status["kubeflow"]["runId"]]
        recording, metadata = load(run["scenario"]), run["workflow"]["metadata"]
        old = recording.workflow("created")["metadata"]["name"]
        state = json.loads(json.dumps(recording.workflow(moment)["status"]).replace(old, metadata["name"]))
        if state.get("finishedAt"):
            state["finishedAt"] = timestamp(time.time() - seconds_ago)
        if saved:
            run["moment"] = moment
        change = [{"op": "add", "path": "/status", "value": state}]
        self._kube.patch("Workflow", metadata["name"], metadata["namespace"], change)

    def answer(self, request):
        path, route = request.path, f"{request.verb} {request.path}"
        if path == f"{V2}/healthz":
            return reply("health-multi-user" if self.multi_user else "health-single-user")
        if self.multi_user and request.token != self.token:
            return reply("unauthenticated")
        routes = {
            f"GET {V2}/experiments": lambda: _listed("experiments", self.experiments, request),
            f"POST {V2}/experiments": lambda: self._create_experiment(request.body),
            f"POST {V2}/runs": lambda: self._create_run(request.body),
            f"GET {V2}/runs/(.+)/tasks": self._tasks,
            f"GET {V2}/runs/(.+)": self._get_run,
            f"POST {V2}/runs/(.+):terminate": self._terminate,
            f"DELETE {V2}/runs/(.+)": self._delete,
            f"GET {V2}/pipelines": lambda: _listed("pipelines", self.pipelines, request),
            f"GET {V2}/pipelines/(.+)/versions": lambda pipeline_id: self._versions(pipeline_id, request),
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
        workflows = (recording.workflow("created"), run["workflow"])
        old, new = (one["metadata"]["name"].encode() for one in workflows)
        assert len(old) == len(new), "protobuf gives each text its length"
        request = request.replace(run_id.encode(), recording.run_id.encode()).replace(new, old)
        return recording.metadata[method, request].replace(old, new)

    def _create_experiment(self, body):
        name, namespace = body["display_name"], body.get("namespace") if self.multi_user else None
        if any((one["display_name"], one.get("namespace")) == (name, namespace) for one in self.experiments):
            return reply("experiment-exists")
        created = reply("experiment-created")[1] | {"experiment_id": _new_id(), "display_name": name}
        self.experiments.append(_in(namespace, created))
        return 200, self.experiments[-1]

    def _create_run(self, body):
        run_id = body["run_id"]
        [experiment] = [one for one in self.experiments if one["experiment_id"] == body["experiment_id"]]
        workflow = json.loads(json.dumps(body["pipeline_spec"]))
        if workflow.get("kind") != "Workflow":
            recorded = load(self.scenario).workflow("created")
            workflow = {key: recorded[key] for key in ("apiVersion", "kind", "spec")}
            workflow["metadata"] = {"generateName": recorded["metadata"]["generateName"]}
        metadata = workflow["metadata"]
        metadata.setdefault("labels", {})["pipeline/runid"] = run_id
        metadata.setdefault("annotations", {})["pipelines.kubeflow.org/run_name"] = body["display_name"]
        workflow = self._kube.create(workflow, experiment.get("namespace", self._own_namespace))
        if run_id in self.runs or self.storing_fails:
            return reply(self.storing_fails or "run-repeated", run_id)
        sent = {"created_at": timestamp(time.time()), **body}
        self.runs[run_id] = {"scenario": self.scenario, "workflow": workflow, "sent": sent}
        return reply("run-created", run_id)

    def _get_run(self, run_id):
        if not (run := self.runs.get(run_id)):
            return reply("run-absent", run_id)
        return 200, load(run["scenario"]).runs["last" if run.get("moment") == "last" else "created"] | run[
            "sent"
        ]

    def _tasks(self, run_id):
        tasks = load(self.runs[run_id]["scenario"]).tasks
        return (200, {"tasks": tasks}) if tasks else reply("no-such-route")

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

    def _versions(self, pipeline_id, request):
        assert request.query["sort_by"] == "created_at desc"
        found = [one for one in self.versions if one["pipeline_id"] == pipeline_id and _matches(one, request)]
        page = found[: int(request.query["page_size"])]
        return (200, reply("versions")[1] | {"pipeline_versions": page}) if page else reply("empty-list")


def _matches(entry, request):
    predicates = json.loads(unquote(request.query.get("filter", "{}"))).get("predicates", ())
    return all(entry[one["key"]] == one["string_value"] for one in predicates)


def _listed(field, entries, request):
    namespace = request.query.get("namespace")
    found = [one for one in entries if _matches(one, request) and one.get("namespace") == namespace]
    return (200, reply(field)[1] | {field: found}) if found else reply("empty-list")


def _in(namespace, entry):
    rest = {key: value for key, value in entry.items() if key != "namespace"}
    return rest | {"namespace": namespace} if namespace else rest


def _new_id():
    return str(uuid.uuid4())
