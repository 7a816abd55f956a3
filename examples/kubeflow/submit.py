"""Runs the pipeline in kubectl's namespace, and prints what the Kubeflow UI shows for its last step."""

from pipeline import line

import pipefit

with pipefit.Client() as client:
    sizes = {"train": {"cpu": "100m", "memory": "256Mi"}}
    run = client.wait(client.submit(line, {"rows": 1000}, steps=sizes, experiment="lines"))
if not run.succeeded:
    raise SystemExit(run.message)
train = run.step("train")
print(f"slope {float(train.outputs['Output']):.2f} by {train.properties['method']}")
print(f"error {train.metrics['error']:.2f}, model at {train.artifacts['model']}")
