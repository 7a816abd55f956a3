"""The kinds that pipefit reads and writes. The runtime may not import this: it knows none of them."""

from pipefit.api.names import GROUP, KUEUE_GROUP, VERSION
from pipefit.kube.kind import Kind

SIZED_RUN = Kind("SizedRun", GROUP, VERSION)
SIZE_PROFILE = Kind("SizeProfile", GROUP, VERSION, namespaced=False)
SIZE_HISTORY = Kind("SizeHistory", GROUP, VERSION)
SIZED_TEMPLATE = Kind("SizedTemplate", GROUP, VERSION)
SCHEDULE = Kind("SizedRunSchedule", GROUP, VERSION)
SWEEP = Kind("SizedRunSweep", GROUP, VERSION)
WORKFLOW = Kind("Workflow", "argoproj.io", "v1alpha1")
WORKFLOW_TEMPLATE = Kind("WorkflowTemplate", "argoproj.io", "v1alpha1")
CLUSTER_WORKFLOW_TEMPLATE = Kind("ClusterWorkflowTemplate", "argoproj.io", "v1alpha1", namespaced=False)
CRON_WORKFLOW = Kind("CronWorkflow", "argoproj.io", "v1alpha1")
TASK_RESULT = Kind("WorkflowTaskResult", "argoproj.io", "v1alpha1")
CONFIG_MAP = Kind("ConfigMap")
RESOURCE_QUOTA = Kind("ResourceQuota")
LIMIT_RANGE = Kind("LimitRange")
NODE = Kind("Node", namespaced=False)
CLAIM = Kind("PersistentVolumeClaim")
SERVICE_ACCOUNT = Kind("ServiceAccount")
POD = Kind("Pod")
LOCAL_QUEUE = Kind("LocalQueue", KUEUE_GROUP, "v1beta2")
PRIORITY_CLASS = Kind("WorkloadPriorityClass", KUEUE_GROUP, "v1beta2", namespaced=False)
KUEUE_WORKLOAD = Kind("Workload", KUEUE_GROUP, "v1beta2")

BY_NAME = {kind.name: kind for kind in globals().values() if isinstance(kind, Kind)}
