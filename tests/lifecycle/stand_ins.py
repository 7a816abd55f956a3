"""Stand-ins, in memory, for the API server and for a backend that needs reservations.

They keep only the rules that starting once depends on: names, versions and finalizers. tests/faults holds the
real API server to the same verdict, and Workflows get the statuses that the real Argo wrote.
"""

import itertools

import orjson

from pipefit.api.reasons import Reason
from pipefit.api.status.run import KubeflowStatus
from pipefit.backends.protocol import Backend
from pipefit.backends.workflows import attempt_in, ownership
from pipefit.kube.errors import ApiError
from pipefit.lifecycle.facts import Observation, Waiting
from pipefit.results.argo.workflow import read_workflow

CREATED = "2026-01-01T00:00:00Z"


def copied(value):
    return orjson.loads(orjson.dumps(value))


def merged(target, patch):
    if not isinstance(patch, dict):
        return patch
    result = dict(target or {})
    for name, value in patch.items():
        result[name] = merged(result.get(name), value)
    return {name: value for name, value in result.items() if value is not None}


class ApiServerStandIn:
    def __init__(self):
        self.objects = {}
        # What a watch has yet to report: each state of an object, and whether it still exists.
        self.changes = []
        # The attempt's number, for each Workflow that was created with it or was given it since.
        self.starts = []
        self._versions = itertools.count(1)

    def store(self, path, body):
        metadata = body["metadata"] | {"resourceVersion": str(next(self._versions))}
        self.objects[path] = body = body | {"metadata": metadata}
        if "deletionTimestamp" in metadata and not metadata.get("finalizers"):
            del self.objects[path]
        self.changes.append((copied(body), path in self.objects))
        return copied(metadata)

    def get(self, path):
        return copied(self.objects.get(path))

    def create(self, collection, body):
        if "dryRun" in collection or collection.endswith(("/events", "/sizehistories")):
            return body["metadata"]
        path = f"{collection}/{body['metadata']['name']}"
        if path in self.objects:
            raise ApiError(409, "exists")
        self.starts.append(attempt_in(body)[1])
        created = {"uid": f"workflow-{len(self.starts)}", "creationTimestamp": CREATED}
        return self.store(path, merged(body, {"metadata": created}))

    def merge(self, path, patch):
        return self.store(
            path, merged(self._current(path, patch.get("metadata", {}).get("resourceVersion")), patch)
        )

    def set_fields(self, path, values):
        path, _, dry_run = path.removesuffix("/status").partition("?")
        current = self._current(path, values["/metadata/resourceVersion"])
        body = current | {"metadata": dict(current["metadata"])}
        for pointer, value in values.items():
            holder, _, field = pointer.rpartition("/")
            (body["metadata"] if holder else body)[field] = copied(value)
        if dry_run:
            return body["metadata"]
        if attempt_in(body) != attempt_in(current):
            self.starts.append(attempt_in(body)[1])
        return self.store(path, body)

    def delete(self, path):
        if path in self.objects:
            self.merge(path, {"metadata": {"deletionTimestamp": CREATED}})

    def _current(self, path, version):
        if path not in self.objects:
            raise ApiError(404, "not found", {"name": path})
        if version not in (None, self.objects[path]["metadata"]["resourceVersion"]):
            raise ApiError(409, "conflict")
        return self.objects[path]


class Connection:
    """In place of `Kube`. `faults` says what befalls each of the next requests that change something."""

    def __init__(self, server):
        self.server, self.faults, self.crashed = server, [], False

    def may_write(self):
        return True

    def __getattr__(self, verb):
        async def request(*arguments):
            return self.send(
                lambda: getattr(self.server, verb)(*arguments), ApiError(0, "no answer"), verb != "get"
            )

        return request

    def send(self, act, silence, changes=True):
        fault = self.faults.pop(0) if self.faults and changes else None
        if self.crashed or fault in ("request lost", "crash before"):
            self.crashed |= fault == "crash before"
            raise silence
        answer = act()
        if fault in ("reply lost", "crash after"):
            self.crashed = fault == "crash after"
            raise silence
        return answer


class ReservingStandIn(Backend):
    """Like Kubeflow, it starts whatever it is sent, however often, and cannot be watched."""

    def __init__(self, connection, workflows):
        self._connection, self._workflows = connection, workflows

    async def reserve(self, attempt, submission):
        return KubeflowStatus(run_id=f"run-{len(self._workflows)}")

    async def submit(self, attempt, submission):
        def start():
            self._connection.server.starts.append(attempt.status.attempt)
            metadata = ownership(attempt) | {"name": "kubeflow"}
            self._workflows[attempt.status.kubeflow.run_id] = {"metadata": metadata, "spec": {}}

        self._send(start)
        return await self.find(attempt)

    async def find(self, attempt):
        workflow = self._send(lambda: self._workflows.get(attempt.status.kubeflow.run_id), changes=False)
        return workflow and Observation(
            read_workflow(workflow),
            "kubeflow",
            CREATED,
            reservation=attempt.status.kubeflow,
            stopped="shutdown" in workflow["spec"],
            suspended=bool(workflow["spec"].get("suspend")),
        )

    async def stop(self, attempt):
        self._send(lambda: self._workflows[attempt.status.kubeflow.run_id]["spec"].update(shutdown="Stop"))

    async def set_suspended(self, attempt, suspended):
        self._send(lambda: self._workflows[attempt.status.kubeflow.run_id]["spec"].update(suspend=suspended))

    def _send(self, act, changes=True):
        return self._connection.send(act, Waiting(Reason.KUBEFLOW_UNAVAILABLE, "no answer"), changes)
