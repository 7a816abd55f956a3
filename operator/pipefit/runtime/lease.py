"""Leader election on a Lease.

Clocks are never compared between machines: a standby takes over when the Lease has not changed for its
whole duration by the standby's own clock. A leader stops writing well before that, unless it has renewed.
"""

import asyncio
import logging
import math
import socket
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime

from pipefit.api.model import Json
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.kube.transport import Kube

logger = logging.getLogger(__name__)

LEASE = Kind("Lease", "coordination.k8s.io")

_NAME = "pipefit"
_DURATION = 15
_TRUSTED_FOR = 10
_RENEW_EVERY = 2
_POLL_EVERY = 1
REQUEST_TIMEOUT = 4


class Leadership:
    def __init__(self, namespace: str | None) -> None:
        """Without a namespace there is no election, and this replica always leads."""
        self._namespace = namespace
        self._identity = f"{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        self._held_until = -math.inf if namespace else math.inf
        self._last_seen: tuple[str, float] = ("", 0)

    def held(self) -> bool:
        return time.monotonic() < self._held_until

    async def run(self, kube: Kube, on_elected: Callable[[], None]) -> None:
        while True:
            started = time.monotonic()
            try:
                won = await self._claim(kube)
            except ApiError as error:
                won = False
                if error.status != 409:
                    logger.warning("cannot claim the Lease: %s", error)
            if won:
                if not self.held():
                    logger.info("leading as %s", self._identity)
                    on_elected()
                self._held_until = started + _TRUSTED_FOR
            await asyncio.sleep(_RENEW_EVERY if won else _POLL_EVERY)

    async def resign(self, kube: Kube) -> None:
        """Lets a standby take over at once."""
        if not self._namespace:
            return
        self._held_until = -math.inf
        path = LEASE.path(self._namespace, _NAME)
        try:
            lease = await kube.get(path)
            if lease and lease["spec"].get("holderIdentity") == self._identity:
                await kube.replace(path, lease | {"spec": lease["spec"] | {"holderIdentity": ""}})
        except ApiError as error:
            logger.warning("cannot give up the Lease, so it will expire: %s", error)

    async def _claim(self, kube: Kube) -> bool:
        path = LEASE.path(self._namespace, _NAME)
        lease = await kube.get(path)
        if lease is None:
            await kube.create(
                LEASE.path(self._namespace), {"metadata": {"name": _NAME}, "spec": self._spec({})}
            )
            return True
        version, spec = lease["metadata"]["resourceVersion"], lease.get("spec", {})
        if version != self._last_seen[0]:
            self._last_seen = (version, time.monotonic())
        holder = spec.get("holderIdentity")
        if holder and holder != self._identity and time.monotonic() - self._last_seen[1] < _DURATION:
            self._held_until = -math.inf
            return False
        await kube.replace(path, lease | {"spec": self._spec(spec)})
        return True

    def _spec(self, before: Json) -> Json:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = before | {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": _DURATION,
            "renewTime": now,
        }
        if before.get("holderIdentity") != self._identity:
            spec |= {"acquireTime": now, "leaseTransitions": before.get("leaseTransitions", -1) + 1}
        return spec
