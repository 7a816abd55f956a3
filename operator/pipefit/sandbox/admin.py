"""Just enough of a Kubernetes client to furnish the sandbox. It knows one address and reads no kubeconfig."""

import json
from pathlib import Path
from typing import Any

import urllib3

from pipefit.sandbox.failure import SandboxError


class ApiError(SandboxError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the API server answered {status}: {message}")
        self.status = status
        self.message = message


class Admin:
    def __init__(self, server: str, certificate: Path, token: str) -> None:
        self._server = server
        self._token = token
        self._pool = urllib3.PoolManager(ca_certs=str(certificate), maxsize=16, retries=False, timeout=60)

    def send(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.request(
                method,
                self._server + path,
                body=None if body is None else json.dumps(body).encode(),
                headers={"Authorization": f"Bearer {self._token}", "Content-Type": content_type},
            )
        except urllib3.exceptions.HTTPError as error:
            raise SandboxError(f"cannot reach the API server at {self._server}: {error}") from error

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Any:
        response = self.send(method, path, body, content_type)
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        answer: Any = response.json() if is_json else response.data.decode(errors="replace")
        if response.status >= 400:
            raise ApiError(response.status, answer.get("message", "") if is_json else answer)
        return answer

    def answers(self, path: str) -> bool:
        try:
            return self.send("GET", path).status == 200
        except SandboxError:
            return False
