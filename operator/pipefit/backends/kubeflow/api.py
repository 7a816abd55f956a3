"""Requests to the Kubeflow Pipelines API server: plain JSON, with a token that is read anew each time.

Nothing here retries. Every failure is a wait, unless the caller knows better.
"""

import re
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import quote

import aiohttp
import orjson

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.backends.kubeflow.outage import Outage
from pipefit.lifecycle.facts import Waiting
from pipefit.results.bounds import brief

V1, V2 = "/apis/v1beta1", "/apis/v2beta1"
TRYING_AGAIN = "trying again"

_PAGE_SIZE = 100
# Some errors come with a Go stack trace.
_STACK_FRAME = re.compile(r"\n\S+\n\t.*")
_ADVICE = {
    401: "give the operator a token for the audience pipelines.kubeflow.org with --kubeflow-token-file",
    403: "grant the operator's account the rules of deploy/components/kubeflow in this namespace",
}
_USE_ADVICE = (
    "grant the operator's account the verb `use` on the run's service account, as "
    "deploy/components/kubeflow does, or name another in spec.serviceAccountName"
)


class KubeflowError(Waiting):
    """Status 0 means that no usable answer came. `words` are the server's own."""

    def __init__(self, message: str, status: int = 0, words: str = "", *, sent: bool = True) -> None:
        super().__init__(Reason.KUBEFLOW_UNAVAILABLE, message)
        self.status = status
        self.words = words
        self._sent = sent

    @property
    def had_no_effect(self) -> bool:
        return not self._sent or self.status in (400, 401, 403, 404, 413, 429)

    @property
    def fault(self) -> str:
        """For a place that promises no further try."""
        return str(self).removesuffix(f"; {TRYING_AGAIN}")

    def is_absent(self, name: str) -> bool:
        """A wrong endpoint or a proxy answers 404 too, but only Kubeflow names what it looked for."""
        return self.status == 404 and f"{name} not found" in self.words


class KubeflowApi:
    def __init__(self, endpoint: str, token_file: Path | None, timeout: float) -> None:
        self._endpoint = endpoint.rstrip("/")
        self._token_file, self.timeout = token_file, timeout
        self._session = aiohttp.ClientSession(
            # A kept connection that has died silently would leave it open whether a run was created.
            connector=aiohttp.TCPConnector(force_close=True),
            headers={"User-Agent": "pipefit"},
            timeout=aiohttp.ClientTimeout(total=timeout),
        )
        self._outage = Outage(partial(KubeflowError, sent=False))

    async def close(self) -> None:
        await self._session.close()

    async def get(self, path: str, query: Mapping[str, str] | None = None) -> Json:
        return await self._request("GET", path, query)

    async def post(self, path: str, body: Json) -> Json:
        return await self._request("POST", path, body=orjson.dumps(body))

    async def delete(self, path: str) -> None:
        await self._request("DELETE", path)

    async def items(self, path: str, field: str, query: Mapping[str, str]) -> AsyncIterator[Json]:
        """A list's entries, page by page. Kubeflow leaves out every empty field, also the list itself."""
        query = {**query, "page_size": str(_PAGE_SIZE)}
        while True:
            page = await self.get(path, query)
            for item in page.get(field) or ():
                yield item
            if not page.get("next_page_token"):
                return
            query["page_token"] = page["next_page_token"]

    async def _request(
        self, method: str, path: str, query: Mapping[str, str] | None = None, body: bytes | None = None
    ) -> Json:
        headers = {"Content-Type": "application/json", **self._authorization()}
        with self._outage.request():
            try:
                async with self._session.request(
                    method,
                    self._endpoint + path,
                    params=query,
                    data=body,
                    headers=headers,
                    allow_redirects=False,
                ) as response:
                    content = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                fault = f"no answer from Kubeflow Pipelines ({brief(str(error) or 'timed out')})"
                sent = not isinstance(error, aiohttp.ClientConnectorError)
                raise KubeflowError(f"{fault}; {TRYING_AGAIN}", sent=sent) from error
        return _read_answer(response.status, content)

    def _authorization(self) -> dict[str, str]:
        if self._token_file is None:
            return {}
        try:
            return {"Authorization": f"Bearer {self._token_file.read_text().strip()}"}
        except OSError as error:
            message = f"the operator cannot read its --kubeflow-token-file ({error}); mount the token there"
            raise KubeflowError(message, sent=False) from error


def equal_to(key: str, value: str) -> dict[str, str]:
    """A list's filter. It is quoted here and again in the URL, because Kubeflow unquotes it twice."""
    predicate = {"key": key, "operation": "EQUALS", "string_value": value}
    return {"filter": quote(orjson.dumps({"predicates": [predicate]}))}


def _read_answer(status: int, content: bytes) -> Json:
    try:
        answer = orjson.loads(content)
    except orjson.JSONDecodeError:
        answer = None
    if status == 200 and isinstance(answer, dict):
        return answer
    if status < 400:
        message = f"--kubeflow-endpoint answered {status} without JSON; point it at Kubeflow's API server"
        raise KubeflowError(message)
    words = str(answer.get("message", "")) if isinstance(answer, dict) else content.decode(errors="replace")
    words = _STACK_FRAME.sub("", words)
    is_about_account = status == 403 and "serviceaccounts" in words
    advice = _USE_ADVICE if is_about_account else _ADVICE.get(status, TRYING_AGAIN)
    raise KubeflowError(f"Kubeflow Pipelines answered {status}: {brief(words)}; {advice}", status, words)
