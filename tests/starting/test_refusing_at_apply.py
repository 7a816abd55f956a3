"""The API server and `pipefit validate` refuse the same objects, in the same words."""

import json

import pytest

from tests.harness.kube import ApiError
from tests.starting.objects import INLINE, schedule, sweep, template

BAD = {"resources": {"memory": "32GB"}}
REFUSED = [
    (
        template(**BAD),
        'spec.resources.memory: "32GB" is not a Kubernetes quantity; did you mean 32G or 32Gi?',
    ),
    (schedule(run=BAD), 'spec.template.spec.resources.memory: "32GB" is not a Kubernetes quantity'),
    (
        sweep(run={"steps": {"train": {"gpu": 0.5}}}),
        'spec.template.spec.steps.train.gpu: "0.5" is not a whole',
    ),
    (
        sweep(matrix={"steps": {"train": [{"cpu": 1}, {"cpu": "2G"}]}}),
        'spec.matrix.steps.train[1].cpu: "2G" has a unit',
    ),
    (
        sweep(matrix={"steps": {"train": [{"fallback": [{"cpu": "x"}]}]}}),
        "spec.matrix.steps.train[0].fallback[0].cpu: ",
    ),
    (
        sweep(matrix={"parameters": {"rate": list(range(501))}, "steps": {"train": [{}, {"cpu": 1}]}}),
        "spec.matrix: it has 1002 combinations",
    ),
    (sweep(matrix={}), "spec.matrix: it has nothing to vary"),
    (sweep(run={"cancel": True}), "spec.template.spec.cancel: every run would be cancelled"),
    (schedule(run={"pipeline": {}}), "spec.template.spec.pipeline: it names no source"),
    (schedule(schedule="0 24 * * *"), 'spec.schedule: "24" will not do as the hour; use 0 to 23'),
    (schedule(schedule="0 0 2 * * *"), 'spec.schedule: "0 0 2 * * *" does not have 5 fields'),
    (schedule(timeZone="Europe/Berln"), "spec.timeZone: "),
    (schedule(timeZone="+02:00"), "spec.timeZone: "),
    (schedule(name="n" * 64), "metadata.name: "),
    (template(retryToken="1"), "spec.retryToken: it needs a SizedRun"),
    (template(pipeline={"kubeflowRef": {"name": "a"}}), "spec.pipeline.kubeflowRef: it needs a SizedRun"),
    (template(steps={"train": {"fallback": [{"cpu": 1}]}}), "spec.steps.train.fallback: it needs a SizedRun"),
    (template(resources={"preemptionRetries": 1}), "spec.resources.preemptionRetries: it needs a SizedRun"),
    (
        template(resources={"oomRetry": {"maxMemory": "1Gi", "inPlace": True}}),
        "spec.resources.oomRetry.inPlace: it needs",
    ),
]
SIZES = [{"cpu": n + 1, "memory": "1Gi", "limits": {"memory": "2Gi"}} for n in range(50)]
ACCEPTED = [
    schedule(schedule="*/120 * * * *", template={"metadata": {"labels": None}, "spec": {"pipeline": INLINE}}),
    template(resources={"memory": "auto", "preemptionRetries": 0}, updatePolicy="WhenIdle"),
    *(
        schedule(schedule=text, timeZone="Asia/Kolkata")
        for text in ("@Daily", "@every 90m", " 0,30  */4 ? JAN-mar 1-5")
    ),
    sweep(
        matrix={
            "parameters": {"rate": [0.1, "b", [1], {"c": None}]},
            "steps": {"train": SIZES, "load": SIZES[:5]},
        }
    ),
]


@pytest.mark.parametrize(("made", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_both_refuse(kube, offline, made, words):
    with pytest.raises(ApiError) as refusal:
        kube.create(made, "default", dry_run=True)
    assert words in refusal.value.message
    result = offline("validate", "-", input=json.dumps(made))
    assert result.status == 1 and words in result.err


@pytest.mark.parametrize("made", ACCEPTED)
def test_both_accept(kube, offline, made):
    assert kube.create(made, "default", dry_run=True)["status"] == {"observedGeneration": -1}
    assert offline("validate", "-", input=json.dumps(made)).out == "1 object checked: 0 errors, 0 warnings\n"
