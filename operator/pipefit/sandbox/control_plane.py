"""A real etcd and kube-apiserver, with all their state in one private temporary folder.

etcd has no authentication, so it listens on sockets in that folder and not on a port. The API server listens
on loopback and wants a random token. There is no controller manager, scheduler or node: nothing runs pods,
collects garbage or finishes deleting a namespace.
"""

import json
import os
import secrets
import shutil
import socket
import tempfile
from pathlib import Path
from typing import Self

from pipefit.kube.blocking import BlockingKube
from pipefit.kube.login import Login
from pipefit.sandbox.binaries import cache_folder, locate
from pipefit.sandbox.install import answers
from pipefit.sandbox.process import Process, SandboxError

LOOPBACK = "127.0.0.1"

# etcd wants a socket's name in the form host:port, relative to its working folder.
_ETCD_SOCKET = "etcd:0"
_PEER_URL = "unix://peer:0"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


class ControlPlane:
    """Runs inside a `with` block, and leaves nothing behind."""

    folder: Path
    port: int
    admin: BlockingKube
    kubeconfig: Path
    etcd: Process
    api_server: Process

    def __init__(self, *api_server_flags: str) -> None:
        self._flags = api_server_flags
        self._started: list[Process] = []
        self.token = secrets.token_hex(16)

    @property
    def server(self) -> str:
        return f"https://{LOOPBACK}:{self.port}"

    @property
    def certificate(self) -> Path:
        return self.folder / "apiserver.crt"

    @property
    def key(self) -> Path:
        return self.folder / "apiserver.key"

    def __enter__(self) -> Self:
        self._programs = locate("etcd", "kube-apiserver")
        self.folder = Path(tempfile.mkdtemp(prefix="pipefit-sandbox-"))
        try:
            (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
            self._start_etcd()
            self._start_on_a_free_port()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # The data is about to be deleted, so there is nothing to shut down gracefully for.
        for process in reversed(self._started):
            process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def write_kubeconfig(
        self, name: str, user: dict[str, str], server: str | None = None, namespace: str = "default"
    ) -> Path:
        label = "pipefit-sandbox"
        cluster = {"server": server or self.server, "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": label, "cluster": cluster}],
            "users": [{"name": label, "user": user}],
            "contexts": [
                {"name": label, "context": {"cluster": label, "user": label, "namespace": namespace}}
            ],
            "current-context": label,
        }
        path, draft = self.folder / name, self.folder / f"{name}.new"
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(config, indent=2))
        return draft.replace(path)

    def start_api_server(self) -> None:
        """Also starts it again after `api_server.kill()`, with the same address, certificate and data."""
        # The pinned etcd is too old for streaming lists, so a watch without a resourceVersion would fail.
        # Another release of the API server may not let this gate be set.
        pinned = self._programs["kube-apiserver"].is_relative_to(cache_folder())
        self.api_server = self._start(
            "kube-apiserver",
            f"--etcd-servers=unix://{_ETCD_SOCKET}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            # The server writes this key itself before it reads it, which spares us a crypto library.
            f"--cert-dir={self.folder}",
            f"--service-account-key-file={self.key}",
            f"--service-account-signing-key-file={self.key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            *(["--feature-gates=WatchList=false"] if pinned else []),
            *self._flags,
        )
        self.api_server.wait_until(self.key.exists)  # It writes the certificate first.
        self.kubeconfig = self.write_kubeconfig("kubeconfig", {"token": self.token})
        self.admin = BlockingKube(Login(str(self.kubeconfig)))
        self.api_server.wait_until(self._is_ready)

    def _is_ready(self) -> bool:
        self.etcd.check()
        return answers(self.admin, "/readyz", "/api/v1/namespaces/default")

    def _start_on_a_free_port(self) -> None:
        for tries_left in (2, 1, 0):
            self.port = free_port()
            try:
                self.start_api_server()
                return
            except SandboxError as error:
                # Another program may take the port between our choosing it and the server's binding it.
                if not tries_left or "address already in use" not in str(error):
                    raise

    def _start_etcd(self) -> None:
        self.etcd = self._start(
            "etcd",
            "--data-dir=data",
            f"--listen-client-urls=unix://{_ETCD_SOCKET}",
            f"--advertise-client-urls=unix://{_ETCD_SOCKET}",
            f"--listen-peer-urls={_PEER_URL}",
            f"--initial-advertise-peer-urls={_PEER_URL}",
            f"--initial-cluster=default={_PEER_URL}",
            "--enable-grpc-gateway=false",
        )
        self.etcd.wait_until((self.folder / _ETCD_SOCKET).exists)

    def _start(self, name: str, *flags: str) -> Process:
        # etcd would take a stray ETCD_* variable as a flag. Release 3.4 needs this one on Arm.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("ETCD_")}
        environment["ETCD_UNSUPPORTED_ARCH"] = "arm64"
        program = self._programs[name]
        process = Process(str(program), [program, *flags], self.folder / f"{name}.log", environment)
        self._started.append(process)
        return process
