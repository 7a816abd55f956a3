"""A login that lives for long takes up new tokens and certificates, and never another cluster's."""

import asyncio
import json
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from pipefit import Client
from pipefit.kube.login import Login
from tests.kube.identities import Plugin, who_is_the_client, who_is_the_session

ACCOUNT = "system:serviceaccount:default:default"


@pytest.fixture(params=["client", "operator"])
def log_in(request):
    """Gives a function that asks who the user is, always over the same pool of connections."""

    def client(config):
        opened = stack.enter_context(Client(kubeconfig=config))
        return lambda: who_is_the_client(opened)

    def operator(config):
        async def open_session():
            return login.session()

        runner, login = stack.enter_context(asyncio.Runner()), Login(str(config), None)
        session = runner.run(open_session())
        stack.callback(lambda: runner.run(session.close()))
        return lambda: runner.run(who_is_the_session(login, session))

    with ExitStack() as stack:
        yield client if request.param == "client" else operator


@pytest.fixture
def later(monkeypatch):
    def skip(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return skip


def test_a_token_file_is_read_again_when_refused_and_when_old(log_in, kubeconfig, cluster, tmp_path, later):
    (token := tmp_path / "token").write_text("expired")
    who = log_in(kubeconfig(user={"tokenFile": str(token)}))
    token.write_text(cluster.token)
    later(1)
    assert who() == "admin"
    token.write_text(cluster.kube.token("default", "default"))
    assert who() == "admin"
    later(61)
    assert who() == ACCOUNT


def test_a_client_certificate_is_read_again(log_in, kubeconfig, authority, tmp_path, later):
    pem, yesterday = tmp_path / "user.pem", datetime.now(UTC) - timedelta(days=1)
    who = log_in(kubeconfig(user=authority.issue("expired", pem, not_after=yesterday)))
    authority.issue("ada", pem)
    later(1)
    assert who() == "ada"
    pem.write_text("half written")
    later(61)
    assert who() == "ada"
    authority.issue("grace", pem)
    later(61)
    assert who() == "grace"


def test_a_plugin_runs_again_only_once_its_token_has_expired(log_in, kubeconfig, cluster, tmp_path, later):
    plugin, expiry = Plugin(tmp_path), datetime.now(UTC) + timedelta(hours=1)
    plugin.answer(token=cluster.token, expirationTimestamp=f"{expiry:%Y-%m-%dT%H:%M:%SZ}")
    who = log_in(kubeconfig(user=plugin.user))
    plugin.answer(token=cluster.kube.token("default", "default"))
    later(1800)
    assert (who(), plugin.calls) == ("admin", 1)
    later(1801)
    assert (who(), plugin.calls) == (ACCOUNT, 2)


def test_a_switch_of_context_or_server_is_not_followed(log_in, kubeconfig, cluster, later):
    other = {"token": cluster.kube.token("default", "default")}
    config = kubeconfig()
    who = log_in(config)
    before, added = (json.loads(path.read_text()) for path in (config, kubeconfig("other", other)))
    both = {section: before[section] + added[section] for section in ("clusters", "users", "contexts")}
    config.write_text(json.dumps(added | both))
    later(61)
    assert who() == "admin"
    kubeconfig(user=other, server=f"https://localhost:{cluster.port}")
    later(61)
    assert who() == "admin"
