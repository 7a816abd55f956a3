"""Which container gets a workload's size, what moves with it, and what is said of the rest."""

import json

import pytest
import yaml

from pipefit.api.reasons import Reason
from pipefit.cli.output.size_changes import change_rows
from tests.sizing.workflows import GPU, refusal, rendered, sized
from tests.workloads.manifests import ONE_GPU, at, launching, manifest, pod, sized_spec, sized_text
from tests.workloads.test_fit_status_and_retries import work_of

DEFAULT = "kubectl.kubernetes.io/default-container"
GROUP = "rayClusterSpec.workerGroupSpecs.0"
PARAMETER = "{{workflow.parameters.p}}"


def edited(kind, path, **fields):
    written = manifest(kind)
    at(written["spec"], path).update(fields)
    return written


def warnings(written, steps, given=None, **spec):
    return rendered(launching(written, given), steps=steps, **spec).warnings


def template(names, with_gpus, default=None):
    containers = [{"name": name, "resources": ONE_GPU if name in with_gpus else {}} for name in names.split()]
    return {
        "metadata": {"annotations": {DEFAULT: default} if default else {}},
        "spec": {"containers": containers},
    }


@pytest.mark.parametrize(
    ("pods", "chosen", "is_guess"),
    [
        (template("proxy main", ["proxy"], "proxy"), "main", False),
        (template("proxy train", ["proxy"], "train"), "train", False),
        (template("proxy train", ["train"]), "train", False),
        (template("proxy train", []), "proxy", True),
        (template("proxy train", ["proxy", "train"]), "proxy", True),
    ],
)
def test_the_container_to_size_stays_the_same_when_its_gpus_go(pods, chosen, is_guess):
    written, size = manifest("Job", template=pods), {"cpu": 7, "gpu": 0}
    result = rendered(launching(written), steps={"launch": size})
    containers = at(sized_spec(written, **size), "template.spec.containers")
    assert [one["name"] for one in containers if at(one, "resources.requests.cpu") == "7"] == [chosen]
    assert [one["name"] for one in containers if "env" in one] == [chosen]
    assert result.steps[-1].pods.container == chosen
    assert ['goes to "proxy"' in one and DEFAULT in one for one in result.warnings] == [True] * is_guess
    assert work_of(result.documents[0], "launch") == work_of(launching(written), "launch")


def test_rays_container_is_the_first():
    written = edited("RayJob", GROUP, template=template("ray main", ["main"], "main"))
    assert at(sized_spec(written, cpu=7), f"{GROUP}.template.spec.containers.0.resources.requests.cpu") == "7"


def job_set(variable):
    pods = pod()
    pods["spec"]["containers"][0]["env"] = [{"name": variable, "value": "2"}]
    jobs = [
        {"name": name, "replicas": 1, "template": {"spec": {"template": pods}}}
        for name in ("control", "worker")
    ]
    return manifest("JobSet", replicatedJobs=jobs)


def test_a_job_sets_control_stays_at_one_pod_and_metaflow_counts_its_own():
    jobs = sized_spec(job_set("OTHER"), replicas=4)["replicatedJobs"]
    assert [job["replicas"] for job in jobs] == [1, 4]
    for key in ("launch", "launch/worker"):
        assert "num_parallel" in str(
            refusal(launching(job_set("MF_WORLD_SIZE")), steps={key: {"replicas": 4}})
        )
    assert warnings(job_set("MF_WORLD_SIZE"), {"launch": {"gpu": 2}}) == []


@pytest.mark.parametrize("trainer", [{}, {"resourcesPerNode": {"limits": {GPU: 2}}}])
def test_a_train_job_overrules_its_runtimes_gpus_and_warns_of_a_new_block(trainer):
    written = manifest("TrainJob", trainer=trainer)
    amounts = sized_spec(written, gpu=0)["trainer"]["resourcesPerNode"]
    assert amounts == {"requests": {GPU: "0"}, "limits": {GPU: "0"}}
    found = warnings(written, {"launch": {"memory": "64Gi"}})
    assert ["before Trainer 2.3" in one for one in found] == ([] if trainer else [True])
    assert warnings(written, {"launch": {"replicas": 2}}) == []


