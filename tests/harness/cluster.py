"""The sandbox's control plane with what deploy/ ships on it, and the operator under the shipped account."""

import itertools

import yaml
from prometheus_client.parser import text_string_to_metric_families
from urllib3 import request

from pipefit.sandbox import install
from pipefit.sandbox.control_plane import ControlPlane
from pipefit.sandbox.operator import OperatorProcess
from tests.harness.admin import Admin
from tests.harness.kube import Kube
from tests.harness.programs import ROOT

ACCOUNT, SYSTEM_NAMESPACE = "pipefit", "pipefit-system"

_ACCOUNT_FILES = ("operator/namespace.yaml", "operator/account.yaml")
_RBAC_FILES = ("rbac/operator.yaml", "rbac/users.yaml")
_serial = itertools.count(1)


def shipped(*paths):
    return [
        document for path in paths for document in yaml.safe_load_all((ROOT / path).read_text()) if document
    ]


class Cluster(ControlPlane):
    """`crds=False` leaves out pipefit altogether; `rbac=False` leaves its account with only the Lease."""

    def __init__(self, *api_server_flags, crds=True, policy=True, argo=True, rbac=True):
        super().__init__(*api_server_flags)
        self._crds, self._policy, self._argo, self._rbac = crds, policy, argo, rbac

    def __enter__(self):
        super().__enter__()
        try:
            self.kube = Kube(self.admin, self.kubeconfig)
            self._install()
        except BaseException:
            self.__exit__()
            raise
        return self

    def start_api_server(self):
        super().start_api_server()
        self.admin = Admin(self.admin.login)

    def install_argo(self):
        install.install_definitions(self.admin, install.argo_definitions())

    def account_kubeconfig(self, account=ACCOUNT, namespace=SYSTEM_NAMESPACE, server=None):
        user = {"token": self.kube.token(account, namespace)}
        return self.write_kubeconfig(f"kubeconfig-{next(_serial)}", user, server, namespace)

    def clear_lease(self):
        """Spares an operator the wait for the Lease that an earlier test's one left."""
        if self.kube.get("Lease", "pipefit", SYSTEM_NAMESPACE):
            self.kube.delete("Lease", "pipefit", SYSTEM_NAMESPACE)

    def _install(self):
        install.add_default_account(self.admin, "default")
        if self._argo:
            self.install_argo()
        if not self._crds:
            return
        definitions = sorted(path for path in (ROOT / "crds").glob("*.yaml") if path.stem != "kustomization")
        install.install_definitions(self.admin, shipped(*definitions))
        for name in _ACCOUNT_FILES + (_RBAC_FILES if self._rbac else ()):
            for manifest in shipped(f"deploy/{name}"):
                self.kube.create(manifest)
        if self._policy:
            install.install_policies(self.admin, shipped("deploy/admission-policy.yaml"))


class Operator(OperatorProcess):
    """The real `pipefit operator`. As a context manager it waits until it is ready, and stops it after."""

    def __init__(self, cluster, *flags, kubeconfig=None, settings=None):
        log = cluster.folder / f"operator-{next(_serial)}.log"
        super().__init__(kubeconfig or cluster.account_kubeconfig(), log, *map(str, flags), settings=settings)

    def __enter__(self):
        try:
            self.wait_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def metric(self, name, **labels):
        """The sum of the samples with this name and these labels."""
        text = request("GET", f"{self.address}/metrics", timeout=10).data.decode()
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
