"""Making and steering the runs of schedules and sweeps. It touches no run but those of the owner in hand."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION, OWNER_LABELS
from pipefit.api.reasons import Reason
from pipefit.controllers.run_cache import RunSummary
from pipefit.controllers.starting.status import obstacle_in
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.kube.kinds import SIZED_RUN
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Obstacle, Waiting
from pipefit.lifecycle.starting.children import Action, Checked, Child, Plan, Status, Verb
from pipefit.runtime.cache import Entry, Key, ObjectCache, key_of
from pipefit.runtime.queue import WorkQueue
from pipefit.runtime.request import Request

# A look at the owner takes time for each of its runs. With many, those that end together share one.
_DELAY_PER_RUN = 0.0005


class Children:
    def __init__(self, kube: Kube, runs: ObjectCache[RunSummary], owner: Kind, queue: WorkQueue) -> None:
        self._kube, self._runs, self._owner, self._queue = kube, runs, owner, queue
        # By the owner's UID, since an owner that was deleted and made again has none of its namesake's runs.
        self._by_owner: dict[str, dict[str, Child]] = defaultdict(dict)
        self._creating: set[Key] = set()
        runs.subscribers.append(self._changed)
        runs.after_listing.append(queue.retry_all_now)

    def are_known(self, namespace: str) -> bool:
        return self._runs.is_synced(namespace)

    def of(self, request: Request) -> dict[str, Child]:
        """It must not be changed, or be kept across an await."""
        return self._by_owner.get(request.body["metadata"]["uid"], {})

    async def confirm(self, request: Request, active: Iterable[str]) -> None:
        """The watch of a new leader may not yet have the runs that the old one made."""
        for name in [name for name in active if name not in self.of(request)]:
            await self.read(request, name)

    async def read(self, request: Request, name: str) -> Json | None:
        key = Key(request.key.namespace, name)
        entry, body = self._runs.entry(key), await self._kube.get(SIZED_RUN.path(*key))
        if body and not self._runs.entry(key):
            self._remember(body)
        elif not body and self._runs.entry(key) is entry:
            self._runs.forget(key)
        return body

    async def follow(
        self,
        request: Request,
        decide: Callable[[Checked], Plan[Status]],
        checked: Checked,
        score: Callable[[str, Json | None], None] = lambda *_: None,
    ) -> Plan[Status]:
        """Decides and acts until nothing is left to do, or something is in the way."""
        while (plan := decide(checked)).actions:
            for action in plan.actions:
                if action.verb is Verb.SCORE:
                    score(action.run, await self.read(request, action.run))
                elif obstacle := await self.perform(request, action):
                    checked = checked._replace(obstacle=obstacle)
                    break
        return plan

    async def perform(self, request: Request, action: Action) -> Obstacle | None:
        key = Key(request.key.namespace, action.run)
        if action.verb is not Verb.CREATE:
            await self._edit(request, key, action)
            return None
        try:
            await self._create(request, key, action)
        except ApiError as error:
            if error.status != 409:
                return obstacle_in(error, SIZED_RUN, "create")
            if await self.read(request, key.name) and key.name not in self.of(request):
                fault = f"the run {key.name} exists and is not its own; delete that, or use another name"
                return Waiting(Reason.NAME_TAKEN, fault)
        return None

    async def delete(self, request: Request, name: str) -> None:
        """Not if it has changed since it was seen to have ended: it may be at work again."""
        entry = self._runs.entry(key := Key(request.key.namespace, name))
        if entry and (child := self.of(request).get(name)) and not child.is_active:
            await self._kube.delete(SIZED_RUN.path(*key), str(entry.version))
            request.emit("RunDeleted", f"deleted run {name}, which was past the history limit", warning=False)

    async def _create(self, request: Request, key: Key, action: Action) -> None:
        owner, given = request.body["metadata"], request.body["spec"]["template"].get("metadata") or {}
        metadata = {
            "name": key.name,
            "labels": given.get("labels", {}) | {OWNER_LABELS[self._owner.name]: owner["name"]},
            "annotations": given.get("annotations", {}) | dict(action.annotations),
            "ownerReferences": [self._owner.owner_reference(owner)],
        }
        run = {"apiVersion": API_VERSION, "kind": SIZED_RUN.name, "metadata": metadata, "spec": action.spec}
        self._creating.add(key)
        try:
            run["metadata"] = await self._kube.create(SIZED_RUN.path(key.namespace), run)
            if not self._runs.entry(key):
                self._remember(run)
        finally:
            self._creating.discard(key)
        request.emit("RunCreated", f"created run {key.name}", warning=False)

    async def _edit(self, request: Request, key: Key, action: Action) -> None:
        """Any error is the controller's to try again."""
        entry, body = self._runs.entry(key), await self.read(request, key.name)
        if not (entry and body):
            return
        if int(version := body["metadata"]["resourceVersion"]) == entry.version:
            annotations = body["metadata"].get("annotations", {}) | dict(action.annotations)
            # Without the run's own rerunToken, a retry would be taken for a wish to start over.
            token = {name: value for name, value in body["spec"].items() if name == "rerunToken"}
            body["spec"] = (body["spec"] if action.verb is Verb.AMEND else {}) | (action.spec or {}) | token
            values = {"/metadata/resourceVersion": version, "/metadata/annotations": annotations}
            body["metadata"] = await self._kube.set_fields(
                SIZED_RUN.path(*key), values | {"/spec": body["spec"]}
            )
        # If it has changed meanwhile, the next decision is made on that.
        if self._runs.entry(key):
            self._remember(body)

    def _remember(self, body: Json) -> None:
        """Only its summary. What is acted on must be the API server's own copy, which the watch brings."""
        key = key_of(body)
        before = self._runs.entry(key)
        if not before or before.version < int(body["metadata"]["resourceVersion"]):
            self._runs.put(body)
            self._runs.invalidate(key)

    def _changed(self, key: Key, before: Entry[RunSummary] | None, after: Entry[RunSummary] | None) -> None:
        if (before and before.summary.child) == (after and after.summary.child):
            return
        for entry in (before, after):
            if (
                entry
                and entry.owner
                and (child := entry.summary.child)
                and child.owner_kind == self._owner.name
            ):
                siblings = self._by_owner[child.owner_uid]
                if entry is after:
                    siblings[key.name] = child
                elif siblings.pop(key.name, None) and not siblings:
                    del self._by_owner[child.owner_uid]
                if before or key not in self._creating:
                    self._queue.add_after(entry.owner, len(siblings) * _DELAY_PER_RUN)