AMOUNT, VENDOR = (f"spark.executor.resource.gpu.{field}" for field in ("amount", "vendor"))
TASK = {"spark.task.resource.gpu.amount": "1"}


@pytest.mark.parametrize(
    ("size", "settings"),
    [
        ({"gpu": 0}, {AMOUNT: "0", VENDOR: "amd.com"}),
        ({"gpu": 4}, {AMOUNT: "4", VENDOR: "amd.com"} | TASK),
        ({"gpuResource": GPU}, {AMOUNT: "2", VENDOR: "nvidia.com"} | TASK),
    ],
)
def test_gpus_that_only_sparks_settings_state_are_sized(size, settings):
    written = manifest(
        "SparkApplication", executor={"cores": 1}, sparkConf={AMOUNT: "2", VENDOR: "amd.com"} | TASK
    )
    assert sized_spec(written, **size)["sparkConf"] == settings
    document = launching(written)
    assert work_of(sized(document, steps={"launch": size}), "launch") == work_of(document, "launch")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"executor": {"template": pod()}}, "state them in spec.executor.gpu"),
        ({"sparkConf": {AMOUNT: "1", VENDOR: "nvidia.com"}}, "a resource named gpu"),
    ],
)
def test_gpus_that_spark_would_add_to_the_runs_are_refused(changes, words):
    size = {"gpu": 1, "gpuResource": "nvidia.com/mig-1g.5gb"}
    assert words in str(refusal(launching(manifest("SparkApplication", **changes)), steps={"launch": size}))


def test_a_spark_role_leaves_every_selector_and_the_other_keeps_them():
    settings = {"spark.kubernetes.node.selector.a": "1", "spark.kubernetes.executor.node.selector.b": "2"}
    written = manifest("SparkApplication", sparkConf=settings, executor={"template": pod()})
    spec = sized_spec(written, inheritPlacement=False)
    assert spec["sparkConf"] == {"spark.kubernetes.driver.node.selector.a": "1"}
    assert "nodeSelector" not in json.dumps(spec["executor"])
    both = sized_text(written, {"launch/*": {"inheritPlacement": False}})
    assert "selector" not in both.lower()
    assert work_of(launching(both), "launch") == work_of(launching(written), "launch")


@pytest.mark.parametrize(
    ("processes", "steps", "told"),
    [
        ("1", {"launch/Master": {"gpu": 0}, "launch/Worker": {"gpu": 8}}, "nprocPerNode is 8"),
        ("8", {"launch": {"gpu": 0}}, "nprocPerNode is 8"),
        ("gpu", {"launch": {"gpu": 0}}, "nprocPerNode is gpu"),
        ("1", {"launch": {"gpu": 0}}, None),
    ],
)
def test_several_processes_in_a_pod_without_gpus_are_a_warning(processes, steps, told):
    found = warnings(manifest("PyTorchJob", nprocPerNode=processes), steps)
    assert ["launch/Master" in one and told in one for one in found] == ([True] if told else [])


@pytest.mark.parametrize(
    ("command", "given", "flag"),
    [
        (["mpirun", "-n", "2"], {}, "-n"),
        (["mpirun --np 2 train"], {}, "--np"),
        (["mpirun", "-np", PARAMETER], {}, "-np"),
        (["mpirun", "-np", PARAMETER], {"p": "3"}, "-np"),
        (["mpirun", "-np", PARAMETER], {"p": "4"}, None),
        (["torchrun", "--nnodes=2", "--nproc_per_node=1"], {}, "--nnodes"),
        (["mpirun train | tail -n 2"], {}, None),
        (["train", "-n", "2"], {}, None),
    ],
)
def test_a_flag_that_counts_the_old_pods_is_a_warning(command, given, flag):
    path = "mpiReplicaSpecs.Launcher.template.spec.containers.0"
    written = edited("MPIJob", path, command=command)
    found = warnings(written, {"launch": {"replicas": 4}}, {"p": "2"}, parameters=given)
    assert [f"has a {flag} that" in one for one in found] == ([True] if flag else [])


