"""New sizes in Workflows that the real Argo was working on."""

from pipefit.pipelines.argo.language.effective import pod_resources
from pipefit.revisions.recovery import Recovery
from pipefit.revisions.resize import resize
from pipefit.revisions.revision import Revision
from tests.revisions.recorded import moment, phases, rendered, started, steps


def resized(scenario, *node, **run):
    workflow, pods = moment(scenario, *node)
    revision, warnings = resize(workflow, [], rendered(scenario, **run), started(workflow) + 20)
    return workflow, pods, revision.finish(), warnings


def template(workflow, name):
    return next(one for one in workflow["spec"]["templates"] if one["name"] == name)


def test_a_running_step_keeps_its_size_and_a_later_one_gets_the_new():
    before, _, after, warnings = resized("suspend", "first", "Running", resources={"cpu": 2})
    assert (phases(after), steps(after)) == (phases(before), steps(before))
    assert pod_resources(after["spec"], template(after, "second"), "main", {}).requests == {"cpu": "2"}
    assert [warning.startswith('step "first": it had started') for warning in warnings] == [True]


def test_a_running_step_gains_neither_tries_nor_outputs_that_its_pod_could_not_report():
    size = {"memory": "64Mi", "oomRetry": {"maxMemory": "1Gi"}}
    *_, after, warnings = resized("suspend", "first", "Running", resources=size)
    first, second = template(after, "first"), template(after, "second")
    assert ("retryStrategy" in first, "retryStrategy" in second) == (False, True)
    assert "retries" not in first["podSpecPatch"]
    assert not first.get("outputs", {}).get("parameters")
    assert "oomRetry, preemptionRetries and fallback do not reach it" in warnings[-1]


def test_a_waiting_pod_is_made_again_only_if_its_size_has_changed():
    for size, is_deleted in (({"cpu": 1}, True), ({"cpu": 4000, "fallback": [{"cpu": "20m"}]}, False)):
        _, pods, after, _ = resized("no-room", "train(0)", "Pending", "Unschedulable", resources=size)
        recovery = Recovery(Revision(after), pods.get, lambda question: False, started(after) + 21)
        assert bool(recovery.pods_to_delete) == is_deleted
