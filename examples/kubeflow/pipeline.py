"""A KFP v2 pipeline that says nothing about resources. Each run brings its own."""

from kfp import dsl
from kfp.dsl import Dataset, Input, Metrics, Model, Output

component = dsl.component(base_image="python:3.11-slim")


@component
def sample(rows: int, points: Output[Dataset]):
    import json
    import random
    from pathlib import Path

    noise = random.Random(0)
    Path(points.path).write_text(json.dumps([(x, 3 * x + noise.gauss(0, 1)) for x in range(1, rows + 1)]))


@component
def train(points: Input[Dataset], model: Output[Model], scores: Output[Metrics]) -> float:
    import json
    from pathlib import Path

    pairs = json.loads(Path(points.path).read_text())
    slope = sum(x * y for x, y in pairs) / sum(x * x for x, _ in pairs)
    Path(model.path).write_text(str(slope))
    model.metadata["method"] = "least squares"
    scores.log_metric("error", sum(abs(y - slope * x) for x, y in pairs) / len(pairs))
    return slope


@dsl.pipeline
def line(rows: int = 100):
    train(points=sample(rows=rows).output)
