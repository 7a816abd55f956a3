"""kubectl, the client and the operator's session take the same kubeconfig to the same place."""

import base64
import os
import shutil

import pytest

from pipefit import Client, ClusterError
from pipefit.kube import login
from pipefit.kube.proxies import choose_proxy
from tests.harness.cluster import Operator
from tests.harness.tunnel import Tunnel
from tests.kube.identities import Plugin, who_is_the_client

# A name in the API server's certificate.
TLS_NAME = "kubernetes.default.svc"


@pytest.fixture
def unlisted(cluster):
    """Linux takes this address to loopback, but it is neither in the certificate nor exempt from proxies."""
    return f"https://0.0.0.0:{cluster.port}"


@pytest.fixture
def tunnel(cluster):
    with Tunnel(cluster) as started:
        yield started


def test_the_first_file_chooses_the_cluster(who, kubeconfig, bare_control_plane, tmp_path):
    here, there = kubeconfig(), bare_control_plane.account_kubeconfig()
    (tmp_path / "empty").touch()
    assert who(here, there) == "admin"
    assert who(there, here) == "system:serviceaccount:pipefit-system:pipefit"
    assert who(tmp_path / "absent", tmp_path / "empty", here, there) == "admin"


def test_the_first_file_defines_a_name(who, kubeconfig, authority, tmp_path):
    first = kubeconfig(user=authority.issue("ada", tmp_path / "ada.pem")).rename(tmp_path / "first")
    assert (who(first, second := kubeconfig()), who(second, first)) == ("ada", "admin")


def test_a_certificate_that_needs_tls_server_name(who, kubeconfig, unlisted):
    assert who(kubeconfig(server=unlisted)) is None
    assert who(kubeconfig(server=unlisted, tls_server_name=TLS_NAME)) == "admin"
    assert who(kubeconfig(tls_server_name="another.example")) is None


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_an_unknown_authority_needs_insecure_skip_tls_verify(who, kubeconfig):
    assert who(kubeconfig(certificate_authority=None)) is None
    assert who(kubeconfig(certificate_authority=None, insecure_skip_tls_verify=True)) == "admin"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_proxy_url_holds_whatever_the_environment_says(who, kubeconfig, cluster, monkeypatch, scheme):
    monkeypatch.setenv("NO_PROXY", "*")
    with Tunnel(cluster, scheme) as tunnel:
        assert who(kubeconfig(proxy_url=tunnel.url.replace("//", "//ada:p%40ss@"))) == "admin"
    account = f"Basic {base64.b64encode(b'ada:p@ss').decode()}"
    assert set(tunnel.asked) == {(cluster.server.removeprefix("https://"), account)}


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ("HTTPS_PROXY={url}", True),
        ("https_proxy={address}", True),
        ("HTTP_PROXY={url} ALL_PROXY={url}", False),
        ("HTTPS_PROXY={url} NO_PROXY=*", False),
        ("HTTPS_PROXY={url} no_proxy=a.example,0.0.0.0/8", False),
        ("HTTPS_PROXY={url} NO_PROXY=0.0.0.0:{port}", False),
        ("HTTPS_PROXY={url} NO_PROXY=0.0.0.0:1,10.0.0.0/8,.0,", True),
        ("HTTPS_PROXY={url} NO_PROXY=a.example no_proxy=*", True),
    ],
)
def test_the_environments_proxy(who, kubeconfig, cluster, unlisted, tunnel, monkeypatch, variables, proxied):
    values = {"url": tunnel.url, "address": tunnel.url.removeprefix("http://"), "port": cluster.port}
    for setting in variables.format(**values).split():
        monkeypatch.setenv(*setting.split("="))
    assert who(kubeconfig()) == "admin" and not tunnel.asked, "loopback is never proxied"
    assert who(kubeconfig(server=unlisted, tls_server_name=TLS_NAME)) == "admin"
    assert bool(tunnel.asked) == proxied


