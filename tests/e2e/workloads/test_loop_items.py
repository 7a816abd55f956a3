"""byInput, and `auto` for a loop's items, with real pods."""

import json
import re
import shlex
from collections import Counter

import pytest
import yaml

from tests.e2e.runs import conditions, resources
from tests.e2e.usage.pipelines import UNTIL_RELEASED, holding, mebibytes
from tests.harness.pipelines import HOLD, arguments, dag, inputs, step, task, workflow
from tests.loops.loops import memory

SHARD = "{{inputs.parameters.shard}}"
# Each item is the number of mebibytes that it takes, after a letter.
HUNGRY = f"s={SHARD}; dd if=/dev/zero of=/dev/null bs=${{s#?}}M count=1"


def loop(items, each, **fields):
    """The items are a step's result, so nothing knows them before the run."""
    source = f"cat <<'END'\n{json.dumps(items)}\nEND"
    lister = step("list")
    lister["script"] = lister.pop("container") | {"command": ["sh"], "source": source}
    fan_out = task("each", after=["list"], shard="{{item}}") | {"withParam": "{{tasks.list.outputs.result}}"}
    return workflow(dag("main", task("list"), fan_out), lister, each | {"inputs": inputs("shard")}, **fields)


def case(shard, **size):
    return {"match": {"shard": shard}, **size}


def items(status):
    return {one["inputs"]["shard"]: one for one in status["steps"] if "shard" in one.get("inputs", ())}


def limits(runs, name="run"):
    """The memory limit of each item's pods, in the order of its tries."""
    (found,) = runs.workflows(name)
    nodes, by_item = found["status"]["nodes"], {}
    for pod in sorted(runs.every_pod(name), key=lambda pod: pod["metadata"]["creationTimestamp"]):
        node = nodes[pod["metadata"]["annotations"]["workflows.argoproj.io/node-id"]]
        for given in node.get("inputs", {}).get("parameters", ())[:1]:
            if given["name"] == "shard":
                by_item.setdefault(given["value"], []).append(resources(pod).get("limits", {}).get("memory"))
    return by_item


def test_items_that_only_the_run_knows_get_their_own_sizes(runs, kube, namespace):
    cases = [case("us-east", cpu="30m"), case("us-*", **memory("96Mi")), case("ap-[0-4]", memory="80Mi")]
    size = {"cpu": "10m", "memory": "48Mi", "byInput": cases}
    runs.submit(loop(["eu", "us-east", "us-west", "ap-3", "ap-7"], step("each")), steps={"each": size})
    status = runs.wait()

    own = {"requests": {"cpu": "10m", "memory": "48Mi"}}
    expected = {
        "eu": own,
        "ap-7": own,
        "us-east": {"requests": {"cpu": "30m", "memory": "48Mi"}},
        "us-west": {"requests": {"cpu": "10m", "memory": "96Mi"}, "limits": {"memory": "96Mi"}},
        "ap-3": {"requests": {"cpu": "10m", "memory": "80Mi"}},
    }
    pods = {name: kube.get("Pod", one["podName"], namespace) for name, one in items(status).items()}
    assert {name: resources(pod) for name, pod in pods.items()} == expected
    assert {name: one["resources"] for name, one in items(status).items()} == expected
    assert items(status)["us-west"]["case"] == {"name": "shard=us-*", "key": "each", "position": 2}
    assert (conditions(status)["ResourcesAsRequested"], status.get("warnings")) == ("True", None)


@pytest.mark.parametrize("extra", [{}, {"oomRetry": {"maxMemory": "1Gi"}}], ids=["plain", "growing"])
def test_patterns_and_items_stay_text(extra, runs):
    """Argo may escape an item's text, so each is also given to a task as it is."""
    sizes = {'it\'s "a\\b"': "70Mi", "two\nlines": "71Mi", "x}} `a` ? 'b' : {c}": "72Mi", "ü✓ .+": "73Mi"}
    sizes |= {json.dumps(text)[1:-1]: amount for text, amount in sizes.items()}
    cases = [case(text, **memory(amount)) for text, amount in (sizes | {"{{workflow.name}}": "99Mi"}).items()]
    texts = [*list(sizes)[:4], 'two\nlines\n", "cpu": "9']
    pipeline = loop(texts, step("each"))
    pipeline["spec"]["templates"][0]["dag"]["tasks"] += [
        task(f"direct-{number}", "each", shard=text) for number, text in enumerate(texts)
    ]
    runs.submit(pipeline, steps={"each": memory("64Mi") | extra | {"byInput": cases}})
    status, had = runs.wait(), limits(runs)
    assert Counter(amount for some in had.values() for amount in some) == dict.fromkeys(
        ("70Mi", "71Mi", "72Mi", "73Mi", "64Mi"), 2
    )
    expected = {text: sizes.get(text, "64Mi") for text in (*had, *texts)}
    assert {text: some[0] for text, some in had.items()} == expected
    assert {text: one["resources"]["limits"]["memory"] for text, one in items(status).items()} == expected
    assert conditions(status)["ResourcesAsRequested"] == "True"


def test_an_inline_template_is_matched_on_its_own_inputs(runs):
    inline = {"container": step("each")["container"], "inputs": inputs("shard")}
    call = {"name": "each", "inline": inline, "arguments": arguments(shard="{{inputs.parameters.region}}")}
    outer = task("group", region="{{item}}") | {"withItems": ["eu", "us"]}
    size = memory("64Mi") | {"byInput": [case("us", **memory("96Mi"))]}
    runs.submit(
        workflow(dag("main", outer), dag("group", call, inputs=inputs("region"))), steps={"each": size}
    )
    runs.wait()
    assert limits(runs) == {"eu": ["64Mi"], "us": ["96Mi"]}


