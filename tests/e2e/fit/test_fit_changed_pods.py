"""A mutating webhook, served by this test for its own namespace, cuts a step's CPU without a word."""

import base64
import ipaddress
import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.e2e.cluster import setting
from tests.e2e.runs import resources
from tests.fit.objects import container
from tests.fit.runs import condition, event
from tests.harness.kube import eventually
from tests.harness.pipelines import dag, step, task, workflow


class CutsCpu(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        patch = [
            {"op": "add", "path": f"/spec/containers/{index}/resources/requests/cpu", "value": "10m"}
            for index, found in enumerate(request["object"]["spec"]["containers"])
            if found["name"] == "main"
        ]
        change = {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        answer = review | {"response": {"uid": request["uid"], "allowed": True, **change}}
        self.wfile.write(json.dumps(answer).encode())


def self_signed(address):
    """A certificate and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=webhook")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(Encoding.PEM), key.private_bytes(
        Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
    )


@pytest.fixture
def webhook_server(tmp_path):
    """The `clientConfig` that reaches it."""
    address = setting("HOST_ADDRESS")
    if not address:
        pytest.skip(
            "set PIPEFIT_E2E_HOST_ADDRESS to an IP address of this machine that the API server reaches"
        )
    certificate, key = self_signed(address)
    (tmp_path / "server.pem").write_bytes(certificate + key)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    with ThreadingHTTPServer((address, 0), CutsCpu) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "url": f"https://{address}:{server.server_port}",
            "caBundle": base64.b64encode(certificate).decode(),
        }
        server.shutdown()


@pytest.fixture
def webhook(kube, namespace, webhook_server):
    hook = {
        "name": "cpu.example.com",
        "clientConfig": webhook_server,
        "rules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}
        ],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    kind = "MutatingWebhookConfiguration"
    kube.create({"kind": kind, "metadata": {"name": namespace}, "webhooks": [hook]})
    probe = {"kind": "Pod", "metadata": {"name": "probe"}}
    probe["spec"] = {"containers": [container(requests={"cpu": "1"}, image="none")]}
    try:
        eventually(lambda: resources(kube.create(probe, namespace, dry_run=True))["requests"]["cpu"] == "10m")
        yield
    finally:
        kube.delete(kind, namespace)


@pytest.mark.usefixtures("webhook")
def test_a_pod_that_a_webhook_changed_is_reported(kube, namespace, runs):
    runs.submit(workflow(dag("main", task("train")), step("train")), resources={"cpu": "50m"})
    found = condition(runs.wait("Succeeded"), "ResourcesAsRequested")
    pod = runs.pods()["train"]["metadata"]["name"]
    assert (found["status"], found["message"]) == (
        "False",
        f"the pod {pod} of train has requests.cpu 10m instead of 50m",
    )
    assert event(kube, namespace, "ResourcesDiffer")["message"] == found["message"]
