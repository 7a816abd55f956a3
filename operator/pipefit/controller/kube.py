"""The operator's requests to the API server: plain JSON over one aiohttp session.

Nothing here retries. A failed reconcile goes back to the queue, and starts again from what is there then.
"""

from collections.abc import Callable

import aiohttp
import orjson
from yarl import URL

from pipefit.api.model import Json
from pipefit.controller.answers import read_json
from pipefit.controller.login import Login

METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class ApiError(Exception):
    """The API server said no. Status 0 means that no answer came, so the request may have taken effect."""

    def __init__(self, status: int, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.details = details or {}

    @property
    def kind_is_missing(self) -> bool:
        """A missing object is named in the answer; a missing CRD gives a bare 404."""
        return self.status == 404 and "name" not in self.details

    @property
    def object_is_missing(self) -> bool:
        return self.status == 404 and "name" in self.details

    @property
    def too_large(self) -> bool:
        """etcd's own limit comes back as a 500."""
        return self.status == 413 or "too large" in str(self) or "larger than max" in str(self)

    @property
    def retry_after(self) -> float:
        return float(self.details.get("retryAfterSeconds", 0))


class NotLeader(Exception):
    """This replica may not write."""


class Kube:
    def __init__(self, login: Login, timeout: float, may_write: Callable[[], bool] = lambda: True) -> None:
        self._server = login.server
        self._session = login.session()
        self._timeout = aiohttp.ClientTimeout(total=timeout)
        self.may_write = may_write

    async def close(self) -> None:
        await self._session.close()

    async def get(self, path: str) -> Json | None:
        """The object, or None where the API server says that there is none of that name."""
        try:
            return await self._request("GET", path)
        except ApiError as error:
            if error.object_is_missing:
                return None
            raise

    async def create(self, path: str, body: Json) -> Json:
        """Like the other writes, it returns only the new metadata: the caller knows the rest."""
        return await self._write("POST", path, body)

    async def replace(self, path: str, body: Json) -> Json:
        return await self._write("PUT", path, body)

    async def merge(self, path: str, patch: Json) -> Json:
        return await self._write("PATCH", path, patch, "application/merge-patch+json")

    async def set_fields(self, path: str, values: Json) -> Json:
        """Replaces whole fields, each named by a JSON pointer."""
        patch = [{"op": "add", "path": pointer, "value": value} for pointer, value in values.items()]
        return await self._write("PATCH", path, patch, "application/json-patch+json")

    async def delete(self, path: str) -> None:
        try:
            await self._write("DELETE", path, {"propagationPolicy": "Background"}, accept="application/json")
        except ApiError as error:
            if error.status != 404:
                raise

    async def _write(
        self,
        method: str,
        path: str,
        body: Json | list[Json],
        content_type: str = "application/json",
        accept: str = METADATA_ONLY,
    ) -> Json:
        if not self.may_write():
            raise NotLeader
        headers = {"Content-Type": content_type, "Accept": accept}
        metadata: Json = (await self._request(method, path, orjson.dumps(body), headers))["metadata"]
        return metadata

    async def _request(
        self, method: str, path: str, data: bytes | None = None, headers: dict[str, str] | None = None
    ) -> Json:
        url = URL(self._server + path, encoded=True)
        try:
            async with self._session.request(
                method, url, data=data, headers=headers, timeout=self._timeout, allow_redirects=False
            ) as response:
                content = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ApiError(0, f"no answer from the API server ({str(error) or 'timed out'})") from error
        try:
            answer: Json = read_json(content)
        except ValueError:
            # Priority and Fairness answers in plain text, and says only in a header how long to wait.
            wait = response.headers.get("Retry-After", "")
            details = {"retryAfterSeconds": int(wait)} if wait.isdecimal() else {}
            raise ApiError(response.status, content[:200].decode(errors="replace").strip(), details) from None
        if response.status >= 300:
            raise ApiError(
                response.status, str(answer.get("message", response.reason)), answer.get("details")
            )
        return answer
