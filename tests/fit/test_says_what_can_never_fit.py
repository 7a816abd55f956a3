"""The wording of a rejection, and the line between a rejection and a warning."""

import pytest

from pipefit.api.reasons import Reason
from pipefit.sizing.fit.facts import parse_executor_resources
from pipefit.sizing.fit.verdict import Verdict, default_limits
from tests.fit.objects import EXECUTOR, container, limit_range, quota, step, verdict

CPU_DEFAULTS = limit_range({"default": {"cpu": "1"}, "defaultRequest": {"cpu": "100m"}})


def messages(found):
    return [str(problem) for problem in found.problems]


def test_a_step_that_fits_draws_no_comment():
    found = verdict(
        step(requests={"cpu": "15.9"}), quotas=[quota({"cpu": "16"})], executor_resources=EXECUTOR
    )
    assert found == Verdict()


def test_the_shortfall_names_the_step_the_quota_argos_share_and_the_setting():
    train = step(requests={"cpu": "16"}, decided_by={"requests.cpu": "spec.steps.train.cpu"})
    found = verdict(train, quotas=[quota({"requests.cpu": "16"})], executor_resources=EXECUTOR)
    assert found.problems[0].reason == Reason.EXCEEDS_QUOTA
    assert messages(found) == [
        "train needs 16.1 CPUs, quota team allows 16 (counting 100m for Argo's wait container); "
        "lower spec.steps.train.cpu, or raise the quota"
    ]


@pytest.mark.parametrize(
    ("train", "hard", "says"),
    [
        (
            step(requests={"memory": "32G"}),
            {"memory": "32G"},
            "needs 32.07G of memory, quota team allows 32G",
        ),
        (
            step(requests={"memory": "2Gi"}),
            {"memory": "2Gi"},
            "needs 2112Mi of memory, quota team allows 2Gi",
        ),
        (step(limits={"amd.com/gpu": "4"}), {"requests.amd.com/gpu": "2"}, "needs 4 amd.com/gpu, quota team"),
        (step(), {"pods": "0"}, "needs 1 pod, quota team allows 0; raise the quota"),
        (step(), {"cpu": "4", "memory": "4Gi"}, "does not set requests.cpu and requests.memory, which quota"),
        (
            step(requests={"cpu": "1"}, initContainers=[container("fetch", {"cpu": "8"})]),
            {"cpu": "4"},
            "needs 8 CPUs, quota team allows 4 (the peak is at its start, with",
        ),
    ],
)
def test_each_kind_of_shortfall_reads_plainly(train, hard, says):
    [message] = messages(verdict(train, quotas=[quota(hard)], executor_resources=EXECUTOR))
    assert message.startswith(f"train {says}")


def test_a_limit_range_names_the_container_and_where_to_change_it():
    train = step(limits={"cpu": "9"}, sidecars=[container("proxy", limits={"cpu": "10"})])
    found = verdict(train, limit_ranges=[limit_range({"max": {"cpu": "8"}, "default": {"cpu": "8"}})])
    assert {problem.reason for problem in found.problems} == {Reason.VIOLATES_LIMIT_RANGE}
    assert messages(found) == [
        "train needs 9 CPUs, LimitRange bounds allows 8 per container; "
        "lower its limits.cpu in spec.steps, or change the LimitRange",
        "train needs 10 CPUs for container proxy, LimitRange bounds allows 8 per container; "
        "lower it in the pipeline, or change the LimitRange",
    ]


def test_a_busy_quota_is_only_a_warning():
    busy = quota({"cpu": "16"}, used={"cpu": "12"})
    found = verdict(step(requests={"cpu": "8"}), quotas=[busy], executor_resources=EXECUTOR)
    assert not found.problems
    assert found.warnings == [
        "train needs 8.1 CPUs, quota team had 4 of 16 free; "
        "it will wait if that is still so when its turn comes"
    ]


def test_a_raised_quota_counts_before_its_status_has_caught_up():
    raised = quota({"cpu": "4"}) | {"spec": {"hard": {"cpu": "32"}}}
    assert verdict(step(requests={"cpu": "8"}), quotas=[raised], executor_resources=EXECUTOR) == Verdict()


def test_unknown_executor_resources_turn_a_likely_refusal_into_a_warning():
    def judged(cpu, **facts):
        train = step(limits={"cpu": cpu})
        return verdict(train, quotas=[quota({"cpu": "16"})], executor_resources=None, **facts)

    assert messages(judged("17"))[0].startswith("train needs 17 CPUs, quota team allows 16")
    assert judged("8", limit_ranges=[CPU_DEFAULTS]) == Verdict()
    for found, says in [
        (judged("16", limit_ranges=[CPU_DEFAULTS]), "train needs 16.1 CPUs, quota team allows 16"),
        (judged("8"), "does not set requests.cpu for Argo's init container and Argo's wait container"),
    ]:
        assert not found.problems
        [warning] = found.warnings
        assert says in warning
        assert "--executor-resources" in warning
    assert "leaves none for Argo's wait container" in judged("16").warnings[-1]


def test_a_minimum_per_container_is_certain_even_for_an_unknown_executor():
    facts = {"quotas": [quota({"cpu": "16"})], "limit_ranges": [limit_range({"min": {"cpu": "100m"}})]}
    [message] = messages(verdict(step(requests={"cpu": "16"}), executor_resources=None, **facts))
    assert message.startswith("train needs 16.1 CPUs, quota team allows 16")


