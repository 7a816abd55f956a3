"""Kubeconfigs, and who the API server takes kubectl and each of pipefit's transports for."""

import asyncio
import json
import os
from contextlib import closing

import aiohttp
import pytest

from pipefit import Client, ClusterError
from pipefit.kube.errors import LoginError
from pipefit.kube.login import Login
from tests.harness.cluster import Cluster
from tests.kube.identities import REVIEW, REVIEWS, Authority, user_in, who_is_the_client, who_is_the_session


@pytest.fixture(autouse=True)
def no_ambient_proxy(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def cluster(authority):
    with Cluster(f"--client-ca-file={authority.file}", crds=False, argo=False) as started:
        yield started


@pytest.fixture
def kubeconfig(cluster, tmp_path):
    """Keywords are fields of the cluster, with `_` for `-`. None leaves one out."""

    def write(file="config", user=None, **fields):
        entry = {"server": cluster.server, "certificate_authority": str(cluster.certificate)} | fields
        entry = {key.replace("_", "-"): value for key, value in entry.items() if value is not None}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": file, "cluster": entry}],
            "users": [{"name": file, "user": user or {"token": cluster.token}}],
            "contexts": [{"name": file, "context": {"cluster": file, "user": file}}],
            "current-context": file,
        }
        (tmp_path / file).write_text(json.dumps(config))
        return tmp_path / file

    return write


@pytest.fixture(params=["kubectl", "client", "operator"])
def who(request, programs, monkeypatch):
    """The user that KUBECONFIG logs in as, or None. kubectl takes each test too, so it is the oracle."""

    def kubectl():
        command = ("create", "--raw", REVIEWS, "--filename=-")
        result = programs.run("kubectl", *command, input=json.dumps(REVIEW), check=False)
        return None if result.returncode else user_in(json.loads(result.stdout))

    def client():
        with closing(Client()) as opened:
            return who_is_the_client(opened)

    async def operator():
        login = Login(None, None)
        async with login.session() as session:
            return await who_is_the_session(login, session)

    def ask(*files):
        monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
        try:
            ways = {"kubectl": kubectl, "client": client, "operator": lambda: asyncio.run(operator())}
            return ways[request.param]()
        except (ClusterError, LoginError, aiohttp.ClientError):
            return None

    return ask
