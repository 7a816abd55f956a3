"""The checks of `pipefit doctor`, in the order in which a new cluster needs them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import yaml

from pipefit.api.manifests.installation import (
    ESSENTIAL,
    SCHEMA_PATH,
    UPGRADE,
    Right,
    missing_definitions,
    missing_rights,
    rights,
)
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.api.problems import listing, quote
from pipefit.client.cluster import Cluster
from pipefit.client.doctor.inspection import Deployment, Finding, Inspector, Verdict
from pipefit.client.errors import ClusterError, ForbiddenError
from pipefit.kube import kinds

OK, LIMITED, BROKEN, UNKNOWN = Verdict

_ARGO_NEEDS = {
    (3, 5): "oomRetry and memory: auto need 3.5",
    (3, 7): "oomRetry beside a retryStrategy needs 3.7",
}
_USUAL_ACCOUNTS = ("default", "pipeline-runner")


def examine(cluster: Cluster, accounts: Sequence[str] = ()) -> Iterator[tuple[str, Finding]]:
    """For runs in the cluster's default namespace. `accounts` are those of their steps."""
    cluster.get("/version")  # Without a cluster there is one error, and no table of unknowns.
    inspector = Inspector(cluster)
    checks: dict[str, Callable[[Inspector], Iterator[Finding]]] = {
        "CRDs": _definitions,
        "admission policy": _policy,
        "operator": _operator,
        "operator's rights": _operator_rights,
        "Argo": _argo,
        "steps' account": partial(_step_accounts, accounts=accounts),
        "metrics": _metrics,
        "growing in place": _resizing,
        "Kueue": _kueue,
        "Kubeflow": _kubeflow,
    }
    for name, check in checks.items():
        try:
            yield from ((name, finding) for finding in check(inspector))
        except ForbiddenError as error:
            needed = re.search(r'cannot (\w+) resource "(\S+)"', str(error))
            why = (
                f"you may not {needed[1]} {needed[2]}; ask an administrator to run this"
                if needed
                else str(error)
            )
            yield name, Finding(UNKNOWN, why)
        except ClusterError as error:
            yield name, Finding(UNKNOWN, str(error))


def _definitions(inspector: Inspector) -> Iterator[Finding]:
    faults = missing_definitions(served := inspector.served(SCHEMA_PATH) or {})
    if not served:
        yield Finding(BROKEN, "pipefit is not installed; run `kubectl apply -k deploy`, or install the chart")
    elif faults:
        yield from (Finding(LIMITED, f"{fault}; {UPGRADE}") for fault in faults.values())
    else:
        yield Finding(OK, "they have every field of this release")


def _policy(inspector: Inspector) -> Iterator[Finding]:
    spec = {"pipeline": {"inline": ""}, "resources": {"memory": "32GB"}}
    run = {
        "apiVersion": API_VERSION,
        "kind": "SizedRun",
        "metadata": {"generateName": "doctor-"},
        "spec": spec,
    }
    try:
        inspector.cluster.request("POST", inspector.cluster.path("SizedRun"), run, {"dryRun": "All"})
    except ClusterError as error:
        if "ValidatingAdmissionPolicy" not in str(error):
            raise
        yield Finding(OK, "a wrong size is refused at `kubectl apply`")
    else:
        yield Finding(
            LIMITED, "a wrong size shows only in status; apply deploy/admission-policy.yaml (Kubernetes 1.30)"
        )


def _operator(inspector: Inspector) -> Iterator[Finding]:
    if not inspector.operators:
        yield Finding(BROKEN, "it has no Deployment; install it, unless it runs outside the cluster")
    elif not (operator := inspector.operator):
        yield Finding(
            BROKEN,
            f"{inspector.operators[0].title} does not serve {inspector.namespace}; "
            "add that to its namespaces",
        )
    elif not operator.ready:
        logs = f"kubectl logs -n {operator.title.replace('/', ' deploy/')}"
        yield Finding(BROKEN, f"no pod of {operator.title} is ready; see its Events, and `{logs}`")
    else:
        yield Finding(OK, f"{operator.title} is ready, and serves {inspector.namespace}")


def _operator_rights(inspector: Inspector) -> Iterator[Finding]:
    if operator := inspector.operator:
        lacking = missing_rights(
            one for one in rights() if not inspector.may(operator.namespace, operator.account, one)
        )
        for feature, words in lacking.items():
            yield Finding(BROKEN if feature == ESSENTIAL else LIMITED, f"for {feature}, let it {words}")
        if not lacking:
            yield Finding(OK, "it has all that it can use")


def _argo(inspector: Inspector) -> Iterator[Finding]:
    served = inspector.served(f"/apis/{kinds.WORKFLOW.group}/{kinds.WORKFLOW.version}") or {}
    if not any(one["name"] == kinds.WORKFLOW.plural for one in served.get("resources", ())):
        yield Finding(BROKEN, "there is no Workflow CRD; install Argo Workflows, or Kubeflow Pipelines")
        return
    # As Argo's manifests and its chart label it.
    controllers = inspector.deployments(
        *((key, "workflow-controller") for key in ("app", "app.kubernetes.io/component"))
    )
    if not controllers:
        yield Finding(
            BROKEN, "its CRDs are there, but no Deployment of its controller; no Workflow will start"
        )
        return
    wanted = _instance_of(inspector.operator)
    found = [(one, _settings_of(inspector, one)) for one in controllers]
    chosen = [
        pair
        for pair in found
        if pair[1].get("instanceID", "") == wanted and _watches(pair[0], inspector.namespace)
    ]
    if not chosen:
        instances = listing(
            [f"{one.title} ({quote(settings.get('instanceID', ''))})" for one, settings in found]
        )
        fault = (
            f"no controller with the instance id {quote(wanted)} watches {inspector.namespace}, "
            f"of {instances}"
        )
        yield Finding(BROKEN, f"{fault}; set the operator's --instance-id, or the controller's namespace")
    for controller, settings in chosen[:1]:
        yield from _controller(controller, settings)


