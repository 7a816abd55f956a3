"""The v2 pipelines that the tests run. Their image must hold Python and the kfp SDK: pods install nothing."""

from kfp import dsl
from kfp.dsl import Dataset, Input, Metrics, Model, Output

from tests.e2e.cluster import setting

IMAGE = setting("KUBEFLOW_IMAGE", "python-kfp:1")
component = dsl.component(base_image=IMAGE, install_kfp_package=False)


@component
def prepare(rows: int, data: Output[Dataset]) -> int:
    from pathlib import Path

    Path(data.path).write_text("\n".join(map(str, range(rows))))
    data.metadata["rows"] = rows
    return rows


@component
def train(
    data: Input[Dataset], rate: float, layers: list, model: Output[Model], scores: Output[Metrics]
) -> str:
    from pathlib import Path

    Path(model.path).write_text(Path(data.path).read_text())
    model.metadata.update(framework="toy", layers=layers, options={"rate": rate})
    scores.log_metric("accuracy", 0.75)
    return "trained"


@component
def square(number: int) -> int:
    return number * number


@component
def echo(text: str) -> str:
    return text


@component
def misbehave(how: str):
    import time

    if how == "sleep":
        time.sleep(900)
    if how == "eat":
        print(len(b"x" * 2**30))
    raise SystemExit(3)


@dsl.pipeline
def fitting(data: Input[Dataset], rate: float):
    train(data=data, rate=rate, layers=[8, 4]).set_display_name("Big training")


@dsl.pipeline
def tour(rows: int = 3, rate: float = 0.5):
    """One of each structure: an exit handler, a sub-pipeline, a loop, a branch not taken and an importer."""
    with dsl.ExitHandler(square(number=9)):
        prepared = prepare(rows=rows).set_retry(1)
        fitting(data=prepared.outputs["data"], rate=rate)
    with dsl.ParallelFor([2, 3]) as number:
        square(number=number)
    with dsl.If(rows > 1000):
        square(number=rows)
    dsl.importer("minio://mlpipeline/outside.csv", Dataset, metadata={"origin": "outside"})


@dsl.pipeline
def single(number: int = 2):
    square(number=number)


@dsl.pipeline
def trouble(how: str):
    misbehave(how=how).set_caching_options(False)


@dsl.pipeline
def guarded():
    with dsl.ExitHandler(square(number=9)):
        misbehave(how="sleep").set_caching_options(False)


@dsl.pipeline
def unprepared(cpu: str = "plenty"):
    """Only the driver finds out that the first step's output is no quantity."""
    square(number=1).set_cpu_limit(echo(text=cpu).output)


@component
def judge(notes: bool, before: Output[Metrics], after: Output[Metrics]) -> dict:
    before.log_metric("loss", 2)
    after.log_metric("loss", 0.5)
    if notes:
        after.metadata.update(passed=True, note="naïve")
    return {"best": [1, 2.5, None]}


@component
def iteration(number: int):
    print(number)


@component
def taxi_driver():
    pass


@dsl.pipeline
def oddities(nothing: list = [], notes: bool = True):  # noqa: B006
    """Names like the compiler's own, a loop in a loop, an empty loop, and a failure with a step after it."""
    judged = judge(notes=notes).set_display_name("executor")
    with dsl.ParallelFor([1]), dsl.ParallelFor([5]) as inner:
        loops = iteration(number=inner).after(judged)
    with dsl.ParallelFor(nothing) as never:
        echo(text=never)
    failing = misbehave(how="fail").set_retry(1).after(loops)
    taxi_driver().after(failing)


@component
def hold(data: Input[Dataset], mebibytes: int, seconds: int, model: Output[Model], scores: Output[Metrics]):
    import time
    from pathlib import Path

    held = b"x" * (mebibytes * 2**20)
    time.sleep(seconds)
    Path(model.path).write_text(Path(data.path).read_text())
    model.metadata.update(framework="toy", held=len(held) // 2**20)
    scores.log_metric("accuracy", 1 - 1 / mebibytes)


@dsl.pipeline
def hungry(rows: int, mebibytes: int = 300, seconds: int = 0):
    """`rows` sets one test's cache entries apart from another's."""
    prepared = prepare(rows=rows)
    with dsl.ParallelFor([2, 3]) as number:
        squared = square(number=number).after(prepared)
    last = hold(data=prepared.outputs["data"], mebibytes=mebibytes, seconds=seconds).after(squared)
    last.set_memory_limit("200Mi")


@dsl.pipeline
def short(rows: int, mebibytes: int = 300, seconds: int = 0):
    hold(data=prepare(rows=rows).outputs["data"], mebibytes=mebibytes, seconds=seconds).set_retry(1)


@component
def climb(mebibytes: int):
    import time

    held = [(b"x" * (2 * 2**20 + n), time.sleep(1)) for n in range(mebibytes // 2)]
    print(len(held))


@dsl.pipeline
def climbing(mebibytes: int):
    climb(mebibytes=mebibytes).set_caching_options(False)


@dsl.pipeline
def dated():
    echo(text=dsl.PIPELINE_JOB_SCHEDULE_TIME_UTC_PLACEHOLDER)
