"""The real operator under the shipped RBAC: it is refused nothing, and uses all that it is granted."""

import json
import re
from functools import partial

from pipefit.api.names import KUBEFLOW_FINALIZER, STARTER_KINDS
from tests.controller.argo_stand_in import ArgoStandIn, recorded_pipeline
from tests.controller.node_stand_ins import RunningStepStandIn, metrics_api_stand_in
from tests.controller.runs import Runs
from tests.deploy.manifests import CHART, kustomize, pod_of
from tests.harness.cluster import SYSTEM_NAMESPACE
from tests.harness.kube import eventually
from tests.harness.programs import ROOT
from tests.harness.proxy import Proxy
from tests.queues.kueue_stand_in import KueueStandIn
from tests.starting.objects import answered, schedule, sweep, template

_ADDRESS = re.compile(r"/(?:api|apis/([^/]+))/[^/]+(?:/namespaces/[^/]+)?/(\w+)(/[^/]+)?(/\w+)?")
_VERBS = {"GET": "get", "POST": "create", "PUT": "update"}


def granted(manifests):
    roles = [m for (_, _, name), m in manifests.items() if name in ("pipefit-operator", "pipefit-lease")]
    rules = [rule for role in roles for rule in role.get("rules", [])]
    return {
        (g, r, v)
        for rule in rules
        for g in rule["apiGroups"]
        for r in rule["resources"]
        for v in rule["verbs"]
    }


def used(proxy):
    rights = set()
    for call in proxy.seen(".*", ""):
        if address := _ADDRESS.fullmatch(call.path):  # Anything else is discovery.
            group, resource, name, subresource = address.groups("")
            verb = "list" if call.verb == "GET" and not name else _VERBS.get(call.verb, call.verb.lower())
            rights.add((group, resource + subresource, verb))
    return rights


def as_deployed(start_operator, cluster, pod, namespace, server=None):
    """With the pod's account, arguments and environment. Its HTTP address is overridden by a flag."""
    (container,) = pod["containers"]
    settings = {entry["name"]: entry.get("value", namespace) for entry in container["env"]}
    settings["PIPEFIT_SAMPLE_SECONDS"] = "0.1"
    kubeconfig = cluster.account_kubeconfig(pod["serviceAccountName"], namespace, server)
    return start_operator(cluster, *container["args"][1:], kubeconfig=kubeconfig, settings=settings)


