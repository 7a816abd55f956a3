"""An HTTP server on loopback that breaks on request, in front of a real Kubeflow or of the stand-in."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from pipefit.sandbox.control_plane import LOOPBACK
from tests.harness.proxy import Fault


@dataclass
class Request:
    verb: str
    target: str
    token: str | None = None
    body: dict | None = None

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


class FaultyServer:
    """`answer(request)` gives a status and a body."""

    def __init__(self, answer):
        self.requests = []
        self.answer = answer
        self._faults = []
        self._healed = threading.Event()
        self._port = 0

    def __enter__(self):
        self.listen()
        return self

    def __exit__(self, *_):
        self.heal()
        self.refuse_connections()

    def listen(self):
        self._server = ThreadingHTTPServer((LOOPBACK, self._port), _Handler)
        self._server.owner, self._port = self, self._server.server_port
        self.endpoint = f"http://{LOOPBACK}:{self._port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def refuse_connections(self):
        self._server.shutdown()
        self._server.server_close()

    def inject(self, verb, path, answer, times=float("inf"), delivered=False):
        """`answer` is a status and a body, "reset" to cut the connection, or "hang" to say nothing."""
        self._faults.append(fault := Fault(verb, path, times, answer, delivered))
        return fault

    def heal(self):
        healed, self._healed, self._faults = self._healed, threading.Event(), []
        healed.set()

    def seen(self, verb, ending):
        return [one for one in list(self.requests) if one.verb == verb and one.path.endswith(ending)]

    def serve(self, request):
        self.requests.append(request)
        healed = self._healed
        fault = next((fault for fault in self._faults if fault.takes(request)), None)
        if fault is None:
            return self.answer(request)
        if fault.delivered:
            self.answer(request)
        if fault.answer == "hang":
            healed.wait()
        return None if isinstance(fault.answer, str) else fault.answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        request = Request(self.command, self.path, token, json.loads(sent) if sent else None)
        if answer := self.server.owner.serve(request):
            status, body = answer
            content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
