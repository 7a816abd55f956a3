"""/healthz, /readyz and /metrics. The probes follow the watches, since a blind operator looks idle."""

from collections.abc import Sequence

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from pipefit.runtime.informer import Informer

_TIMEOUTS_UNTIL_DEAD = 4


def probes(watches: Sequence[Informer], required: Sequence[Informer], watch_timeout: int) -> web.AppRunner:
    def verdict(faults: list[str]) -> web.Response:
        return web.Response(
            status=503 if faults else 200, text="".join(f"{line}\n" for line in faults or ["ok"])
        )

    async def live(_: web.Request) -> web.Response:
        # A missing CRD or permission is an answer, and a restart would not bring either.
        patience = watch_timeout * _TIMEOUTS_UNTIL_DEAD
        return verdict(
            [f"{watch}: silent for {watch.silence:.0f} s" for watch in required if watch.silence > patience]
        )

    async def ready(_: web.Request) -> web.Response:
        # The operator does without the other kinds, once it knows that it has to.
        awaited = [watch for watch in watches if watch in required or not watch.settled.is_set()]
        return verdict([f"{watch}: {watch.fault}" for watch in awaited if watch.fault and not watch.after])

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", live), web.get("/readyz", ready), web.get("/metrics", metrics)])
    return web.AppRunner(app, access_log=None, shutdown_timeout=1)
