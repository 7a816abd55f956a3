"""The kinds of object that the operator touches, and their addresses."""

from dataclasses import dataclass
from urllib.parse import quote

from pipefit.api.names import GROUP, VERSION


@dataclass(frozen=True)
class Kind:
    name: str
    group: str = ""
    version: str = "v1"
    namespaced: bool = True

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = f"/apis/{self.group}/{self.version}" if self.group else f"/api/{self.version}"
        scope = f"/namespaces/{namespace}" if namespace and self.namespaced else ""
        # Names come from users' pipelines too, and must never reach another path.
        leaf = "" if name is None else "/" + (quote(name, safe="") if name.strip(".") else "%20")
        return f"{root}{scope}/{self.plural}{leaf}"


SIZED_RUN = Kind("SizedRun", GROUP, VERSION)
SIZE_PROFILE = Kind("SizeProfile", GROUP, VERSION, namespaced=False)
WORKFLOW = Kind("Workflow", "argoproj.io", "v1alpha1")
WORKFLOW_TEMPLATE = Kind("WorkflowTemplate", "argoproj.io", "v1alpha1")
CLUSTER_WORKFLOW_TEMPLATE = Kind("ClusterWorkflowTemplate", "argoproj.io", "v1alpha1", namespaced=False)
CONFIG_MAP = Kind("ConfigMap")
RESOURCE_QUOTA = Kind("ResourceQuota")
LIMIT_RANGE = Kind("LimitRange")
NODE = Kind("Node", namespaced=False)
CLAIM = Kind("PersistentVolumeClaim")
SERVICE_ACCOUNT = Kind("ServiceAccount")
POD = Kind("Pod")
EVENT = Kind("Event")
LEASE = Kind("Lease", "coordination.k8s.io")