def test_it_uses_every_right_that_it_has_and_needs_no_other(bare_control_plane, start_operator):
    kube, manifests = bare_control_plane.kube, kustomize("deploy")
    runs = Runs(kube)
    bare_control_plane.clear_lease()
    with metrics_api_stand_in(bare_control_plane), Proxy(bare_control_plane) as proxy:
        as_deployed(start_operator, bare_control_plane, pod_of(manifests), SYSTEM_NAMESPACE, proxy.server)
        # After a failed write it reads the run again.
        proxy.inject(".*", "/status$", 503, times=1)
        step = RunningStepStandIn(runs, "sampled")
        step.use("31Mi")
        eventually(lambda: step.resources()["limits"]["memory"] != "32Mi")
        step.put_in_force()
        runs.create("a", pipeline={"configMapRef": {"name": "absent"}})
        runs.create("b", pipeline={"workflowTemplateRef": {"name": "absent"}})
        runs.create("c", pipeline={"workflowTemplateRef": {"name": "absent", "clusterScope": True}})
        runs.create("d", resources={"profile": "absent"})
        with_claim = (ROOT / "tests/inputs/kfp1-pvc-parameter.yaml").read_text()
        runs.create(
            "e", pipeline={"inline": with_claim}, parameters={"s": "absent"}, serviceAccountName="absent"
        )

        status = runs.submit(pipeline=recorded_pipeline("single"), workflowTTLSeconds=0)
        ArgoStandIn(kube, runs.namespace, status["workflowName"], "single").finish()
        runs.wait("Succeeded", workflowRemoved=True)
        kube.patch("SizedRun", "run", runs.namespace, {"metadata": {"finalizers": [KUBEFLOW_FINALIZER]}})
        kube.delete("SizedRun", "run", runs.namespace)
        kube.wait_gone("SizedRun", "run", runs.namespace)

        # The first makes a SizeHistory, and the second adds to it.
        for name in ("first", "second"):
            runs.start("measured", name).finish()
            runs.wait("Failed", name)

        # A retry removes the failed step's pod, and what that had reported.
        (failed,) = (one for one in runs.wait(name="first")["steps"] if one["name"] == "check")
        pod = {
            "metadata": {"name": failed["podName"]},
            "spec": {"containers": [{"name": "main", "image": "a"}]},
        }
        kube.create(pod | {"kind": "Pod"}, runs.namespace)
        runs.edit("first", retryToken="1")
        runs.wait("Submitted", "first", attempt=2, cause="Retry")
        assert kube.get("Pod", failed["podName"], runs.namespace) is None

        kueue = KueueStandIn(bare_control_plane, runs.namespace)
        kueue.add("LocalQueue", "team")
        kueue.add("WorkloadPriorityClass", "low")
        runs.submit("queued", queue={"name": "team", "priorityClass": "low"})

        kube.create(sweep(matrix={"parameters": {"rate": [1]}}), runs.namespace)
        answered(kube, runs.namespace, kube.create(template(), runs.namespace), reason="Sized")
        kube.patch("SizedTemplate", "sized", runs.namespace, {"spec": {"resources": {"cpu": 1}}})
        past = {"from": "2026-03-01", "to": "2026-03-01"}
        made = schedule(backfill=past, scheduledTimeParameter="day", failedRunsHistoryLimit=0)
        answered(kube, runs.namespace, kube.create(made, runs.namespace), lambda status: status["active"])
        runs.edit("nightly-20260301-0230", cancel=True)
        kube.patch("SizedRunSchedule", "nightly", runs.namespace, {"spec": {"backfill": None}})
        # It reads one of these again only after a failed write, and only if no watch has brought news since.
        for kind, name in zip(STARTER_KINDS, ("sized", "nightly", "grid"), strict=True):
            proxy.inject(".*", f"/{kind.lower()}s/.*/status$", 503)
            kube.patch(
                kind,
                name,
                runs.namespace,
                {"spec": {"measure": False} if name == "sized" else {"suspend": True}},
            )
            eventually(partial(proxy.seen, "GET", f"/{kind.lower()}s/{name}$"))
            proxy.heal()

        # Kubernetes lets every account ask what it may do, as the operator does at its start.
        rights = granted(manifests) | {("authorization.k8s.io", "selfsubjectaccessreviews", "create")}
        eventually(lambda: used(proxy) == rights, describe=lambda: used(proxy) ^ rights)
        assert proxy.seen(".*", "", 403) == []
        runs.kube.delete("SizedRun", "sampled", runs.namespace)


def test_with_roles_only_it_serves_its_namespaces_and_says_what_it_cannot_read(
    bare_control_plane, start_operator, programs
):
    kube = bare_control_plane.kube
    home, first, second, foreign = (Runs(kube) for _ in range(4))

    # The person who installs it has no right outside these three namespaces either.
    for runs in (home, first, second):
        binding = {
            "kind": "RoleBinding",
            "metadata": {"name": "installer"},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": home.namespace}],
        }
        kube.create(binding, runs.namespace)
    values = {part: {"install": False} for part in ("crds", "admissionPolicy", "userRoles")}
    values["namespaces"] = [first.namespace, second.namespace]
    login = f"--kubeconfig={bare_control_plane.account_kubeconfig('default', home.namespace)}"
    programs.run("helm", "install", "pipefit", CHART, login, "--values=-", input=json.dumps(values))

    pod = kube.get("Deployment", "pipefit", home.namespace)["spec"]["template"]["spec"]
    operator = as_deployed(start_operator, bare_control_plane, pod, home.namespace)
    foreign.create()
    first.submit()
    second.submit()
    first.create("wide", pipeline={"workflowTemplateRef": {"name": "shared", "clusterScope": True}})
    assert "may not read ClusterWorkflowTemplate shared" in first.wait("Pending", name="wide")["message"]
    assert "phase" not in foreign.get().get("status", {})
    assert operator.probe("/readyz") == 200
