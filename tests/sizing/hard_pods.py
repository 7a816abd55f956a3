"""Pipelines in which something stands between a size and the pod, each with what its pods must get.

They are checked here against the stand-in, and in tests/e2e against Argo. All pods of one start at once.
"""

from dataclasses import dataclass, field

from tests.sizing.argo_stand_in import gets, main
from tests.sizing.workflows import GPU, container, dag, library, patch, step, task, workflow

ITEM, X = "{{item}}", "{{inputs.parameters.x}}"
SPOT, OWN = {"key": "spot", "operator": "Exists"}, {"key": "own", "operator": "Exists"}
HIDDEN = {"NVIDIA_VISIBLE_DEVICES": "none"}
SHM = [{"name": "shm", "mountPath": "/dev/shm"}]


@dataclass
class Case:
    pipeline: dict
    run: dict
    # By step, as `facts` words it.
    pods: dict
    cluster: list = field(default_factory=list)


def facts(pod):
    """All that sizing can change in a pod."""
    found = {}
    volumes = {volume["name"]: volume for volume in pod.get("volumes", [])}
    for name in (each["name"] for each in pod["containers"] if each["name"] != "wait"):
        prefix = "" if name == "main" else f"{name}:"
        found |= {prefix + key: value for key, value in gets(pod, name).items()}
        for variable in main(pod, name).get("env", []):
            if not variable["name"].startswith(("ARGO_", "TRACE")):  # Argo's own
                found[prefix + variable["name"]] = variable.get("value")
        for mount in main(pod, name).get("volumeMounts", []):
            if size := volumes.get(mount["name"], {}).get("emptyDir", {}).get("sizeLimit"):
                found[prefix + mount["mountPath"]] = size
    found |= {
        f"claim.{k}": v["persistentVolumeClaim"]["claimName"]
        for k, v in volumes.items()
        if "persistentVolumeClaim" in v
    }
    found |= {f"node.{label}": value for label, value in pod.get("nodeSelector", {}).items()}
    if taints := sorted(t["key"] for t in pod.get("tolerations", []) if "kubernetes.io" not in t["key"]):
        found["tolerates"] = taints
    return found | {
        key: pod[key] for key in ("hostNetwork", "terminationGracePeriodSeconds") if pod.get(key, 30) != 30
    }


def both(**amounts):
    return {f"{side}.{name}": value for name, value in amounts.items() for side in ("requests", "limits")}


def loop(template, *items, **fields):
    return workflow(dag("main", task("train", given={"x": ITEM}, withItems=list(items))), template, **fields)


def with_mounts(template):
    return template | {"container": template["container"] | {"volumeMounts": SHM}}


YAML_PATCH = "containers:\n- name: main\n  resources:\n    limits:\n      cpu: 8\n      memory: %s\n"
INJECTION = (
    '1"}]}], "hostNetwork": true, "initContainers": [{"name": "init", "env": [{"name": "B", "value": "'
)

