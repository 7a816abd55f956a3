"""The login is kubectl's, and whatever is wrong with it or with the cluster gets one line."""

import json
import os
import socket
import subprocess

import pytest
import yaml

from pipefit import Client
from tests.client.commands import SCRIPTS, Commands
from tests.harness.proxy import Proxy

COMMANDS = ["submit", "list", "get a", "outputs a", "logs a", "logs a -f", "cancel a", "rerun a"]


@pytest.fixture
def errors(capsys, namespace, pipeline):
    def of_every_command(kubeconfig):
        pipefit = Commands(capsys, kubeconfig, namespace)
        return [pipefit(*line.split(), *[pipeline][: line == "submit"]).error for line in COMMANDS]

    return of_every_command


def test_no_kubeconfig(errors, tmp_path):
    assert all("no cluster is configured" in line for line in errors(tmp_path / "absent"))


def test_a_kubeconfig_that_is_not_one(errors, tmp_path):
    (tmp_path / "broken").write_text("{")
    assert all("cannot log in with" in line for line in errors(tmp_path / "broken"))


def test_no_cluster(errors, control_plane):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{closed.getsockname()[1]}"
        lines = errors(control_plane.write_kubeconfig("closed", {"token": "x"}, server))
    assert all(f"cannot reach the cluster at {server} (Connection refused)" in line for line in lines)


def test_no_crd(errors, start_control_plane):
    empty = start_control_plane(crds=False, argo=False)
    assert all("has no SizedRun CRD" in line for line in errors(empty.kubeconfig))


def test_no_permission(errors, login_with):
    lines = errors(login_with(pods="get"))
    assert all('resource "sizedruns"' in line and "ask the cluster's administrator" in line for line in lines)


def test_stale_credentials(errors, control_plane):
    lines = errors(control_plane.write_kubeconfig("stale", {"token": "expired"}))
    assert all("refused the credentials; log in again" in line for line in lines)


def test_the_first_file_chooses_the_context_and_its_namespace(kube, tmp_path, monkeypatch, capsys):
    first, second = tmp_path / "first", tmp_path / "second"
    config = yaml.safe_load(kube.kubeconfig.read_text())
    for path in (first, second):
        context = {"name": path.name, "context": config["contexts"][0]["context"] | {"namespace": path.name}}
        path.write_text(json.dumps(config | {"contexts": [context], "current-context": path.name}))
    monkeypatch.setenv("KUBECONFIG", f"{first}{os.pathsep}{second}")

    assert (Client().namespace, Client(context="second").namespace) == ("first", "second")
    assert 'did you mean "first"' in Commands(capsys, first, "a")("list", "--context", "frist").error


def test_listing_goes_page_by_page(control_plane, client, pipeline, login_with):
    login_with(sizedruns="list")
    for number in range(6):
        client.submit(pipeline, name=f"run-{number}", labels={"sweep": "a" if number else "b"})
    with Proxy(control_plane) as proxy:
        login = control_plane.account_kubeconfig("default", client.namespace, proxy.server)
        runs = Client(kubeconfig=login).list({"sweep": "a"}, page_size=2)
    assert [run.name for run in runs] == [f"run-{number}" for number in range(1, 6)]
    assert len(proxy.seen("GET", "sizedruns")) == 3


@pytest.fixture
def shell(kube):
    def run(*command, **variables):
        path = {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", "KUBECONFIG": str(kube.kubeconfig)}
        return subprocess.run(command, env=os.environ | path | variables, capture_output=True, text=True)

    return run


def test_it_is_a_kubectl_plugin_with_completion(shell, programs, client, pipeline):
    client.submit(pipeline, name="taxi")
    kubectl, namespace = programs["kubectl"], client.namespace
    assert shell(kubectl, "pipefit", "list", "-n", namespace, "-o", "name").stdout == "taxi\n"
    offered = shell(kubectl, "__complete", "pipefit", "get", "-n", namespace, "ta").stdout
    assert offered.split() == ["taxi", ":0"]


def test_bash_completes_steps_and_stays_quiet_without_a_cluster(shell, recorded, client, tmp_path):
    recorded.finished("loop", name="a")
    line = {"_PIPEFIT_COMPLETE": "complete_bash", "COMP_WORDS": f"pipefit logs -n {client.namespace} a"}
    assert shell("pipefit", **line, COMP_CWORD="5").stdout.split() == ["each", "report"]
    lost = shell("pipefit", **line, COMP_CWORD="5", KUBECONFIG=str(tmp_path / "absent"))
    assert (lost.stdout.strip(), lost.stderr) == ("", "")