def test_a_patch_of_argos_wait_container_wins_over_the_executors_resources():
    train = step(requests={"cpu": "15.9"}, sidecars=[container("wait", {"cpu": "500m"})])
    [message] = messages(verdict(train, quotas=[quota({"cpu": "16"})], executor_resources=EXECUTOR))
    assert message.startswith("train needs 16.4 CPUs")


def test_what_only_the_running_workflow_knows_is_not_judged_but_the_rest_is():
    later = "{{inputs.parameters.x}}"
    scope = {"scopeName": "PriorityClass", "operator": "NotIn", "values": ["high"]}
    quotas = [
        quota({"cpu": "1", "memory": "1Gi"}),
        quota({"pods": "0"}, scopeSelector={"matchExpressions": [scope]}),
    ]
    train = step(requests={"cpu": later, "memory": "2Gi"}, limits={later: "1"}, priorityClassName=later)
    [message] = messages(verdict(train, quotas=quotas, executor_resources=EXECUTOR))
    assert "of memory" in message


def test_rival_defaults_are_judged_by_the_smallest_and_reported():
    rivals = [
        CPU_DEFAULTS,
        limit_range({"default": {"cpu": "8"}, "defaultRequest": {"cpu": "8"}}, name="other"),
    ]
    found = verdict(step(), limit_ranges=rivals, quotas=[quota({"cpu": "4"})])
    assert not found.problems
    assert "the LimitRanges disagree" in found.warnings[0]
    assert default_limits(rivals) == {"cpu": "1"}
    assert default_limits(None) == {}


def test_a_ceiling_of_oom_retry_that_could_never_run_is_a_warning():
    train = step(limits={"memory": "1Gi"}, max_memory="128Gi")
    found = verdict(train, quotas=[quota({"memory": "64Gi"})], executor_resources=EXECUTOR)
    assert not found.problems
    [warning] = found.warnings
    assert warning.startswith(
        "train at oomRetry's maxMemory needs 128.07Gi of memory, quota team allows 64Gi"
    )


def test_a_thousand_steps_give_a_short_answer():
    facts = {"quotas": [quota({"cpu": "1"})], "executor_resources": EXECUTOR}
    [message] = messages(verdict(*(step(f"s{n}", {"cpu": "2"}) for n in range(1000)), **facts))
    assert message.startswith("s0 (like 999 more steps) needs 2.1 CPUs")
    varied = messages(verdict(*(step(f"s{n}", {"cpu": str(n + 2)}) for n in range(1000)), **facts))
    assert len(varied) == 11
    assert varied[-1] == "990 more problems of fit are not shown"


@pytest.mark.parametrize("junk", [None, 0, "text", ["text", 7, None], [{}], {"a": []}])
def test_a_malformed_pod_is_left_for_argo_to_refuse(junk):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": junk}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [{"key": junk, "operator": "Gt", "values": junk}]}]}
    fields = ["containers", "initContainers", "volumes", "nodeSelector", "tolerations", "affinity"]
    pods = [{name: junk} for name in [*fields, "priorityClassName", "serviceAccountName"]]
    pods += [
        {"containers": [{"name": junk, "resources": junk}, container(requests={"cpu": junk}, limits=junk)]},
        {"affinity": {"nodeAffinity": required, "podAffinity": required}},
        {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}},
    ]
    quotas = [
        quota({"pods": "1"}, scopes=[scope]) for scope in ("CrossNamespacePodAffinity", "PriorityClass")
    ]
    for pod in pods:
        assert not verdict(step(max_memory="1Gi", **pod), quotas=quotas, limit_ranges=[CPU_DEFAULTS]).problems


def test_the_executor_setting_is_read_as_argo_spells_it():
    assert parse_executor_resources(None) is parse_executor_resources("") is None
    assert parse_executor_resources("{}") == {}
    assert parse_executor_resources('{"requests": {"cpu": 0.1}}') == {"requests": {"cpu": "0.1"}}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("cpu=1", "as JSON"),
        ('{"cpu": "1"}', "as JSON"),
        ('{"limits": []}', "as JSON"),
        ('{"limits": {"memory": "64MB"}}', "did you mean 64M or 64Mi"),
        ('{"limits": {"mem": "64Mi"}}', "did you mean memory"),
    ],
)
def test_a_bad_executor_setting_says_the_fix(text, says):
    with pytest.raises(ValueError, match=says):
        parse_executor_resources(text)


def test_pod_level_resources_count_in_place_of_the_containers():
    quotas = [quota({"requests.cpu": "4", "limits.cpu": "4"})]
    assert verdict(step(resources={"limits": {"cpu": "4"}}), quotas=quotas) == Verdict()
    found = verdict(step(requests={"cpu": "1"}, resources={"limits": {"cpu": "6"}}), quotas=quotas)
    assert "has limits of 6 CPUs, quota team allows 4 (at pod level)" in messages(found)[0]


def test_a_pod_level_limit_alone_counts_as_the_request():
    found = verdict(step(resources={"limits": {"cpu": "8"}}), quotas=[quota({"requests.cpu": "4"})])
    assert "needs 8 CPUs, quota team allows 4 (at pod level)" in messages(found)[0]