@pytest.mark.parametrize(
    ("compiled", "count", "moved"),
    [
        ((0, 0, 5), 3, {}),
        ((1, 5, 5), 3, {}),
        ((1, 1, 2**31 - 1), 3, {}),
        ((2, 2, 5), 1, {"minReplicas": "1"}),
        ((2, 2, 5), 9, {"maxReplicas": "9"}),
        ((2, 2, 2), 3, {"minReplicas": "3", "maxReplicas": "3"}),
    ],
)
def test_replicas_only_widen_a_range_and_the_diff_shows_it(compiled, count, moved):
    fields = dict(zip(("minReplicas", "replicas", "maxReplicas"), compiled, strict=True))
    rows = change_rows(
        rendered(launching(edited("RayJob", GROUP, **fields)), steps={"launch": {"replicas": count}})
    )
    assert {row[1]: row[3] for row in rows if row[4] == "follows replicas"} == moved


@pytest.mark.parametrize(
    "bounds", [{"minExecutors": 1, "maxExecutors": 9}, {"initialExecutors": 4, "maxExecutors": 4}]
)
def test_sparks_range_stays_where_it_states_no_instances(bounds):
    written = manifest("SparkApplication", executor={}, dynamicAllocation=bounds)
    lowered = {"initialExecutors": 3} if "initialExecutors" in bounds else {}
    assert sized_spec(written, replicas=3)["dynamicAllocation"] == bounds | lowered


def test_a_bound_that_is_known_only_at_run_time_stays_with_a_warning():
    written = edited("RayJob", GROUP, maxReplicas="{{retries}}")
    assert at(sized_spec(written, replicas=3), f"{GROUP}.maxReplicas") == "{{retries}}"
    assert "maxReplicas is known only at run time" in warnings(written, {"launch": {"replicas": 3}})[0]


def bare(written):
    return yaml.safe_dump(written).replace(f"'{PARAMETER}'", PARAMETER)


def with_request(kind, path, **fields):
    written = edited(kind, path, **fields)
    amounts = {"requests": {"memory": PARAMETER}, "limits": {"memory": "1Gi"}}
    at(written["spec"], f"{path}.template.spec.containers.0")["resources"] = amounts
    return written


@pytest.mark.parametrize(
    ("written", "good", "bad"),
    [
        (edited("SparkApplication", "executor", cores=PARAMETER), "2.0", "500m"),
        (manifest("PyTorchJob", elasticPolicy={"maxReplicas": PARAMETER}), "", "lots"),
        (edited("PyTorchJob", "pytorchReplicaSpecs.Master", replicas=PARAMETER), "1", "lots"),
        (edited("PyTorchJob", "runPolicy.schedulingPolicy", minAvailable=PARAMETER), "3", "all"),
        (edited("TrainJob", "trainer", numProcPerNode=PARAMETER), "auto", "lots"),
        (edited("RayJob", GROUP, maxReplicas=PARAMETER), "2147483647", "2147483648"),
        (with_request("RayJob", GROUP), "1Gi", "4Gi"),
    ],
)
def test_a_parameter_is_refused_if_the_workload_could_never_run_with_it(written, good, bad):
    pipeline = launching(bare(written), {"p": "1"})
    assert rendered(pipeline, parameters={"p": good}).warnings == []
    (problem,) = refusal(pipeline, parameters={"p": bad}).problems
    assert (problem.reason, problem.field) == (Reason.INVALID_PARAMETER, ("spec", "parameters", "p"))


@pytest.mark.parametrize(
    "written",
    [
        with_request("RayJob", GROUP, replicas=0, minReplicas=0),
        manifest("SparkApplication", sparkConf={"spark.dynamicAllocation.maxExecutors": PARAMETER}),
    ],
)
def test_a_bad_parameter_that_nothing_may_read_is_let_through(written):
    assert rendered(launching(written, {"p": "1"}), parameters={"p": "4Gi"}).warnings == []
