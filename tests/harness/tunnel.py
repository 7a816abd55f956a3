"""A CONNECT proxy on loopback. Whatever is asked for, it leads only to the test's own API server."""

import selectors
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pipefit.sandbox.control_plane import LOOPBACK


class Tunnel(ThreadingHTTPServer):
    """`asked` has the target and the Proxy-Authorization of each tunnel."""

    def __init__(self, cluster, scheme="http"):
        super().__init__((LOOPBACK, 0), _Handler)
        self.asked, self.upstream = [], (LOOPBACK, cluster.port)
        self.url = f"{scheme}://{LOOPBACK}:{self.server_port}"
        if scheme == "https":
            identity = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            identity.load_cert_chain(cluster.certificate, cluster.key)
            self.socket = identity.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(self.server.upstream) as upstream, selectors.DefaultSelector() as ends:
            self.send_response(200)
            self.end_headers()
            ends.register(self.connection, selectors.EVENT_READ, upstream)
            ends.register(upstream, selectors.EVENT_READ, self.connection)
            with suppress(OSError):
                while True:
                    for end, _ in ends.select():
                        if not (data := end.fileobj.recv(2**16)):
                            return
                        end.data.sendall(data)

    def log_message(self, *_):
        pass
