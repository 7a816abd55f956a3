import functools
import http.server
import json
import threading

import pytest
import rattler

from pipefit.sandbox import binaries
from pipefit.sandbox.process import SandboxError


@pytest.fixture
def put_on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def put(name, content):
        (tmp_path / name).write_text(content)
        (tmp_path / name).chmod(0o755)
        return tmp_path / name

    return put


@pytest.fixture
def empty_channel(tmp_path, monkeypatch):
    """A local channel that has no packages, as conda-forge has none of ours for some platforms."""
    for subdir in ("noarch", str(rattler.Subdir.current())):
        (tmp_path / "channel" / subdir).mkdir(parents=True)
        (tmp_path / "channel" / subdir / "repodata.json").write_text(json.dumps({"packages": {}}))
    monkeypatch.setattr(binaries, "CHANNEL", (tmp_path / "channel").as_uri())
    monkeypatch.setenv("PIPEFIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "channel"


def test_a_server_on_path_is_used_and_nothing_is_installed(put_on_path, empty_channel, tmp_path):
    own = put_on_path("etcd", "#!/bin/sh\necho 'etcd Version: 3.6.1'")
    assert binaries.locate("etcd") == {"etcd": own}
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("content", "objection"),
    [
        ("#!/bin/sh\necho Kubernetes v1.27.3", "it is version 1.27, and the sandbox needs 1.30 or newer"),
        ("#!/bin/sh\necho something else 9.9", "its --version is not that of kube-apiserver"),
        ("\x7fELF for another processor", "it does not run on this machine"),
    ],
)
def test_an_unfit_server_on_path_is_explained_and_passed_over(put_on_path, capsys, content, objection):
    own = put_on_path("kube-apiserver", content)
    found = binaries.locate("kube-apiserver")["kube-apiserver"]
    assert found.is_relative_to(binaries.cache_folder())
    assert f"Not using {own}: {objection}" in capsys.readouterr().err


def test_a_platform_without_binaries_is_told_so(put_on_path, empty_channel):
    with pytest.raises(
        SandboxError, match=r"has no etcd 3\.4\.16 for this platform .* put your own etcd on PATH"
    ):
        binaries.locate("etcd")


def test_a_failed_download_is_not_blamed_on_the_platform(put_on_path, empty_channel, monkeypatch, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "nothing")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        monkeypatch.setattr(binaries, "CHANNEL", f"http://127.0.0.1:{server.server_port}/channel")
        try:
            with pytest.raises(SandboxError, match=r"cannot download etcd .* check the network"):
                binaries.locate("etcd")
        finally:
            server.shutdown()


def test_a_cache_that_cannot_be_written_names_the_setting(put_on_path, monkeypatch):
    monkeypatch.setenv("PIPEFIT_CACHE_DIR", str(put_on_path("a-file", "")))
    with pytest.raises(SandboxError, match="set PIPEFIT_CACHE_DIR"):
        binaries.locate("etcd")