def _controller(controller: Deployment, settings: Json) -> Iterator[Finding]:
    if not controller.ready:
        yield Finding(BROKEN, f"no pod of {controller.title} is ready; no Workflow will start")
    elif not (number := re.match(r"v?(\d+)\.(\d+)\.", controller.tag)):
        yield Finding(
            UNKNOWN, f"{controller.title} is ready, but its image's tag {quote(controller.tag)} is no version"
        )
    elif needs := [
        text for version, text in _ARGO_NEEDS.items() if (int(number[1]), int(number[2])) < version
    ]:
        yield Finding(LIMITED, f"{controller.title} is {controller.tag}, and {listing(needs)}; upgrade it")
    else:
        yield Finding(OK, f"{controller.title} is ready, in version {controller.tag}")
    if mode := re.search("Strict|Secure", str(settings.get("workflowRestrictions"))):
        yield Finding(LIMITED, f"its {mode[0]} mode refuses a run that changes a size; use a SizedTemplate")


def _settings_of(inspector: Inspector, controller: Deployment) -> Json:
    name = next(iter(controller.flag("--configmap")), "workflow-controller-configmap")
    data: Json = (inspector.served(kinds.CONFIG_MAP.path(controller.namespace, name)) or {}).get("data") or {}
    # They are either keys of the ConfigMap, or all in one.
    with suppress(yaml.YAMLError):
        if isinstance(whole := yaml.safe_load(data.get("config", "")), dict):
            return whole
    return data


def _instance_of(operator: Deployment | None) -> str:
    return next(iter(operator.flag("--instance-id", "PIPEFIT_INSTANCE_ID") if operator else ()), "")


def _watches(controller: Deployment, namespace: str) -> bool:
    managed = controller.flag("--managed-namespace") or [controller.namespace]
    return not controller.has("--namespaced") or namespace in managed


def _step_accounts(inspector: Inspector, accounts: Sequence[str]) -> Iterator[Finding]:
    for account in accounts or _USUAL_ACCOUNTS:
        if not inspector.served(inspector.cluster.path("ServiceAccount", account)):
            if accounts or account == "default":
                yield Finding(
                    BROKEN, f"there is no ServiceAccount {account} in {inspector.namespace}; create it"
                )
            continue
        needed = (
            Right(kinds.TASK_RESULT.group, kinds.TASK_RESULT.plural, verb) for verb in ("create", "patch")
        )
        if all(inspector.may(inspector.namespace, account, right) for right in needed):
            yield Finding(OK, f"{account} may report a step's results")
        else:
            fault = (
                f"every step that runs as {account} will fail; let it create and patch workflowtaskresults"
            )
            # Runs may well use another.
            yield Finding(BROKEN if accounts else LIMITED, fault)


def _metrics(inspector: Inspector) -> Iterator[Finding]:
    without = "so a step is measured only as it ends, none grows in place, and KFP v2's are not measured"
    try:
        if inspector.served("/apis/metrics.k8s.io/v1beta1"):
            yield Finding(OK, "running steps are sampled")
        else:
            yield Finding(LIMITED, f"there is no metrics API, {without}; install metrics-server")
    except ClusterError as error:
        if error.status != 503:
            raise
        yield Finding(LIMITED, f"the metrics API does not answer, {without}; look at metrics-server")


def _resizing(inspector: Inspector) -> Iterator[Finding]:
    if any(one["name"] == "pods/resize" for one in inspector.cluster.get("/api/v1")["resources"]):
        yield Finding(OK, "the cluster can raise a running step's memory")
    else:
        yield Finding(
            LIMITED, "a step gets more memory only after a kill; growing in place needs Kubernetes 1.33"
        )


def _kueue(inspector: Inspector) -> Iterator[Finding]:
    if not inspector.served(f"/apis/{kinds.LOCAL_QUEUE.group}/{kinds.LOCAL_QUEUE.version}"):
        yield Finding(LIMITED, "spec.queue needs Kueue 0.16 or newer")
    elif queues := [
        one["metadata"]["name"] for one in inspector.cluster.items(inspector.cluster.path("LocalQueue"))
    ]:
        yield Finding(OK, f"runs can use the queue {listing(queues)}")
    else:
        yield Finding(LIMITED, f"it is installed, but {inspector.namespace} has no LocalQueue; create one")


def _kubeflow(inspector: Inspector) -> Iterator[Finding]:
    endpoint = inspector.operator and inspector.operator.flag(
        "--kubeflow-endpoint", "PIPEFIT_KUBEFLOW_ENDPOINT"
    )
    server = next(iter(inspector.deployments(("app", "ml-pipeline"))), None)
    if server and not endpoint:
        address = f"http://ml-pipeline.{server.namespace}:8888"
        yield Finding(
            LIMITED, f"it is installed, but the operator does not use it; set --kubeflow-endpoint={address}"
        )
    elif not endpoint:
        yield Finding(LIMITED, "it is not installed; only KFP v2 pipelines and spec.kubeflow need it")
    elif not server:
        yield Finding(UNKNOWN, f"the operator uses {endpoint[0]}, whose Deployment was not found; try a run")
    elif not server.ready:
        yield Finding(
            BROKEN, f"no pod of {server.title} is ready; runs through it wait as KubeflowUnavailable"
        )
    else:
        yield Finding(OK, f"{server.title} is ready, and the operator is set to use {endpoint[0]}")
