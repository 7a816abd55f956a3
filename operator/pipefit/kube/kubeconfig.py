"""Reads kubeconfigs as kubectl does, with the `kubernetes` package as the loader.

By itself the package takes the last current-context of several files, not the first. It also ignores
`proxy-url`, stops at an empty file, and goes on anonymously when an exec plugin fails.
"""

import math
import os
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipefit.api.model import Json
from pipefit.api.problems import quote, suggest
from pipefit.kube.credentials import Credentials, trusting
from pipefit.kube.errors import LoginError
from pipefit.kube.proxies import choose_proxy


class Kubeconfig:
    def __init__(self, paths: str, context: str | None) -> None:
        self._paths, self._context = paths, context
        listed = (Path(os.path.expanduser(p)).absolute() for p in paths.split(os.pathsep) if p)  # noqa: PTH111
        existing = [path for path in listed if os.access(path, os.F_OK)]
        self.files = [path for path in existing if path.stat().st_size] or existing

    def read(self) -> Credentials:
        try:
            return self._load()
        except LoginError:
            raise
        except ImportError as error:
            raise LoginError("a kubeconfig login needs the `kubernetes` package; install it") from error
        except Exception as error:  # The loader lets errors of YAML, files and plugins through as they are.
            problem = str(error).partition("\n")[0] or type(error).__name__
            raise LoginError(f"cannot log in with {self._paths} ({problem}); check it with kubectl") from None

    def _load(self) -> Credentials:
        from kubernetes.client import Configuration
        from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

        def save_refreshed_tokens() -> None:
            with suppress(OSError):  # A mounted file is read-only.
                merged.save_changes()

        merged, loaded = KubeConfigMerger(os.pathsep.join(map(str, self.files))), Configuration()
        files = list(merged.config_files.values())
        context = self._choose_context(files)
        loader = KubeConfigLoader(
            merged.config, self._context, config_base_path=None, config_persister=save_refreshed_tokens
        )
        loader.load_and_set(loaded)
        cluster = _by_name(files, "cluster")[context["cluster"]]
        plugin = _by_name(files, "user").get(context.get("user", ""), {}).get("exec")
        # The key was renamed between releases of the package. A token file may end in a newline.
        token = (loaded.api_key.get("BearerToken") or loaded.api_key.get("authorization") or "").strip()
        if plugin and not (token or loaded.cert_file):
            raise ValueError(f"the exec plugin {quote(plugin.get('command'))} gave no credentials")
        # A plugin may be slow or ask for a password, so its answer is kept until it expires or is refused.
        lifetime = loader.expiry.timestamp() - time.time() if hasattr(loader, "expiry") else math.inf
        return Credentials(
            server=loaded.host,
            namespace=context.get("namespace") or "default",
            tls=_tls(loaded),
            authorization=token or None,
            seconds=lifetime if plugin else Credentials.seconds,
            tls_server_name=cluster.get("tls-server-name") or None,
            proxy=choose_proxy(loaded.host, cluster.get("proxy-url"), os.environ),
        )

    def _choose_context(self, files: Sequence[Json]) -> Json:
        """The first choice stays, so a later `kubectl config use-context` does not move a live login."""
        known = _by_name(files, "context")
        name = self._context or next(filter(None, (file.get("current-context") for file in files)), None)
        if not name:
            raise LoginError(f"no cluster is chosen in {self._paths}; give --context: {suggest('', known)}")
        if name not in known:
            raise LoginError(f"there is no context {quote(name)} in {self._paths}; {suggest(name, known)}")
        self._context = name
        return known[name]


def _by_name(files: Sequence[Json], kind: str) -> dict[str, Json]:
    return {e["name"]: e.get(kind) or {} for file in reversed(files) for e in file.get(f"{kind}s") or ()}


def _tls(loaded: Any) -> ssl.SSLContext:
    import certifi

    tls = trusting(loaded.ssl_ca_cert)
    if not loaded.ssl_ca_cert:  # Some builds of Python see none of the system's authorities.
        tls.load_verify_locations(certifi.where())
    if loaded.cert_file:
        tls.load_cert_chain(loaded.cert_file, loaded.key_file)
    if not loaded.verify_ssl:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    return tls
