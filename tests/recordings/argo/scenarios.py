"""What each recording runs, and what is done to it on the way. Every one goes on until the Workflow ends."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.e2e.cluster import setting
from tests.e2e.usage.pipelines import UNTIL_RELEASED, holding
from tests.harness.pipelines import HOLD, arguments, dag, inputs, step, task, workflow
from tests.results.pipelines import RECORDED


@dataclass
class Scenario:
    workflow: dict
    script: Callable = lambda take: None
    objects: tuple = ()
    # The rest of a SizedRun's spec, where pipefit renders the Workflow first.
    run: dict | None = None
    needs: str | None = None
    instance_setting: str = "INSTANCE_ID"


def _sized(**resources):
    return {"resources": resources}


def _memory(limit):
    return _sized(requests={"memory": limit}, limits={"memory": limit})


def _file_output(name):
    return {"parameters": [{"name": name, "valueFrom": {"path": f"/tmp/{name}"}}]}


def _object(kind, spec, api_version="v1"):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "given"}, "spec": spec}


def _shut_down(strategy, task_name, phase=None, saying=""):
    def script(take):
        take.until_node(task_name, phase, saying)
        take.patch(shutdown=strategy)

    return script


def _suspend_between_steps(take):
    take.until_node("first", "Running")
    take.patch(suspend=True)
    take.release()
    take.until_node("first", "Succeeded")
    take.wait(5)
    take.patch(suspend=None)


def _sample(take):
    take.until_node("train", "Running")
    take.sample(3)
    take.release()


def _run_twice(take):
    take.until_ended()
    take.start_over()


def _lift_quota(take):
    take.until_node("train", saying="exceeded quota")
    take.delete("ResourceQuota", "given")


def _delete_pod(take):
    take.until_node("train", "Running")
    take.wait(15)  # Argo quietly makes a pod again that goes missing in its first ten seconds.
    take.delete("Pod", take.running_pods()[0]["metadata"]["name"])


def _evict_and_release(take):
    take.until_node("train(0)", "Running")
    take.wait(15)
    take.evict(take.running_pods()[0]["metadata"]["name"])
    take.until_node("train(1)", "Running")
    take.release()


def _delete_second_pod_at_once(take):
    take.until(lambda state: len(state["pods"]) == 2)
    name = next(name for name, pod in take.states[-1]["pods"].items() if pod["status"]["phase"] == "Pending")
    take.delete("Pod", name, at_once=True)


def _train(script="true", container=None, spec=None, **fields):
    return workflow(dag("main", task("train")), step("train", script, container, **fields), **(spec or {}))


_CHAIN = dag("main", task("load"), task("train", after=["load"]), task("report", after=["train"]))
_HELD = workflow(
    dag("main", task("first"), task("second", after=["first"])),
    step("first", HOLD),
    step("second"),
    step("clean-up"),
    onExit="clean-up",
)
_ECHO = step(
    "echo", "echo {{inputs.parameters.word}} >/tmp/said", inputs=inputs("word"), outputs=_file_output("said")
)
_EAT_100M = "dd if=/dev/zero of=/dev/null bs=100M count=1"
_RETRY = {"retryStrategy": {"limit": "2"}}

SCENARIOS = {
    "success": Scenario(
        workflow(
            dag(
                "main",
                task("load"),
                task("train", after=["load"], rows="{{tasks.load.outputs.parameters.rows}}"),
            ),
            step("load", "echo 42 >/tmp/rows", outputs=_file_output("rows")),
            step(
                "train",
                "sleep 3; echo weights >/tmp/model",
                _sized(requests={"cpu": "50m", "memory": "32Mi"}, limits={"memory": "64Mi"}),
                inputs=inputs("rows"),
                outputs={"artifacts": [{"name": "model", "path": "/tmp/model"}]},
            ),
        )
    ),
    "single": Scenario(workflow(step("train", "sleep 3"))),
    "failure": Scenario(workflow(_CHAIN, step("load"), step("train", "exit 3"), step("report"))),
    "retries": Scenario(_train("test {{retries}} = 2", **_RETRY)),
    "retries-exhausted": Scenario(_train("exit 1", retryStrategy={"limit": "1"})),
    "loop": Scenario(
        workflow(
            dag(
                "main",
                task("each", "echo", word="{{item}}") | {"withItems": ["small", "large"]},
                task("report", after=["each"]),
            ),
            _ECHO,
            step("report"),
        )
    ),
    "nested-steps": Scenario(
        workflow(
            {
                "name": "main",
                "steps": [[task("load")], [task("inner"), task("check", "load")], [task("last", "load")]],
            },
            dag("inner", task("train", "echo", word="deep")),
            step("load"),
            _ECHO,
        )
    ),
    "skip": Scenario(
        workflow(
            dag(
                "main",
                task("load"),
                task("train", "load", after=["load"]) | {"when": "1 == 2"},
                task("no-items", "load", after=["load"]) | {"withParam": "[]"},
            ),
            step("load"),
        )
    ),
    "continue-on-failure": Scenario(
        workflow(
            {"name": "main", "steps": [[task("flaky") | {"continueOn": {"failed": True}}], [task("train")]]},
            step("flaky", "exit 1"),
            step("train"),
        )
    ),
    "memoized": Scenario(
        _train(
            "echo 7 >/tmp/score",
            outputs=_file_output("score"),
            memoize={
                "key": "{{workflow.namespace}}",
                "maxAge": "1h",
                "cache": {"configMap": {"name": "pipefit-recordings"}},
            },
        ),
        _run_twice,
    ),
    "script-outputs": Scenario(
        workflow(
            dag(
                "main", task("decide"), task("echo", after=["decide"], word="{{tasks.decide.outputs.result}}")
            ),
            {
                "name": "decide",
                "script": step("decide")["container"] | {"command": ["sh"], "source": "echo heads"},
            },
            _ECHO,
        )
    ),
    "missing-output": Scenario(_train(outputs=_file_output("score"))),
    "stop": Scenario(_HELD, _shut_down("Stop", "first", "Running")),
    "terminate": Scenario(_HELD, _shut_down("Terminate", "first", "Running")),
    "suspend": Scenario(_HELD, _suspend_between_steps),
    "deadline": Scenario(_train(HOLD, spec={"activeDeadlineSeconds": 20})),
    "step-deadline": Scenario(_train(HOLD, activeDeadlineSeconds=15)),
    "pod-deleted": Scenario(_train(HOLD), _delete_pod),
    "evicted": Scenario(
        _train(HOLD),
        _evict_and_release,
        run={"resources": {"memory": "32Mi", "oomRetry": {"maxMemory": "128Mi"}, "preemptionRetries": 1}},
    ),
    "no-room": Scenario(
        _train(),
        _shut_down("Stop", "train(0)", saying="Unschedulable"),
        run={"resources": {"cpu": 4000, "fallback": [{"cpu": "10m"}]}},
    ),
    "invalid-spec": Scenario(_train("echo {{inputs.parameters.nothing}}")),
    "strict": Scenario(_train(), needs="STRICT_INSTANCE_ID", instance_setting="STRICT_INSTANCE_ID"),
    "unschedulable": Scenario(
        _train(container=_sized(requests={"cpu": "4000"})),
        _shut_down("Stop", "train", saying="Unschedulable"),
    ),
    "over-quota": Scenario(
        _train(), _lift_quota, objects=(_object("ResourceQuota", {"hard": {"pods": "0"}}),)
    ),
    "pod-refused": Scenario(
        _train(container=_memory("2Gi")),
        objects=(_object("LimitRange", {"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}),),
    ),
    "image-pull": Scenario(
        _train(container={"image": setting("MISSING_IMAGE")}),
        _shut_down("Stop", "train", saying="ImagePullBackOff"),
        needs="MISSING_IMAGE",
    ),
    "oom": Scenario(_train(_EAT_100M, _memory("48Mi"))),
    "sigkill": Scenario(_train("exit 137")),
    "pending-timeout": Scenario(_train(container=_sized(requests={"cpu": "4000"}), pendingTimeout="5s")),
    "archived-logs": Scenario(_train("echo hello", spec={"archiveLogs": True})),
    "oom-after-a-bug": Scenario(
        _train(
            "test {{retries}} != 0 && dd if=/dev/zero of=/dev/null bs=80M count=1",
            retryStrategy={"limit": "2"},
        ),
        _delete_second_pod_at_once,
        run={"resources": {"memory": "32Mi", "oomRetry": {"maxMemory": "128Mi"}}},
    ),
    # As under the defaults that Kubeflow Pipelines 2.17 gives Argo.
    "default-retries": Scenario(
        workflow(
            dag(
                "main",
                task("first", "work"),
                task("each", "group", after=["first"]) | {"withItems": ["a", "b"]},
                task("fails", after=["each"]),
                task("omitted", "work", after=["fails"]),
            ),
            dag("group", task("work")),
            step("work"),
            step("fails", "exit 1"),
            templateDefaults={"retryStrategy": {"limit": "2", "retryPolicy": "OnError"}},
        )
    ),
    "container-set": Scenario(
        workflow(
            dag("main", task("pair")),
            {
                "name": "pair",
                "containerSet": {
                    "containers": [
                        step("fetch")["container"] | {"name": "fetch"} | _memory("32Mi"),
                        step("main")["container"]
                        | {"name": "main", "dependencies": ["fetch"]}
                        | _memory("64Mi"),
                    ]
                },
            },
        )
    ),
    "template-ref": Scenario(
        workflow(dag("main", {"name": "train", "templateRef": {"name": "given", "template": "shared"}})),
        objects=(
            _object(
                "WorkflowTemplate",
                {"templates": [step("shared", "true", _memory("32Mi"))]},
                "argoproj.io/v1alpha1",
            ),
        ),
    ),
    "measured": Scenario(
        workflow(
            dag(
                "main",
                task("load"),
                task("write", after=["load"]),
                task("train", after=["write"]),
                task("check", after=["train"]),
            ),
            holding("load", 200, "time.sleep(5)", {"memory": "1Gi", "cpu": "500m"}),
            holding("write", 1, "open('/tmp/file', 'wb').writelines([data] * 300)", {"memory": "512Mi"}),
            holding("train", 150, limits={"memory": "128Mi"}),
            holding("check", 100, "sys.exit(3)"),
        ),
        run={"steps": {"train": {"oomRetry": {"maxMemory": "512Mi"}}}},
    ),
    # Argo gets it as written, so it has no counters. The GPU series are a stand-in's.
    "sampled": Scenario(
        workflow(
            dag("main", task("train")),
            holding("train", 200, UNTIL_RELEASED, {"memory": "1Gi", "nvidia.com/gpu": 1}),
        ),
        _sample,
        needs="PROMETHEUS",
    ),
    # Skipped items cost no pod, and a long parameter in each of their messages takes the nodes over 1 MiB.
    "compressed": Scenario(
        workflow(
            dag(
                "main",
                task("each", "train")
                | {
                    "withSequence": {"count": "120"},
                    "when": "{{item}} == 0 && '{{workflow.parameters.long}}' != ''",
                },
            ),
            step("train"),
            arguments=arguments(long="x" * 10_000),
        )
    ),
}
SCENARIOS |= {name: Scenario(**fields) for name, fields in RECORDED.items()}
