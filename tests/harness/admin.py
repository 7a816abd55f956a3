"""pipefit's own transport, with what only tests need: any content type, text, and refusals as responses."""

from pipefit.kube.blocking import BlockingKube
from pipefit.kube.decoding import read_answer


class Admin(BlockingKube):
    """A lost connection raises urllib3's own error, so that no test takes it for a refusal."""

    def send(self, method, path, body=None, content_type="application/json"):
        response = self._send(method, path, 60, body, {"Content-Type": content_type})
        response.read(cache_content=True)
        return response

    def request(self, method, path, body=None, content_type="application/json"):
        response = self.send(method, path, body, content_type)
        if response.status >= 400:
            read_answer(response.status, response.data, response.headers)
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        return response.json() if is_json else response.data.decode(errors="replace")
