"""What must hold for every pipeline and run. A failure names its seed."""

import copy
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import yaml

from pipefit.api.problems import Refusal
from pipefit.api.quantity import parse_quantity
from pipefit.pipelines.argo.read.accounts import service_accounts
from tests.sizing import generated
from tests.sizing.argo_stand_in import gets, pods_of
from tests.sizing.hard_pods import CASES, facts
from tests.sizing.workflows import GPU, INPUTS, references, rendered, sized

SEEDS = range(60)


def example(seed):
    chance = random.Random(seed)
    pipeline, cluster = generated.pipeline_and_cluster(chance)
    return (
        pipeline,
        cluster,
        {"resources": generated.size(chance), "steps": {"group/i0": generated.size(chance)}},
    )


def without_items(name):
    return re.sub(r"\(\d+\)", "", name)


def test_each_pod_has_what_the_run_says_and_otherwise_what_was_compiled():
    for seed in SEEDS:
        pipeline, cluster, run = example(seed)
        before, after = pods_of(pipeline, cluster), pods_of(sized(pipeline, cluster, **run), cluster)
        assert list(after) == list(before), seed
        some_ask = any(f"limits.{GPU}" in gets(pod) for pod in before.values())
        for name, pod in after.items():
            old, new, size = facts(before[name]), facts(pod), dict(run["resources"])
            if size.get("gpu") and some_ask and f"limits.{GPU}" not in old:
                del size["gpu"]
            size |= run["steps"].get(without_items(name), {})
            expected = old | {f"requests.{key}": str(size[key]) for key in ("cpu", "memory") if key in size}
            for key in ("cpu", "memory"):
                if key in size and f"limits.{key}" in old:
                    expected[f"limits.{key}"] = max(old[f"limits.{key}"], str(size[key]), key=parse_quantity)
            if "gpu" in size:
                expected.pop(f"limits.{GPU}", None)
                expected |= {f"limits.{GPU}": "2"} if size["gpu"] else {"NVIDIA_VISIBLE_DEVICES": "none"}
            expected |= {"/dev/shm": "1Gi"} if "sharedMemory" in size else {}
            expected |= {"node.pool": "run"} if "nodeSelector" in size else {}
            expected |= (
                {"tolerates": sorted([*old.get("tolerates", []), "run"])} if "tolerations" in size else {}
            )
            assert new == expected, (seed, name)
            assert pod.get("hostname") == before[name].get("hostname"), (seed, name)


def test_the_report_agrees_with_the_pods_and_no_typed_quantity_holds_a_placeholder():
    for seed in SEEDS:
        pipeline, cluster, run = example(seed)
        result = rendered(pipeline, cluster, **run)
        assert not re.search(r'"(requests|limits)": \{[^}]*\{\{', json.dumps(result.documents)), seed
        steps = {each.name: each for each in result.steps}
        for name, pod in pods_of(result.documents[0], cluster).items():
            step = steps[without_items(name)]
            told = gets(step.pod)
            assert told.keys() == gets(pod).keys(), (seed, name)
            assert all("{{" in told[key] or told[key] == value for key, value in gets(pod).items()), (
                seed,
                name,
            )
            for field in ("nodeSelector", "tolerations"):
                assert json.dumps(step.pod.get(field), sort_keys=True) == json.dumps(
                    pod.get(field), sort_keys=True
                ), (seed, name)


def test_sizing_twice_changes_nothing():
    for seed in SEEDS:
        pipeline, cluster, run = example(seed)
        # Rule 3 looks at who has a GPU, which the run's own keys change.
        run["steps"]["group/i0"].pop("gpu", None)
        run["resources"] |= {"oomRetry": {"maxMemory": "20Gi"}} if seed % 3 == 0 else {}
        once = sized(pipeline, cluster, **run)
        assert sized(once, cluster, **run) == once, seed


def test_fields_that_sizing_has_no_business_with_are_untouched():
    def others(document):
        spec = document["spec"]
        templates = [
            {k: v for k, v in template.items() if k != "podSpecPatch"}
            | {"container": {k: v for k, v in template["container"].items() if k != "resources"}}
            for template in spec["templates"]
            if template["name"] in generated.LEAVES
        ]
        return {
            k: v for k, v in spec.items() if k not in ("templates", "templateDefaults", "onExit")
        }, templates

    for seed in SEEDS:
        pipeline, cluster, _ = example(seed)
        pipeline["spec"].pop("templateDefaults", None)
        settings, kept = others(sized(pipeline, cluster, resources={"cpu": 3}, measure=False))
        assert settings == others(pipeline)[0], seed
        assert all(template in others(pipeline)[1] for template in kept if "metadata" not in template), seed


def test_runs_that_share_a_pipeline_do_not_affect_each_other():
    pipeline, cluster, _ = example(1)
    untouched, first = copy.deepcopy(cluster), sized(pipeline, cluster)
    runs = [example(seed)[2] | {"cache": False} for seed in range(20)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda run: sized(pipeline, cluster, **run), runs))
    assert together == [sized(pipeline, cluster, **run) for run in runs]
    assert (sized(pipeline, cluster), cluster) == (first, untouched)


@pytest.mark.parametrize("kind", ["generated", "hard", "compiled"])
def test_a_mangled_pipeline_is_sized_or_refused_but_never_a_traceback(kind):
    files = [
        yaml.safe_load(path.read_text()) for path in sorted(INPUTS.glob("*.yaml")) if "kfp2" not in path.name
    ]
    originals = {
        "generated": [example(seed)[:2] for seed in range(10)],
        "hard": [(case.pipeline, case.cluster) for case in CASES.values()],
        "compiled": [(document, []) for document in files],
    }[kind]
    accepted = 0
    for seed in range(6 * len(SEEDS)):
        chance = random.Random(seed)
        pipeline, cluster = chance.choice(originals)
        cluster = [
            each | {"spec": generated.mangled(chance, each["spec"])} if seed % 4 == 0 else each
            for each in cluster
        ]
        size = generated.size(chance) | generated.some(chance, oomRetry=[{"maxMemory": "20Gi"}])
        run = {"resources": size} | generated.some(chance, cache=[True, False], steps=[{"*": {"cpu": 1}}])
        try:
            with suppress(Refusal):
                result = sized(generated.mangled(chance, pipeline) | {"kind": "Workflow"}, cluster, **run)
                service_accounts(result, references(cluster))
                accepted += 1
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
    assert accepted > len(SEEDS) / 2