def test_an_inline_template_in_a_loop_runs_with_all_that_is_not_refused_for_it(runs):
    call = {"name": "each", "inline": {"container": step("each")["container"]}, "withItems": [1, 2]}
    size = {"cpu": 4000, "preemptionRetries": 1, "fallback": [{"cpu": "20m"}], "fallbackAfterSeconds": 1}
    wide = {"memory": "auto", "oomRetry": {"maxMemory": "1Gi"}}
    runs.submit(workflow(dag("main", call)), resources=wide, steps={"each": size})
    ran = [one for one in runs.wait()["steps"] if "resources" in one and "fallback" in one]
    assert [one["resources"]["requests"]["cpu"] for one in ran] == ["20m", "20m"]


@pytest.mark.parametrize("extra", [{}, {"preemptionRetries": 1}], ids=["plain", "pausing"])
def test_each_item_grows_from_its_own_size_and_the_advice_reaches_it(extra, runs, pipefit):
    size = memory("50Mi") | extra | {"oomRetry": {"maxMemory": "240Mi", "inPlace": False}}
    size["byInput"] = [case("b*", **memory("120Mi"))]
    runs.submit(loop(["a1", "a60", "b150", "b300"], step("each", HUNGRY)), steps={"each": size})
    failed = runs.wait("Failed")
    had = {"a1": ["50Mi"], "a60": ["50Mi", "100Mi"], "b150": ["120Mi", "240Mi"], "b300": ["120Mi", "240Mi"]}
    assert limits(runs) == had
    assert items(failed)["b300"]["oomKills"] == had["b300"]

    pipefit(*shlex.split(re.search("`pipefit (retry .*)`", failed["message"])[1]))
    status = runs.wait()
    assert limits(runs) == had | {"b300": ["480Mi"]}
    shown = {
        name: (one.get("keptFrom"), one["resources"]["limits"]["memory"])
        for name, one in items(status).items()
    }
    assert shown == {"a1": (1, "50Mi"), "a60": (1, "100Mi"), "b150": (1, "240Mi"), "b300": (None, "480Mi")}
    assert conditions(status)["ResourcesAsRequested"] == "True"


def test_a_resize_reaches_the_items_that_have_not_started(runs, kube, namespace, pipefit):
    each = step("each", f"[ {SHARD} != us-1 ] || {{ {HOLD}; }}")
    size = memory("64Mi") | {"byInput": [case("us-*", **memory("96Mi")), case("ap", **memory("72Mi"))]}
    pipeline = loop(["us-1", "us-2", "eu", "ap"], each, parallelism=1)
    runs.submit(pipeline, steps={"each": size}, updatePolicy="KeepProgress")
    status = runs.until(lambda status: items(status)["us-1"]["phase"] == "Running")
    pipefit("resize", "run", "--step", "each:byInput.1.limits.memory=128Mi")
    runs.until(lambda status: "128Mi" in json.dumps(status["sizes"]))
    runs.release_pod(kube.get("Pod", items(status)["us-1"]["podName"], namespace))
    status = runs.wait()
    expected = {"us-1": "96Mi", "us-2": "128Mi", "eu": "64Mi", "ap": "72Mi"}
    assert limits(runs) == {name: [amount] for name, amount in expected.items()}
    assert {name: one["resources"]["limits"]["memory"] for name, one in items(status).items()} == expected
    assert (status["attempt"], conditions(status)["ResourcesAsRequested"]) == (1, "True")


@pytest.mark.usefixtures("metrics_server")
def test_an_item_that_grew_in_place_is_retried_no_lower(runs, kube, namespace):
    jump = f"if '{SHARD}' == '222' and {{{{retries}}}} == 0:\n {UNTIL_RELEASED}\n b'x' * (400 * 2**20)"
    size = memory("100Mi") | {"oomRetry": {"maxMemory": "200Mi"}}
    size["byInput"] = [case("222", **memory("256Mi"), oomRetry={"maxMemory": "1Gi", "factor": 1.1})]
    runs.submit(loop(["1", "222"], holding("each", SHARD, jump)), steps={"each": size})
    status = runs.until(lambda status: items(status)["222"]["growths"])
    runs.release_pod(kube.get("Pod", items(status)["222"]["podName"], namespace))
    grown, had = items(runs.wait())["222"], limits(runs)
    assert (had["1"], had["222"][:1]) == (["100Mi"], grown["growths"][-1:])
    assert mebibytes(had["222"][1]) >= 1.25 * mebibytes(had["222"][0]) > 320
    assert grown["resources"]["limits"]["memory"] == had["222"][1]


def test_auto_sizes_recurring_items_apart_and_suggest_prints_the_same(runs, pipefit):
    pipeline = loop(
        ["a10", "a12", "b200"], step("each", HUNGRY, {"resources": {"limits": {"memory": "512Mi"}}})
    )
    for name in ("first", "second", "third"):
        if name == "third":
            suggested = yaml.safe_load(pipefit("suggest", "second", "-o", "yaml"))["steps"]
            runs.submit(pipeline, "committed", steps=suggested, measure=False)
        runs.submit(pipeline, name, steps={"each": {"memory": "auto"}})
        status = runs.wait(name=name)
    assert len({had[0] for had in limits(runs, "second").values()}) == 1
    chosen = limits(runs, "third")
    assert chosen["a10"] == chosen["a12"]
    assert mebibytes(chosen["a10"][0]) < 100 < 200 < mebibytes(chosen["b200"][0]) < 350
    assert (items(status)["b200"]["case"], conditions(status)["ResourcesAsRequested"]) == (
        {"name": "shard=b200"},
        "True",
    )
    runs.wait(name="committed")
    assert limits(runs, "committed") == chosen
