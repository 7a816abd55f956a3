"""Ways for the creation of a run to go wrong. Each is tried on the stand-in, and on the real server.

Each takes the server, a function that creates the SizedRun, and one that kills and restarts the operator.
"""

from pipefit.backends.kubeflow.api import V2
from tests.harness.kube import eventually
from tests.kubeflow.faulty_server import Request

CREATION = ("POST", "/runs$")


def reply_lost(server, submit, crash):
    server.inject(*CREATION, "reset", times=1, delivered=True)
    submit()


def reply_never_comes(server, submit, crash):
    server.inject(*CREATION, "hang", times=1, delivered=True)
    submit()


def gateway_error_after_creation(server, submit, crash):
    server.inject(*CREATION, (504, "upstream request timeout"), times=1, delivered=True)
    submit()


def request_lost(server, submit, crash):
    server.inject(*CREATION, "reset", times=1)
    submit()


def crash_before_creation(server, submit, crash):
    fault = server.inject(*CREATION, "hang", times=1)
    submit()
    eventually(lambda: fault.hits)
    crash()


def crash_after_creation(server, submit, crash):
    fault = server.inject(*CREATION, "hang", times=1, delivered=True)
    submit()
    eventually(lambda: fault.hits)
    crash()


def request_arrives_after_its_replacement(server, submit, crash):
    server.inject(*CREATION, "reset", times=1)
    submit()
    eventually(lambda: len(server.seen("POST", "/runs")) > 1, 120)
    late = server.seen("POST", "/runs")[0]
    assert server.answer(late)[0] == 200
    look = Request("GET", f"{V2}/runs/{late.body['run_id']}", late.token)
    eventually(lambda: server.answer(look)[0] == 404, 120, lambda: "the late run is still there")


def proxy_repeats_the_request(server, submit, crash):
    def twice(request, once=server.answer):
        if request.verb == "POST" and request.path.endswith("/runs"):
            server.answer = once
            once(request)
        return once(request)

    server.answer = twice
    submit()


ALL = (
    reply_lost,
    reply_never_comes,
    gateway_error_after_creation,
    request_lost,
    crash_before_creation,
    crash_after_creation,
    request_arrives_after_its_replacement,
    proxy_repeats_the_request,
)
