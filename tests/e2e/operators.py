"""The operator under test: a pod installed from deploy/, or else a process from this work tree.

Both have the shipped account's rights, and both take settings as `instance_id="x"` for PIPEFIT_INSTANCE_ID.
"""

import fcntl
import json
import os
from contextlib import contextmanager

from pipefit.sandbox.operator import OperatorProcess
from tests.e2e.cluster import account_kubeconfig
from tests.harness.cluster import ACCOUNT, SYSTEM_NAMESPACE
from tests.harness.kube import eventually
from tests.harness.programs import ROOT

_WITHOUT_POD = ("admission-policy.yaml", "operator/namespace.yaml", "operator/account.yaml", "rbac")
_POD_LABEL = "app.kubernetes.io/name=pipefit"


def _environment(settings):
    return {f"PIPEFIT_{name.upper()}": str(value) for name, value in settings.items() if value}


@contextmanager
def _locked(path, mode):
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield file


class ProcessOperator:
    """Serves one namespace, so that several people can test their work trees on one cluster."""

    def __init__(self, kube, folder, **settings):
        self._kube, self._folder, self._settings = kube, folder, settings
        self._log = folder / "operator.log"

    def __enter__(self):
        apply = ("apply", "--server-side", "--force-conflicts")
        self._kube.kubectl(*apply, f"--kustomize={ROOT / 'crds'}")
        self._kube.kubectl(*apply, *(f"--filename={ROOT / 'deploy' / name}" for name in _WITHOUT_POD))
        self._kubeconfig = account_kubeconfig(
            self._kube, ACCOUNT, SYSTEM_NAMESPACE, self._folder / "kubeconfig"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, **settings):
        self._process = OperatorProcess(
            self._kubeconfig, self._log, settings=_environment(self._settings | settings)
        )
        self._process.wait_ready()

    def stop(self):
        self._process.stop()

    @property
    def pid(self):
        return self._process.pid

    def kill(self):
        self._process.kill()

    def restart(self, **settings):
        self.stop()
        self.start(**settings)

    def output(self):
        return self._process.output()

    @contextmanager
    def in_use(self, alone):
        yield


class PodOperator:
    """One Deployment for all of pytest's workers, which agree on its use through locks in `folder`."""

    def __init__(self, kube, folder, image, **settings):
        self._kube, self._folder, self._image, self._settings = kube, folder, image, settings
        self._installed = folder / "installed"

    def __enter__(self):
        with _locked(self._folder / "install.lock", fcntl.LOCK_EX):
            users = int(self._installed.read_text()) if self._installed.exists() else 0
            if not users:
                self.start()
            self._installed.write_text(str(users + 1))
        return self

    def __exit__(self, *_):
        with _locked(self._folder / "install.lock", fcntl.LOCK_EX):
            users = int(self._installed.read_text()) - 1
            self._installed.write_text(str(users))
            if not users:
                self._kube.delete("Deployment", "pipefit", SYSTEM_NAMESPACE)

    def start(self, **settings):
        overlay = self._folder / "overlay"
        overlay.mkdir(exist_ok=True)
        (overlay / "kustomization.yaml").write_text(json.dumps(self._overlay(overlay, settings)))
        self._kube.kubectl("apply", "-k", overlay)
        self._kube.kubectl("rollout", "status", "deployment/pipefit", f"--namespace={SYSTEM_NAMESPACE}")

    def stop(self):
        self._kube.patch("Deployment", "pipefit", SYSTEM_NAMESPACE, {"spec": {"replicas": 0}})
        eventually(lambda: not self.pods(), 120, lambda: "the operator's pod is still there")

    def restart(self, **settings):
        self.stop()
        self.start(**settings)

    def pods(self):
        return self._kube.list("Pod", SYSTEM_NAMESPACE, labels=_POD_LABEL)

    def output(self):
        arguments = ("logs", f"--namespace={SYSTEM_NAMESPACE}", f"--selector={_POD_LABEL}", "--tail=60")
        return self._kube.kubectl(*arguments, check=False).stdout

    def in_use(self, alone):
        return _locked(self._folder / "use.lock", fcntl.LOCK_EX if alone else fcntl.LOCK_SH)

    def _overlay(self, folder, settings):
        variables = _environment(self._settings | settings)
        container = {
            "name": "operator",
            "image": self._image,
            "env": [{"name": name, "value": value} for name, value in variables.items()],
        }
        patch = {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "pipefit", "namespace": SYSTEM_NAMESPACE},
            "spec": {"template": {"spec": {"containers": [container]}}},
        }
        return {
            "resources": [os.path.relpath(ROOT / "deploy", folder)],
            "patches": [{"patch": json.dumps(patch)}],
        }
