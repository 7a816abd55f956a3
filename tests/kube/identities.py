"""Ways to be somebody, and to ask the API server who that is."""

import json
import sys

import trustme

REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}

_PLUGIN = """
import pathlib, sys
answer = pathlib.Path(sys.argv[1])
with answer.with_suffix(".calls").open("a") as calls:
    calls.write(".")
print(answer.read_text())
"""


def user_in(review):
    return review["status"]["userInfo"]["username"]


def who_is_the_client(client):
    return user_in(client.cluster.request("POST", REVIEWS, REVIEW))


async def who_is_the_session(login, session):
    async with session.post(login.server + REVIEWS, json=REVIEW, raise_for_status=True) as response:
        return user_in(await response.json())


class Authority:
    def __init__(self, folder):
        self._issuer, self.file = trustme.CA(), folder / "ca.crt"
        self._issuer.cert_pem.write_to_path(self.file)

    def issue(self, name, file, **validity):
        """A kubeconfig's user, whose certificate and key are in `file`."""
        issued = self._issuer.issue_cert(f"{name}.example", common_name=name, **validity)
        issued.private_key_and_cert_chain_pem.write_to_path(file)
        return {"client-certificate": str(file), "client-key": str(file)}


class Plugin:
    """An exec plugin that prints what it was last told to, and fails before that."""

    version = "client.authentication.k8s.io/v1"

    def __init__(self, folder):
        self._answer = folder / "plugin.json"
        command = {"command": sys.executable, "args": ["-c", _PLUGIN, str(self._answer)]}
        self.user = {"exec": {"apiVersion": self.version, "interactiveMode": "Never", **command}}

    def answer(self, **status):
        credential = {"apiVersion": self.version, "kind": "ExecCredential", "status": status}
        self._answer.write_text(json.dumps(credential))

    @property
    def calls(self):
        return len(self._answer.with_suffix(".calls").read_text())
