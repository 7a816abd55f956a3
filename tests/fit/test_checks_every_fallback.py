"""The fit check and the renderer together, in the loop that the operator and `submit --dry-run` run."""

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.references import Reference
from pipefit.pipelines.argo.language.fallback import read_fallbacks
from pipefit.sources.resolver import Resolver
from tests.fit.objects import limit_range, node, quota, verdict
from tests.fit.runs import sized_run
from tests.sizing.workflows import GPU, templates
from tests.usage.histories import history

FOUR_CPUS = {"limit_ranges": [limit_range({"max": {"cpu": "4"}, "default": {"cpu": "1"}})]}


def prepared(train, known=None, **facts):
    """The template of `train`, the last verdict, and the renderer's warnings."""
    resolver = Resolver(parse_spec(sized_run(train=train, usageKey="demo")["spec"]), known)
    for _ in range(5):
        result = resolver.render({})
        if not resolver.drop_unfit(found := verdict(*result.steps, **facts)):
            return templates(result.documents[0])["train"], found, result.warnings
    raise AssertionError("it never settles")


def cpus(own, *entries):
    return {"limits": {"cpu": own}, "fallback": [{"limits": {"cpu": entry}} for entry in entries]}


def test_a_step_whose_own_size_cannot_fit_starts_at_the_first_that_can():
    template, found, warnings = prepared(cpus(16, 8, 4, 2), **FOUR_CPUS)
    fallbacks = read_fallbacks(template)
    assert (found.problems, template["container"]["resources"]) == ([], {"limits": {"cpu": "4"}})
    assert [one.position for one in fallbacks.alternatives] == [2, 3]
    assert (fallbacks.chosen.position, fallbacks.chosen.reason) == (2, "CannotFit")
    assert fallbacks.chosen.message.startswith("its own size ") and "16" in fallbacks.chosen.message
    assert ["its own size" in warnings[0], "spec.steps.train.fallback[0]" in warnings[1]] == [True, True]


def test_an_entry_that_cannot_fit_is_left_out():
    template, found, (warning,) = prepared(cpus(4, 8, 2), **FOUR_CPUS)
    fallbacks = read_fallbacks(template)
    assert (found.problems, fallbacks.chosen, fallbacks.following.position) == ([], None, 2)
    assert "spec.steps.train.fallback[0]" in warning and warning.endswith("so it is left out")


def test_a_step_with_no_entry_left_runs_as_if_it_had_none():
    template, _, (warning,) = prepared(cpus(4, 8) | {"fallbackAfterSeconds": 5}, **FOUR_CPUS)
    assert template == prepared(cpus(4), **FOUR_CPUS)[0]
    assert "left out" in warning


def test_the_run_is_rejected_only_if_no_size_could_fit_and_is_told_of_each():
    gpus = {"quotas": [quota({f"requests.{GPU}": "1"})]}
    assert prepared({"gpu": 4, "fallback": [{"gpu": 2}, {"gpu": 1}]}, **gpus)[1].problems == []
    own, entry = prepared({"gpu": 4, "fallback": [{"gpu": 2}]}, **gpus)[1].problems
    assert own.reason == entry.reason == "ExceedsQuota"
    assert "lower spec.steps.train.gpu" in own.message
    assert entry.message == (
        "train with spec.steps.train.fallback[0] needs 2 nvidia.com/gpu, quota team allows 1; "
        "lower spec.steps.train.fallback[0].gpu, or raise the quota"
    )


def test_a_size_that_no_node_holds_is_still_tried_since_pools_grow():
    size = {"gpu": 8, "fallback": [{"gpu": 4}], "fallbackAfterSeconds": 90}
    template, found, _ = prepared(size, nodes=[node(**{GPU: "2"})])
    own, last = found.warnings
    assert read_fallbacks(template).chosen is None
    assert own.endswith("it will fall back after 90 seconds") and "fall back" not in last


def test_an_automatic_size_that_cannot_fit_gives_way_to_the_compiled_one_before_any_entry():
    known = {Reference("SizeHistory", "demo"): history(train="8Gi")}
    size = {"memory": "auto", "fallback": [{"memory": "1Gi"}]}
    template, found, (warning,) = prepared(
        size, known, limit_ranges=[limit_range({"max": {"memory": "4Gi"}, "default": {"memory": "2Gi"}})]
    )
    assert (found.problems, read_fallbacks(template).chosen) == ([], None)
    assert "starts as compiled" in warning
