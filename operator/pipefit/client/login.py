"""Finds the cluster as kubectl does, and logs in through the `kubernetes` package.

The package differs from kubectl in two ways that could reach the wrong cluster: it reads KUBECONFIG once,
when imported, and among several files it takes the last current-context, not the first.
"""

import os
from pathlib import Path
from typing import Any

from pipefit.api.problems import quote, suggest
from pipefit.client.errors import ClusterError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def log_in(kubeconfig: str | os.PathLike[str] | None, context: str | None) -> tuple[Any, str]:
    """A `kubernetes.client.Configuration`, and the namespace that the context or the pod is in."""
    from kubernetes import client, config

    given = os.fspath(kubeconfig or "") or os.environ.get("KUBECONFIG")
    paths = given or str(Path("~/.kube/config").expanduser())
    configuration = client.Configuration()
    try:
        merged = config.kube_config.KubeConfigMerger(paths)
        if merged.config is not None:
            chosen = _choose_context(list(merged.config_files.values()), context, paths)
            config.load_kube_config(paths, chosen["name"], configuration)
            return configuration, chosen["context"].get("namespace") or "default"
        if given or context or "KUBERNETES_SERVICE_HOST" not in os.environ:
            raise ClusterError(
                f"no cluster is configured: {paths} does not exist; set KUBECONFIG or --kubeconfig, "
                "or start a local one with `pipefit sandbox`"
            )
        config.load_incluster_config(configuration)
        return configuration, _POD_NAMESPACE.read_text().strip()
    except ClusterError:
        raise
    except Exception as error:  # The loader lets errors of YAML, files and plugins through as they are.
        problem = str(error).partition("\n")[0] or type(error).__name__
        raise ClusterError(f"cannot log in with {paths} ({problem}); check it with kubectl") from None


def _choose_context(files: list[dict[str, Any]], context: str | None, paths: str) -> dict[str, Any]:
    known = {entry["name"]: entry for file in reversed(files) for entry in file.get("contexts") or ()}
    name = context or next(filter(None, (file.get("current-context") for file in files)), None)
    if not name:
        raise ClusterError(f"no cluster is chosen in {paths}; give --context: {suggest('', known)}")
    if name not in known:
        raise ClusterError(f"there is no context {quote(name)} in {paths}; {suggest(name, known)}")
    return dict(known[name])