@pytest.mark.parametrize(
    ("exempt", "direct"),
    [
        ("corp.example", {"corp.example", "api.corp.example"}),
        (".corp.example", {"api.corp.example"}),
        ("*.CORP.example", {"api.corp.example"}),
        ("corp.example:6443, api.corp.example:443", {"api.corp.example"}),
        ("fd00::/8", {"[fd00::1]"}),
        ("[fd00::1]:443", {"[fd00::1]"}),
        ("", set()),
    ],
)
def test_no_proxy_by_name(exempt, direct):
    hosts = ("corp.example", "api.corp.example", "notcorp.example", "rooted.example.", "[fd00::1]")
    variables = {"HTTPS_PROXY": "proxy.example", "NO_PROXY": exempt}
    assert {host for host in hosts if not choose_proxy(f"https://{host}", None, variables)} == direct


def test_a_socks_proxy_is_refused_by_name(kubeconfig):
    with pytest.raises(ClusterError, match=r"^proxy-url: a socks5 proxy is not supported; use an http"):
        Client(kubeconfig=kubeconfig(proxy_url="socks5://127.0.0.1:1080"))


def test_a_proxy_that_is_down_is_named_and_its_password_is_not(kubeconfig, cluster):
    with Tunnel(cluster) as tunnel:
        client = Client(kubeconfig=kubeconfig(proxy_url=tunnel.url.replace("//", "//ada:secret@")))
    with pytest.raises(ClusterError, match=r"\(at the proxy: Connection refused\)") as caught:
        who_is_the_client(client)
    assert "secret" not in str(caught.value)


def test_a_token_file_beside_the_kubeconfig(who, kubeconfig, cluster, tmp_path):
    (tmp_path / "token").write_text(f"{cluster.token}\n")
    assert who(kubeconfig(user={"tokenFile": "token"})) == "admin"


def test_an_exec_plugin(who, kubeconfig, cluster, authority, tmp_path):
    plugin = Plugin(tmp_path)
    config = kubeconfig(user=plugin.user)
    assert who(config) is None
    plugin.answer(token=cluster.token)
    assert who(config) == "admin"
    authority.issue("ada", pem := tmp_path / "ada.pem")
    plugin.answer(clientCertificateData=pem.read_text(), clientKeyData=pem.read_text())
    assert who(config) == "ada"


def test_a_failed_plugin_is_named(kubeconfig, tmp_path):
    with pytest.raises(ClusterError, match=r"the exec plugin .* gave no credentials"):
        Client(kubeconfig=kubeconfig(user=Plugin(tmp_path).user))


def test_in_a_pod(kubeconfig, cluster, tunnel, tmp_path, monkeypatch):
    shutil.copy(cluster.certificate, tmp_path / "ca.crt")
    (tmp_path / "token").write_text(cluster.kube.token("default", "default"))
    (tmp_path / "namespace").write_text("team")
    monkeypatch.setattr(login, "_SERVICE_ACCOUNT", tmp_path)
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.port)}
    for name, value in (pod | {"HOME": str(tmp_path), "KUBECONFIG": str(kubeconfig())}).items():
        monkeypatch.setenv(name, value)
    assert who_is_the_client(Client()) == "admin"
    assert login.Login(None, None).namespace == "team", "the operator prefers its pod's account"

    monkeypatch.delenv("KUBECONFIG")
    assert Client().namespace == "team"
    assert who_is_the_client(Client()) == "system:serviceaccount:default:default"

    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "0.0.0.0")
    monkeypatch.setenv("HTTPS_PROXY", tunnel.url)
    assert login.Login(None, None).credentials().proxy is None


def test_the_whole_operator_follows_the_first_file_through_its_proxy(bare_control_plane, kubeconfig):
    """The second file's cluster has no CRDs, so an operator that went there would never be ready."""
    target = bare_control_plane
    with Tunnel(target) as tunnel:
        first = kubeconfig(
            "first",
            {"token": target.kube.token("pipefit", "pipefit-system")},
            server=f"https://0.0.0.0:{target.port}",
            certificate_authority=str(target.certificate),
            tls_server_name=TLS_NAME,
            proxy_url=tunnel.url,
        )
        settings = {"KUBECONFIG": f"{first}{os.pathsep}{kubeconfig('second')}"}
        namespace = target.kube.new_namespace()
        with Operator(target, "--kubeconfig=", f"--namespace={namespace}", settings=settings) as operator:
            assert operator.probe("/readyz") == 200 and tunnel.asked
