"""A gRPC server on loopback that answers through a function of the method and the request's bytes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import grpc

from pipefit.backends.kubeflow import metadata_store
from pipefit.backends.kubeflow.run_ids import id_in
from pipefit.results.kubeflow.run import context_of
from pipefit.sandbox.control_plane import LOOPBACK


@contextmanager
def metadata_server(answer):
    """Gives its address. Where `answer` gives None, the call fails as it does when the store is down."""

    class Handler(grpc.GenericRpcHandler):
        def service(self, details):
            def call(request, context):
                found = answer(details.method.removeprefix(f"/{metadata_store.SERVICE}/"), request)
                return context.abort(grpc.StatusCode.UNAVAILABLE, "down") if found is None else found

            return grpc.unary_unary_rpc_method_handler(call)

    server = grpc.server(ThreadPoolExecutor(2), [Handler()])
    port = server.add_insecure_port(f"{LOOPBACK}:0")
    server.start()
    try:
        yield f"{LOOPBACK}:{port}"
    finally:
        server.stop(0).wait()


def read_executions(address, workflow, page_size=metadata_store._PAGE_SIZE, timeout=30):
    """With the operator's own reader."""

    async def read():
        store = metadata_store.MetadataStore(address, timeout)
        try:
            return await store.executions(context_of(id_in(workflow), workflow))
        finally:
            await store.close()

    with patch.object(metadata_store, "_PAGE_SIZE", page_size):
        return asyncio.run(read())
