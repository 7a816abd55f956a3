"""The fit check against the API server's own dry-run of the pod, over generated namespaces and sizes.

PIPEFIT_FIT_SEED and PIPEFIT_FIT_NAMESPACES choose another or a larger set.
"""

import copy
import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from random import Random

import pytest

from pipefit.api.reasons import Reason
from pipefit.sizing.fit.facts import ClusterFacts
from pipefit.sizing.fit.verdict import check_fit
from pipefit.sizing.sized_step import Resources, SizedStep
from tests.fit import generated
from tests.fit.objects import admit_quota, container, limit_range, quota
from tests.harness.kube import ApiError, eventually

SEED = int(os.environ.get("PIPEFIT_FIT_SEED", "1"))
NAMESPACES = int(os.environ.get("PIPEFIT_FIT_NAMESPACES", "80"))
PODS_IN_EACH = 15


@dataclass(frozen=True)
class Case:
    pod: dict
    facts: ClusterFacts
    # The API server's refusal, or None.
    refusal: str | None

    def verdict(self, pod=None, **facts):
        step = SizedStep("train", Resources(), Resources(), {}, pod or self.pod)
        return check_fit([step], replace(self.facts, **facts))


def dry_run(kube, namespace, pod, executor):
    """The pod is put together as Argo does it: `init` before the other init containers, `wait` first."""
    spec = pod | {
        key: [
            {"image": "none"} | given for given in [{"name": name, "resources": executor}, *pod.get(key, [])]
        ]
        for key, name in (("initContainers", "init"), ("containers", "wait"))
    }
    try:
        kube.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec}, namespace, True
        )
    except ApiError as error:
        assert error.status in (403, 422), error
        return error.message
    return None


def wait_until_admission_has_seen_everything(kube):
    """Its caches are filled in order, so once they hold a last edit they hold all that came before."""
    namespace, pod = kube.new_namespace(), {"containers": [container(limits={"cpu": "2"})]}

    def refusal():
        return dry_run(kube, namespace, pod, {"limits": {"cpu": "1"}}) or ""

    kube.create(limit_range({"max": {"cpu": "4"}}), namespace)
    admit_quota(kube, namespace, quota({"pods": "1"}))
    eventually(lambda: not refusal())
    kube.patch("ResourceQuota", "team", namespace, {"status": {"hard": {"pods": "0"}}}, subresource="status")
    eventually(lambda: "exceeded quota" in refusal())
    kube.patch("LimitRange", "bounds", namespace, limit_range({"max": {"cpu": "1"}}))
    eventually(lambda: "maximum cpu" in refusal())


@pytest.fixture(scope="module")
def cases(bare_control_plane):
    kube, random = bare_control_plane.kube, Random(SEED)
    for name in generated.PRIORITY_CLASSES:
        manifest = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}}
        kube.apply(manifest | {"value": 1})
    namespaces = {}
    for _ in range(NAMESPACES):
        namespace = kube.new_namespace()
        quotas = [generated.generate_quota(random, f"quota-{n}") for n in range(random.choice([0, 1, 1, 2]))]
        namespaces[namespace] = ClusterFacts(
            quotas=[admit_quota(kube, namespace, manifest) for manifest in quotas],
            limit_ranges=[kube.create(found, namespace) for found in generated.generate_limit_ranges(random)],
        )
    wait_until_admission_has_seen_everything(kube)
    found = []
    for namespace, facts in namespaces.items():
        for _ in range(PODS_IN_EACH):
            pod = generated.generate_pod(random)
            executor = generated.generate_resources(random, small=True) if random.random() < 0.8 else {}
            refusal = dry_run(kube, namespace, pod, executor)
            found.append(Case(pod, replace(facts, executor_resources=executor), refusal))
    return found


def idle(case):
    return [quota | {"status": {}} for quota in case.facts.quotas]


def is_busy(verdict):
    return any("it will wait if" in warning for warning in verdict.warnings)


def test_a_pod_is_refused_exactly_when_the_check_rejects_it_or_says_that_it_must_wait(cases):
    for case in cases:
        verdict = case.verdict()
        assert bool(verdict.problems or is_busy(verdict)) == bool(case.refusal), (case, verdict)


def test_the_reason_is_the_one_that_the_api_server_gives(cases):
    for case in cases:
        if (verdict := case.verdict()).problems:
            by_quota = re.search("(exceeded|failed) quota", case.refusal)
            expected = Reason.EXCEEDS_QUOTA if by_quota else Reason.VIOLATES_LIMIT_RANGE
            assert verdict.problems[0].reason == expected, (case, verdict)


def test_what_others_use_never_rejects_a_run(cases):
    for case in cases:
        verdict = case.verdict()
        assert verdict.problems == case.verdict(quotas=idle(case)).problems
        if is_busy(verdict):
            assert "exceeded quota" in case.refusal


def test_knowing_less_never_rejects_a_pod_that_the_api_server_admits(cases):
    random = Random(SEED)
    for case in (case for case in cases if not case.verdict().problems):
        hidden = copy.deepcopy(case.pod)
        for amounts in hidden["containers"][0]["resources"].values():
            amounts |= {name: "{{inputs.parameters.x}}" for name in amounts if random.random() < 0.5}
        for verdict in (
            case.verdict(hidden),
            case.verdict(executor_resources=None),
            case.verdict(limit_ranges=None),
            case.verdict(hidden, executor_resources=None, limit_ranges=None),
        ):
            assert not verdict.problems, (case, hidden)


def test_the_generated_cases_reach_every_kind_of_answer(cases):
    kinds = [
        "admitted",
        "exceeded quota",
        "requested: (count/)?pods=1",
        "requested: requests.nvidia.com/gpu",
        "must specify",
        "maximum .* per Container",
        "minimum .* per Container",
        "ratio per Container",
        "maximum .* per Pod",
        "minimum .* per Pod",
        "ratio per Pod",
        "must be less than or equal to",
    ]
    seen = Counter(kind for case in cases for kind in kinds if re.search(kind, case.refusal or "admitted"))
    assert not [kind for kind in kinds if not seen[kind]], seen
    assert len(cases) / 4 < seen["admitted"] < len(cases) * 3 / 4, seen
    assert any(is_busy(case.verdict()) for case in cases)
