import json
from datetime import datetime, timedelta
from itertools import pairwise

from tests.e2e.runs import PATIENCE, resources
from tests.harness.kube import eventually
from tests.harness.pipelines import IMAGES, arguments, dag, step, task, workflow
from tests.starting.objects import answered, schedule

OUT = {"outputs": {"parameters": [{"name": "out", "valueFrom": {"path": "/tmp/out"}}]}}


def test_a_schedule_fires_each_minute_and_takes_only_its_runs_with_it(
    kube, namespace, client, record_property
):
    script = "echo -n {{workflow.parameters.time}} {{workflow.scheduledTime}} > /tmp/out"
    pipeline = workflow(step("main", script, **OUT))
    other = client.submit(workflow(step("main")), name="other")
    made = schedule(
        run={"pipeline": {"inline": json.dumps(pipeline)}},
        schedule="* * * * *",
        scheduledTimeParameter="time",
    )
    kube.create(made, namespace)
    runs = eventually(lambda: len(found := client.runs_of("szs/nightly")) == 3 and found, PATIENCE)
    client.suspend("nightly")
    runs = client.wait_all(runs, PATIENCE)
    times = [datetime.fromisoformat(run.parameters["time"]) for run in runs]
    assert [after - before for before, after in pairwise(times)] == [timedelta(minutes=1)] * 2
    late = [(run.creation_time - time).total_seconds() for run, time in zip(runs, times, strict=True)]
    record_property("seconds late", late)
    assert all(0 <= seconds < 5 for seconds in late)
    assert all(run.steps[0].outputs["out"].split() == [run.parameters["time"]] * 2 for run in runs)
    assert "missed" not in answered(kube, namespace, made, lambda status: status["lastSuccessfulTime"])

    client.delete("szs/nightly")
    eventually(
        lambda: (
            [run.name for run in client.list()] == [other.name] and len(kube.list("Workflow", namespace)) == 1
        ),
        PATIENCE,
    )


def test_a_sweep_of_three_by_two_names_the_best_run(
    kube, namespace, client, pipefit, tmp_path, record_property
):
    work = "sum(range(40_000_000)); "
    work += "open('/tmp/out', 'w').write(str(1 - ({{workflow.parameters.rate}} - 0.2) ** 2))"
    train = step("train", container={"image": IMAGES.python, "command": ["python", "-c", work]}, **OUT)
    (file := tmp_path / "pipeline.yaml").write_text(json.dumps(workflow(dag("main", task("train")), train)))
    sizes = [f"--size=train:cpu={cpu},limits.cpu={cpu}" for cpu in ("50m", "400m")]
    result = pipefit(
        "sweep",
        file,
        "--name=grid",
        "-m",
        "rate=0.1,0.2,0.4",
        *sizes,
        "--maximize=out",
        "--parallelism=2",
        "--wait",
    )
    assert (result.status, result.out) == (0, "grid\n"), result
    runs = client.runs_of("grid")
    assert (
        client.find("grid").best.parameters == {"rate": "0.2"}
        and client.find("grid").best.run == runs[0].name
    )

    # Argo's own times, which are cut to whole seconds.
    spans = [
        (one["metadata"]["creationTimestamp"], one["status"]["finishedAt"])
        for one in kube.list("Workflow", namespace)
    ]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 2
    assert (
        sorted(resources(pod)["limits"]["cpu"] for pod in kube.list("Pod", namespace))
        == ["400m"] * 3 + ["50m"] * 3
    )

    edit = {
        "objective": {"key": "train.duration", "goal": "Minimize"},
        "matrix": {"parameters": {"rate": ["0.4", "0.3", "0.2", "0.1"]}},
    }
    kube.patch("SizedRunSweep", "grid", namespace, {"spec": edit})
    done = client.wait(client.find("grid"), PATIENCE)
    assert {run.uid for run in runs} < {run.uid for run in client.list()} and len(
        kube.list("Pod", namespace)
    ) == 8
    shown = pipefit("get", "grid")
    record_property("table", shown.out)
    assert [row[3] for row in shown.rows[5:]] == ["cpu=400m,limits.cpu=400m"] * 4 + [
        "cpu=50m,limits.cpu=50m"
    ] * 4
    assert done.best.run == shown.rows[5][0]

    client.delete(done)
    eventually(lambda: not (client.list() or kube.list("Workflow", namespace)), PATIENCE)
    assert len(kube.list("SizeHistory", namespace)) == 1


def test_a_retry_of_a_sweep_carries_on_only_its_failed_runs_and_keeps_their_steps(client, pipefit):
    hungry = {
        "image": IMAGES.python,
        "command": ["python", "-c", "b'x' * {{workflow.parameters.mebibytes}} * 2**20"],
    }
    pipeline = workflow(
        dag("main", task("load"), task("train", after=["load"])),
        step("load"),
        step("train", container=hungry),
        arguments=arguments(mebibytes="1"),
    )
    sweep = client.sweep(
        pipeline, {"mebibytes": [1, 100]}, spec={"steps": {"train": {"limits": {"memory": "64Mi"}}}}
    )
    assert client.wait(sweep, PATIENCE).status.failed == 1
    assert pipefit("retry", sweep.name, "--step=train:limits.memory=256Mi", "--wait").status == 0
    small, large = client.runs_of(sweep)
    assert (small.attempt, large.attempt, large.step("load").kept_from) == (1, 2, 1)
