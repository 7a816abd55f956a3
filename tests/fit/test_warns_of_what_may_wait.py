"""Nodes, claims and service accounts can appear at any time, so their absence never rejects a run."""

import uuid

import pytest

from pipefit.sizing.fit.facts import ClusterFacts, needed_names, trim_node
from pipefit.sizing.fit.verdict import check_fit
from tests.fit.objects import EXECUTOR, node, step, verdict

GPU = "nvidia.com/gpu"
TAINT = {"key": "pool", "value": "gpu", "effect": "NoSchedule"}
NODES = [
    trim_node(node("wide", {"pool": "cpu", "cores": "32"}, cpu="31850m", memory="65123456Ki")),
    trim_node(node("deep", {"pool": "cpu", "cores": "4"}, cpu="4", memory="512Gi")),
    trim_node(node("gpus", {"pool": "gpu"}, [TAINT], cpu="8", memory="64Gi", **{GPU: "2"})),
]


def affinity(*terms):
    return {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": list(terms)}}
    }


def rule(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def warnings(*steps, **facts):
    found = verdict(*steps, **{"nodes": NODES, "executor_resources": EXECUTOR} | facts)
    assert not found.problems
    return found.warnings


@pytest.mark.parametrize(
    ("train", "says"),
    [
        (step(limits={GPU: "4"}), "needs 4 nvidia.com/gpu, the largest node has 2;"),
        (step(limits={"amd.com/gpu": "1"}), "needs 1 amd.com/gpu, which no node offers;"),
        (
            step(requests={"cpu": "31.8"}),
            "needs 31.9 CPUs, the largest node has 31.85 (counting 100m for Argo's",
        ),
        (
            step(requests={"cpu": "16", "memory": "128Gi"}),
            "needs 16.1 CPUs and 128.07Gi of memory, and no node",
        ),
        (step(nodeSelector={"pool": "tpu"}), "selects nodes labelled pool=tpu, and there is none"),
        (
            step(requests={"memory": "64Gi"}, nodeSelector={"cores": "32"}),
            "needs 64.07Gi of memory, the largest node that it selects has 62.1Gi",
        ),
        (
            step(limits={GPU: "1"}),
            "fits only on nodes with a taint that it does not tolerate, such as pool=gpu:No",
        ),
        (step(limits={GPU: "1"}, tolerations=[TAINT | {"value": "cpu"}]), "fits only on nodes with a taint"),
        (step(limits={GPU: "1"}, tolerations=[TAINT | {"effect": "NoExecute"}]), "fits only on nodes with a"),
        (step(affinity=affinity({"matchExpressions": [rule("cores", "Gt", "32")]})), "has a required node"),
        (
            step(affinity=affinity({"matchExpressions": [rule("pool", "DoesNotExist")]})),
            "has a required node",
        ),
        (
            step(affinity=affinity({"matchFields": [rule("metadata.name", "In", "gone")]})),
            "has a required node",
        ),
        (step(affinity=affinity({})), "has a required node affinity that no node meets"),
        (step(limits={"memory": "1Gi"}, max_memory="1Ti"), "at oomRetry's maxMemory needs 1.01Ti of memory"),
    ],
)
def test_a_step_that_no_node_can_hold_is_told_why(train, says):
    [warning] = warnings(train)
    assert warning.startswith(f"train {says}")


@pytest.mark.parametrize(
    "train",
    [
        step(requests={"cpu": "31.75"}),
        step(limits={GPU: "0"}),
        step(limits={GPU: "2"}, tolerations=[TAINT]),
        step(limits={GPU: "2"}, tolerations=[{"operator": "Exists"}]),
        step(limits={GPU: "2"}, tolerations=[{"key": "pool", "value": "{{inputs.parameters.pool}}"}]),
        step(limits={GPU: "{{item}}"}, nodeSelector={"pool": "{{item}}"}),
        step(
            affinity=affinity(
                {}, {"matchExpressions": [rule("cores", "Lt", "8"), rule("pool", "NotIn", "gpu")]}
            )
        ),
        step(affinity=affinity({"matchExpressions": [rule("pool", "In", "{{item}}")]})),
    ],
)
def test_a_step_that_some_node_can_hold_draws_no_comment(train):
    assert warnings(train) == []


def test_a_passing_condition_does_not_count_against_a_node_but_a_cordon_does():
    passing = [
        {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"},
        TAINT | {"effect": "PreferNoSchedule"},
    ]
    assert warnings(step(), nodes=[node(taints=passing)]) == []
    assert "node.kubernetes.io/unschedulable" in warnings(step(), nodes=[node(unschedulable=True)])[0]


def test_a_mistyped_device_is_offered_the_nearest():
    assert warnings(step(limits={"nvidia.com/gpuu": "1"}))[0].endswith('did you mean "nvidia.com/gpu"?')


def claim(name):
    return {"name": "data", "persistentVolumeClaim": {"claimName": name}}


def test_a_missing_claim_or_account_is_named():
    volumes = [claim("here"), claim("gone"), claim("{{inputs.parameters.made}}"), claim("../secrets/x")]
    steps = [step(volumes=volumes, serviceAccountName="runner"), step("report", serviceAccountName="default")]
    assert needed_names(steps) == ({"here", "gone"}, {"runner"})
    assert warnings(*steps, claims={"here"}) == [
        "train mounts the PersistentVolumeClaim gone, which does not exist; "
        "the step will wait until it is created",
        "train runs as the ServiceAccount runner, which does not exist; the step will fail without it",
    ]


def test_checks_that_could_not_be_made_are_listed_once():
    assert check_fit([step(volumes=[claim("data")]), step("report")], ClusterFacts()).warnings == [
        "the run was not checked against resourcequotas, limitranges, nodes and persistentvolumeclaims, "
        "which could not be read"
    ]
    assert warnings(step(), nodes=[]) == ["the cluster has no nodes; every step will wait until one joins"]


@pytest.fixture
def large_cluster():
    """A thousand nodes, the only large one last, and a list that grows whenever a node is looked at."""
    looks = []

    class CountedNode(dict):
        def __getitem__(self, key):
            looks.append(key)
            return super().__getitem__(key)

    nodes = [*(node(f"n{n}", cpu="4") for n in range(999)), node(uuid.uuid4().hex)]
    return [CountedNode(found) for found in nodes], looks


@pytest.mark.parametrize(("cpus", "most_looks"), [(0, 1000), (8, 2000), (100, 100_000)])
def test_a_thousand_sizes_on_a_thousand_nodes_do_not_cost_a_million_looks(large_cluster, cpus, most_looks):
    nodes, looks = large_cluster
    steps = [step(f"s{n}", {"cpu": f"{cpus * 1000 + n}m"}) for n in range(1000)]
    assert len(warnings(*steps, nodes=nodes)) == (11 if cpus == 100 else 0)
    assert 0 < len(looks) <= most_looks


@pytest.mark.parametrize("cpus", ["8", "100"])
def test_the_next_run_does_not_search_the_nodes_again(large_cluster, cpus):
    nodes, looks = large_cluster
    first = warnings(step(requests={"cpu": cpus}), nodes=nodes)
    assert len(looks) >= 1000
    looks.clear()
    after_a_heartbeat = [dict(nodes[0]), *nodes[1:]]
    assert warnings(step(requests={"cpu": cpus}), nodes=after_a_heartbeat) == first
    assert len(looks) <= 1


def test_a_node_that_joins_changes_or_leaves_counts_at_once():
    train, nodes = step(requests={"cpu": "100"}), [node("small")]
    assert warnings(train, nodes=nodes)
    nodes.append(node("large", cpu="128"))
    assert not warnings(train, nodes=nodes)
    nodes[1] = node("large", cpu="96")
    assert "the largest node has 96" in warnings(train, nodes=nodes)[0]
    nodes.pop()
    assert "the largest node has 64" in warnings(train, nodes=nodes)[0]
