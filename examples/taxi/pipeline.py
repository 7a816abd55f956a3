"""Will a taxi trip be tipped more than a fifth of its fare? A Kubeflow Pipelines v1 pipeline, with no sizes.

Run it with kfp 1.8 to compile pipeline.tar.gz. The steps use only Python's standard library, and hand each
other paths on one volume. KFP ships each function's source alone, so each does its own imports.
"""

import inspect
from pathlib import Path
from typing import NamedTuple

from kfp import compiler, dsl
from kfp.components import func_to_container_op
from kubernetes.client import V1PersistentVolumeClaimVolumeSource, V1Volume, V1VolumeMount

MOUNT = "/mnt/volume"


def read_trips(folder, name):
    import csv
    import json
    from pathlib import Path

    columns = json.loads(Path(folder, "column-names.json").read_text())
    with Path(folder, name).open(newline="") as file:
        return [dict(zip(columns, row, strict=True)) for row in csv.reader(file)]


def read_json(*path):
    import json
    from pathlib import Path

    return json.loads(Path(*path).read_text())


def probability(weights, features):
    import math

    score = sum(weights.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, score))))


def validate(data: str) -> NamedTuple("Outputs", [("rows", int), ("unusable_rows", int)]):
    """Fails unless nine trips in ten have a fare and a tip."""
    trips = read_trips(data, "train.csv") + read_trips(data, "eval.csv")
    unusable = sum(not (trip["fare"] and trip["tips"]) for trip in trips)
    if not trips or unusable > len(trips) / 10:
        raise SystemExit(f"{unusable} of the {len(trips)} trips in {data} lack a fare or a tip")
    return len(trips), unusable


def preprocess(data: str, folder: str) -> NamedTuple("Outputs", [("data_path", str)]):
    """Standardises the numbers and one-hot encodes the rest."""
    import json
    import math
    import statistics
    from pathlib import Path

    numeric = ("fare", "trip_miles", "trip_seconds")
    categorical = ("payment_type", "company", "trip_start_hour", "trip_start_day", "pickup_community_area")

    def number(trip, column):
        return math.log1p(max(0.0, float(trip[column] or 0)))

    def example(trip):
        features = {"bias": 1.0} | {f"{column}={trip[column]}": 1.0 for column in categorical}
        features |= {
            column: (number(trip, column) - mean) / spread for column, (mean, spread) in scales.items()
        }
        return features, float(trip["tips"]) > float(trip["fare"]) / 5

    parts = {
        part: [trip for trip in read_trips(data, f"{part}.csv") if trip["fare"] and trip["tips"]]
        for part in ("train", "eval")
    }
    columns = {column: [number(trip, column) for trip in parts["train"]] for column in numeric}
    scales = {
        name: (statistics.fmean(values), statistics.pstdev(values) or 1) for name, values in columns.items()
    }
    target = Path(folder, "examples")
    target.mkdir(parents=True, exist_ok=True)
    for part, trips in parts.items():
        (target / f"{part}.json").write_text(json.dumps([example(trip) for trip in trips]))
    return (str(target),)


def train(examples: str, folder: str, epochs: int, learning_rate: float) -> NamedTuple(
    "Outputs", [("model_path", str)]
):
    """Logistic regression, by stochastic gradient descent."""
    import json
    import random
    from pathlib import Path

    rows, weights, order = read_json(examples, "train.json"), {}, random.Random(0)
    for epoch in range(1, epochs + 1):
        order.shuffle(rows)
        mistakes = 0
        for features, tipped_well in rows:
            error = tipped_well - probability(weights, features)
            mistakes += abs(error) > 0.5
            for name, value in features.items():
                weights[name] = weights.get(name, 0.0) + learning_rate / epoch * error * value
        print(f"epoch {epoch}: {mistakes} mistakes in {len(rows)} trips")
    target = Path(folder, "model.json")
    target.write_text(json.dumps(weights))
    return (str(target),)


def evaluate(examples: str, model: str) -> NamedTuple("Outputs", [("mlpipeline_metrics", "Metrics")]):  # noqa: F821
    """Accuracy on trips that training never saw, and that of always giving the commoner answer."""
    import json

    rows, weights = read_json(examples, "eval.json"), read_json(model)
    right = sum((probability(weights, features) > 0.5) == tipped_well for features, tipped_well in rows)
    share = sum(tipped_well for _, tipped_well in rows) / len(rows)
    scores = {"accuracy": right / len(rows), "baseline-accuracy": max(share, 1 - share)}
    metrics = [
        {"name": name, "numberValue": round(value, 4), "format": "RAW"} for name, value in scores.items()
    ]
    return (json.dumps({"metrics": metrics}),)


def predict(examples: str, model: str, folder: str) -> NamedTuple(
    "Outputs", [("predictions_path", str), ("tipped_well", int)]
):
    """One probability a line."""
    from pathlib import Path

    weights = read_json(model)
    chances = [probability(weights, features) for features, _ in read_json(examples, "eval.json")]
    target = Path(folder, "predictions.txt")
    target.write_text("".join(f"{chance:.4f}\n" for chance in chances))
    return str(target), sum(chance > 0.5 for chance in chances)


@dsl.pipeline(name="taxi", description="Predicts whether a taxi trip is tipped well.")
def taxi(
    pvc_name: str = "pipeline-pvc",
    data_folder: str = "data",
    epochs: int = 5,
    learning_rate: float = 0.05,
    image: str = "python:3.11-slim",
):
    shared_code = "\n".join(map(inspect.getsource, (read_trips, read_json, probability)))

    def run(function, *arguments):
        task = func_to_container_op(function, extra_code=shared_code)(*arguments)
        task.container.image = str(image)
        claim = V1PersistentVolumeClaimVolumeSource(claim_name=pvc_name)
        task.add_volume(V1Volume(name="volume", persistent_volume_claim=claim))
        task.container.add_volume_mount(V1VolumeMount(name="volume", mount_path=MOUNT))
        return task

    data, folder = f"{MOUNT}/{data_folder}", f"{MOUNT}/runs/{{{{workflow.name}}}}"
    validated = run(validate, data)
    examples = run(preprocess, data, folder).after(validated).outputs["data_path"]
    model = run(train, examples, folder, epochs, learning_rate).outputs["model_path"]
    run(evaluate, examples, model)
    run(predict, examples, model, folder)


if __name__ == "__main__":
    compiler.Compiler().compile(taxi, str(Path(__file__).with_name("pipeline.tar.gz")))