CASES = {
    "patches at both levels": Case(
        workflow(
            dag("main", "a", "b"),
            step("a", {"cpu": "1"}, podSpecPatch=patch({"memory": "1Gi"}, {"memory": "1Gi"})),
            step("b"),
            podSpecPatch=patch({"cpu": "2"}, {"cpu": "2", "memory": "8Gi"}),
        ),
        {"resources": {"cpu": 3, "memory": "2Gi"}},
        {
            "a": both(cpu="3", memory="2Gi"),
            "b": both(cpu="3") | {"requests.memory": "2Gi", "limits.memory": "8Gi"},
        },
    ),
    "a GPU from templateDefaults or the Workflow's patch is removed": Case(
        workflow(
            dag("main", "a", "b"),
            step("a"),
            step("b"),
            templateDefaults={"container": container(limits={GPU: 1, "cpu": "1"})},
            podSpecPatch=patch({"amd.com/gpu": 2}, {"amd.com/gpu": 2}),
        ),
        {"steps": {"a": {"gpu": 0}, "b": {"gpu": 3, "gpuResource": GPU}}},
        {"a": {"limits.cpu": "1"} | HIDDEN, "b": {"limits.cpu": "1", f"limits.{GPU}": "3"}},
    ),
    "the patch of templateDefaults survives in part": Case(
        workflow(
            dag("main", "a", "b", "c"),
            *(step("a"), step("b"), step("c", podSpecPatch=patch({"cpu": "4"}))),
            templateDefaults={"podSpecPatch": patch({"cpu": "1"}, terminationGracePeriodSeconds=5)},
        ),
        {"steps": {"a": {"cpu": 2}, "c": {"cpu": 5}}},
        {
            "a": {"requests.cpu": "2", "terminationGracePeriodSeconds": 5},
            "b": {"requests.cpu": "1", "terminationGracePeriodSeconds": 5},
            "c": {"requests.cpu": "5"},
        },
    ),
    "a placeholder in templateDefaults": Case(
        workflow(
            dag("main", task("a", "train", {"x": "1Gi"}), task("b", "train", {"x": "2Gi"})),
            step("train", inputs=["x"]),
            templateDefaults={"container": container({"memory": X, "cpu": "1"})},
        ),
        {},
        {
            "a": {"requests.cpu": "1", "requests.memory": "1Gi"},
            "b": {"requests.cpu": "1", "requests.memory": "2Gi"},
        },
    ),
    "a bad unit in the Workflow's patch that the run replaces": Case(
        workflow(step("train"), podSpecPatch=patch(limits={"memory": "4GB", "cpu": "1"})),
        {"resources": {"limits": {"memory": "4Gi"}}},
        {"train": {"limits.cpu": "1", "limits.memory": "4Gi"}},
    ),
    "the Workflow's patch reads a step's inputs": Case(
        workflow(
            dag("main", task("a", "train", {"x": "1Gi"}), task("b", "train", {"x": "4Gi"})),
            step("train", inputs=["x"]),
            podSpecPatch=patch(limits={"memory": X}),
        ),
        {"resources": {"memory": "2Gi"}},
        {"a": both(memory="2Gi"), "b": {"requests.memory": "2Gi", "limits.memory": "4Gi"}},
    ),
    "loop items in typed quantities": Case(
        loop(
            with_mounts(step("train", {"memory": X}, inputs=["x"]))
            | {
                "volumes": [{"name": "shm", "emptyDir": {"sizeLimit": X}}],
                "sidecars": [container({"memory": X}, name="proxy")],
            },
            *("1Gi", "2Gi"),
        ),
        {"resources": {"cpu": 2}},
        {
            f"train({index})": {
                "requests.cpu": "2",
                "requests.memory": size,
                "/dev/shm": size,
                "proxy:requests.memory": size,
            }
            for index, size in enumerate(("1Gi", "2Gi"))
        },
    ),
    "a loop item in the Workflow's volume": Case(
        loop(
            with_mounts(step("train", inputs=["x"])),
            "1Gi",
            volumes=[{"name": "shm", "emptyDir": {"sizeLimit": X}}],
        ),
        {},
        {"train(0)": {"/dev/shm": "1Gi"}},
    ),
    "an unquoted placeholder in a quantity": Case(
        loop(step("train", inputs=["x"], podSpecPatch=YAML_PATCH % (X + "Gi")), 1, 2),
        {"resources": {"cpu": 9}},
        {
            "train(0)": both(cpu="9") | {"limits.memory": "1Gi"},
            "train(1)": both(cpu="9") | {"limits.memory": "2Gi"},
        },
    ),
    "an unquoted number elsewhere in a YAML patch": Case(
        loop(
            step(
                "train", inputs=["x"], podSpecPatch=YAML_PATCH % "1Gi" + f"terminationGracePeriodSeconds: {X}"
            ),
            7,
        ),
        {"resources": {"cpu": 9, "nodeSelector": {"pool": "big"}}},
        {
            "train(0)": both(cpu="9")
            | {"limits.memory": "1Gi", "terminationGracePeriodSeconds": 7, "node.pool": "big"}
        },
    ),
    "a whole resources block at run time": Case(
        loop(
            step(
                "train",
                inputs=["x"],
                podSpecPatch='{"containers": [{"name": "main", "resources": ' + X + "}]}",
            ),
            {"requests": {"cpu": "1", "memory": "1Gi"}},
        ),
        {"resources": {"cpu": 2, "gpu": 0, "sharedMemory": "1Gi", "tolerations": [SPOT]}},
        {
            "train(0)": {
                "requests.cpu": "2",
                "requests.memory": "1Gi",
                "/dev/shm": "1Gi",
                "tolerates": ["spot"],
            }
            | HIDDEN
        },
    ),
    "one run-time block as both requests and limits": Case(
        loop(
            step(
                "train",
                inputs=["x"],
                podSpecPatch="containers:\n- name: main\n  resources:\n"
                + f"    requests: {X}\n    limits: {X}",
            ),
            {"cpu": "1", "memory": "1Gi", GPU: "1"},
        ),
        {"resources": {"cpu": 2, "gpu": 2}},
        {"train(0)": both(cpu="2", memory="1Gi", **{GPU: "2"})},
    ),
    "whole lines of a patch at run time": Case(
        loop(step("train", inputs=["x"], podSpecPatch=YAML_PATCH % "1Gi" + f"      {X}\n"), f"{GPU}: 1"),
        {"resources": {"memory": "2Gi"}},
        {"train(0)": both(memory="2Gi") | {"limits.cpu": "8", f"limits.{GPU}": "1"}},
    ),
    "a whole patch that the pipeline passes": Case(
        workflow(
            dag("main", task("train", given={"x": patch(limits={"cpu": "1", "memory": "1Gi"})})),
            step("train", inputs=["x"], podSpecPatch=X),
        ),
        {"resources": {"cpu": 2}},
        {"train": both(cpu="2") | {"limits.memory": "1Gi"}},
    ),
    "a parameter that spells a patch stays text": Case(
        workflow(
            step(
                "train",
                inputs=["x"],
                podSpecPatch=patch(containers=[{"name": "main", "env": [{"name": "A", "value": X}]}]),
            ),
            given={"x": "1"},
            podSpecPatch="containers:\n- name: main\n  env: [{name: C, value: '{{workflow.parameters.x}}'}]",
        ),
        {"parameters": {"x": INJECTION}},
        {"train": {"A": INJECTION, "C": INJECTION}},
    ),
    "placement is added to whatever the step would have had": Case(
        workflow(
            dag("main", "plain", "own", "patched", "inner"),
            step("plain"),
            step("own", nodeSelector={"from": "template"}, tolerations=[OWN]),
            step("patched", podSpecPatch=patch(nodeSelector={"pool": "small"}, tolerations=[OWN])),
            dag("inner", "plain", nodeSelector={"from": "group"}, tolerations=[OWN | {"key": "group"}]),
            nodeSelector={"from": "workflow"},
            tolerations=[OWN | {"key": "workflow"}],
        ),
        {"resources": {"nodeSelector": {"pool": "big"}, "tolerations": [SPOT]}},
        {
            "plain": {"node.from": "workflow", "node.pool": "big", "tolerates": ["spot", "workflow"]},
            "own": {"node.from": "template", "node.pool": "big", "tolerates": ["own", "spot"]},
            "patched": {"node.from": "workflow", "node.pool": "big", "tolerates": ["own", "spot"]},
            "inner/plain": {"node.from": "group", "node.pool": "big", "tolerates": ["group", "spot"]},
        },
    ),
    "shared memory replaces what is mounted there": Case(
        workflow(
            dag("main", "plain", "shared", "host", "patched"),
            step("plain"),
            with_mounts(step("shared", sidecars=[container(name="proxy", volumeMounts=SHM)])),
            with_mounts(step("host", volumes=[{"name": "shm", "hostPath": {"path": "/dev/shm"}}])),
            step(
                "patched",
                podSpecPatch=patch(
                    containers=[{"name": "main", "volumeMounts": SHM}],
                    volumes=[{"name": "shm", "emptyDir": {"sizeLimit": "1Mi"}}],
                ),
            ),
            volumes=[{"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "1Mi"}}],
        ),
        {"resources": {"sharedMemory": "2Gi"}},
        {name: {"/dev/shm": "2Gi"} for name in ("plain", "host", "patched")}
        | {"shared": {"/dev/shm": "2Gi", "proxy:/dev/shm": "2Gi"}},
    ),
    "the members of a containerSet": Case(
        workflow(
            dag("main", "pair"),
            {
                "name": "pair",
                "containerSet": {"containers": [container(name="a"), container({"cpu": "1"}, name="b")]},
                "podSpecPatch": patch(limits={"memory": "1Gi"}, name="a"),
            },
        ),
        {"resources": {"cpu": 5}, "steps": {"pair/a": {"memory": "2Gi", "sharedMemory": "1Gi"}}},
        {
            "pair": {
                "a:requests.memory": "2Gi",
                "a:limits.memory": "2Gi",
                "a:/dev/shm": "1Gi",
                "b:requests.cpu": "1",
            }
        },
    ),
    "inline templates": Case(
        workflow(
            dag(
                "main",
                task("outer", inline=step(None, {"cpu": X})),
                task(
                    "own",
                    given={"y": "3"},
                    inline=step(None, {"cpu": "{{inputs.parameters.y}}"}, inputs=["y"]),
                ),
                task("shadowed", given={"x": "4"}, inline=step(None, {"cpu": X}, inputs=["x"])),
                task("unsized", given={"x": "4"}, inline=step(None, inputs=["x"], nodeSelector={"x": X})),
                inputs=["x"],
            ),
            given={"x": "1"},
        ),
        {"parameters": {"x": 2}, "steps": {"own": {"memory": "1Gi"}}},
        {
            "outer": {"requests.cpu": "2"},
            "shadowed": {"requests.cpu": "2"},
            "unsized": {"node.x": "2"},
            "own": {"requests.cpu": "3", "requests.memory": "1Gi"},
        },
    ),
    "one of two calls into a library": Case(
        workflow(
            dag("main", *(task(name, templateRef={"name": "hard", "template": "main"}) for name in "ab")),
        ),
        {"steps": {"a/train": {"cpu": 2}}},
        {"a/train": {"requests.cpu": "2"}, "a/test": {}, "b/train": {"requests.cpu": "1"}, "b/test": {}},
        [library("hard", dag("main", "train", "test"), step("train", {"cpu": "1"}), step("test"))],
    ),
    "a GPU that defaults and a patch hide": Case(
        workflow(
            step("train"),
            templateDefaults={"container": {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}]}},
            podSpecPatch=patch(
                containers=[{"name": "main", "env": [{"name": "CUDA_VISIBLE_DEVICES", "value": ""}]}]
            ),
        ),
        {"resources": {"gpu": 1}},
        {"train": {f"limits.{GPU}": "1"}},
    ),
    "shared memory on a part of a disk that a patch mounts": Case(
        workflow(
            step("train", volumes=[{"name": "disk", "emptyDir": {"sizeLimit": "9Gi"}}]),
            podSpecPatch=patch(
                containers=[
                    {
                        "name": "main",
                        "volumeMounts": [
                            {"name": "disk", "mountPath": p, "subPath": p[-3:]} for p in ("/dev/shm", "/data")
                        ],
                    }
                ]
            ),
        ),
        {"resources": {"sharedMemory": "1Gi"}},
        {"train": {"/dev/shm": "1Gi", "/data": "9Gi"}},
    ),
    "a claim and an image as parameters": Case(
        workflow(
            step(
                "train",
                volumes=[
                    {"name": "data", "persistentVolumeClaim": {"claimName": "{{workflow.parameters.claim}}"}}
                ],
            )
            | {"container": container(image="{{workflow.parameters.image}}")},
            given={"claim": None, "image": None},
        ),
        {"parameters": {"claim": "pipeline-pvc", "image": "localhost/busybox:1"}},
        {"train": {"claim.data": "pipeline-pvc"}},
    ),
}
