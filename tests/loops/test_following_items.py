"""What becomes of a case while its run works: kills, growth, edits and the advice."""

import re
import shlex

from pipefit.api.edits import edited
from pipefit.cli.options.sizes import SizesAlone
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.stored.grown_sizes import grown_sizes
from pipefit.results.stored.step import Step
from pipefit.revisions.growth import note_growths
from pipefit.revisions.resize import resize
from pipefit.revisions.retry import carry_on
from tests.loops.loops import KILLED, case, entries, limits, memory, ran, sized
from tests.sizing.workflows import templates

PLAIN = memory("2Gi") | {"byInput": [case("ap", cpu=1), case("us-*", **memory("12Gi"))]}
GROWING = PLAIN | {"oomRetry": {"maxMemory": "48Gi"}}
RUNNING = {"phase": "Running"}


def limit(entry):
    return entry["resources"]["limits"]["memory"]


def test_each_item_grows_from_its_own_size():
    found = entries(ran(sized(GROWING), {"eu": [KILLED, {}], "us-1": [KILLED, KILLED, {}]}))
    assert [(one["oomKills"], limit(one)) for one in found.values()] == [
        (["2Gi"], "4Gi"),
        (["12Gi", "24Gi"], "48Gi"),
    ]


def test_the_try_after_a_growth_in_place_goes_on_among_the_items_own_sizes():
    live = ran(sized(GROWING), {"eu": [RUNNING], "us-1": [RUNNING]})
    grown = note_growths(live, [], {entries(live)["us-1"]["podName"]: "22Gi"}).finish()
    later = ran(sized(GROWING), {"eu": [KILLED, RUNNING], "us-1": [KILLED, RUNNING]}) | {
        "spec": grown["spec"]
    }
    assert [limit(one) for one in entries(later).values()] == ["4Gi", "48Gi"]


def test_the_advice_after_a_kill_edits_the_items_case_and_the_retry_keeps_the_others():
    failed = ran(sized(PLAIN), {"eu": [{}], "us-1": [KILLED]}, "Failed")
    message = read_workflow(failed, run="churn").message
    assert "raise spec.steps.each.byInput[1].memory" in message
    option = shlex.split(re.search("`(pipefit retry .*)`", message)[1])[-1]
    result = sized(edited({"steps": {"each": PLAIN}}, SizesAlone(steps=[option]).spec())["steps"]["each"])
    assert limits(result, "us-1", "eu", "ap") == ["24Gi", "2Gi", "2Gi"]
    for is_same in (True, False):
        assert list(carry_on(failed, 1, result, [], same_pipeline=is_same).kept) == ["each(0:item)"]


def test_a_resize_of_a_case_reaches_only_the_pods_without_a_node():
    waiting = {"phase": "Pending", "hostNodeName": None}
    live = ran(sized(PLAIN), {"us-1": [RUNNING], "us-2": [waiting], "eu": [waiting]})
    edit = GROWING | {"byInput": [case("us-*", **memory("16Gi"))]}
    after = resize(live, [], sized(edit), 0)[0].finish()
    assert [limit(one) for one in entries(after).values()] == ["12Gi", "16Gi", "2Gi"]
    # These pods are no tries, so Argo would never fill their number in.
    assert "retries" not in templates(after)["each"]["podSpecPatch"]


def test_the_sizes_that_worked_are_advised_for_the_items_that_needed_them():
    tries = {"eu": [{}], "a*": [KILLED, KILLED, {}], "us-1": [KILLED, {}]}
    steps = list(map(Step, entries(ran(sized(GROWING), tries)).values()))
    advised = grown_sizes({"steps": {"each": GROWING}}, steps)
    assert limits(sized(advised["each"]), *tries, "ab") == ["2Gi", "8Gi", "24Gi", "2Gi"]
    assert grown_sizes({"steps": advised}, steps) == advised
