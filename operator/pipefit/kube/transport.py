"""The operator's requests to the API server: plain JSON over one aiohttp session.

Nothing here retries. A failed reconcile goes back to the queue, and starts again from what is there then.
"""

from collections.abc import Callable

import aiohttp
import orjson
from yarl import URL

from pipefit.api.model import Json
from pipefit.kube.decoding import read_answer
from pipefit.kube.errors import ApiError
from pipefit.kube.login import Login

METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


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

    async def ask(self, path: str, review: Json) -> Json:
        """A POST that stores nothing, so that a standby may send it too."""
        return await self._request("POST", path, orjson.dumps(review), {"Content-Type": "application/json"})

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

    async def merge_by_name(self, path: str, patch: Json) -> Json:
        """For Kubernetes' own kinds, whose lists of containers and the like are merged and not replaced."""
        return await self._write("PATCH", path, patch, "application/strategic-merge-patch+json")

    async def delete(self, path: str, version: str | None = None, uid: str | None = None) -> None:
        """It is a conflict if the object has changed since `version`, or is another than `uid`."""
        options = {
            "propagationPolicy": "Background",
            "preconditions": {"resourceVersion": version, "uid": uid},
        }
        try:
            await self._write("DELETE", path, options, accept="application/json")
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
                return read_answer(response.status, await response.read(), response.headers)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ApiError(0, f"no answer from the API server ({str(error) or 'timed out'})") from error
