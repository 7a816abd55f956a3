import yaml

from tests.e2e.runs import conditions, resources, steps
from tests.e2e.usage.pipelines import mebibytes
from tests.harness.pipelines import IMAGES
from tests.harness.programs import ROOT

TEMPLATE, RUN = (
    yaml.safe_load((ROOT / f"examples/auto/{name}.yaml").read_text()) for name in ("pipeline", "run")
)


def test_the_example_sizes_itself_and_survives_a_step_that_triples(runs, kube, namespace, record_property):
    def run(name, **parameters):
        runs.submit(**RUN["spec"], name=name, parameters={"image": IMAGES.python, **parameters})
        return runs.wait(name=name)

    kube.create(TEMPLATE, namespace)
    first, _, _, fourth = (run(f"run-{number}") for number in range(1, 5))
    assert [size["auto"] for size in first["sizes"]] == [{"cpu": 0, "memory": 0}]
    assert {resources(pod)["requests"]["memory"] for pod in runs.pods("run-1").values()} == {"1Gi"}

    asked = sum(mebibytes(resources(pod)["requests"]["memory"]) for pod in runs.pods("run-4").values())
    used = sum(mebibytes(one["usage"]["peakMemory"]) for one in fourth["steps"])
    record_property("asked for, over used", float(asked / used))
    assert 1 < asked / used <= 1.6
    counts = {name: size["auto"]["memory"] for size in fourth["sizes"] for name in size["steps"]}
    assert counts == {"load": 3, "featurise": 6, "train": 3}
    assert conditions(fourth)["ResourcesAsRequested"] == "True"

    tripled = run("tripled", **{"model-mebibytes": 900})
    assert len(steps(tripled)["train"]["oomKills"]) == 2
    assert "oomKills" not in steps(run("after", **{"model-mebibytes": 900}))["train"]
