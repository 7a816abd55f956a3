"""One meaning has one digest however it is written, or tidying a manifest would start the run again."""

from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from pipefit.api.definition import definition_hash

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
UNITS = {"m": Decimal("0.001"), "": 1, "k": 1000, "e3": 1000, "M": 10**6, "Ki": 2**10, "Mi": 2**20}

amounts = st.builds(lambda n, unit: Decimal(n) * UNITS[unit], st.integers(0, 4096), st.sampled_from([*UNITS]))
sizes = st.dictionaries(
    st.sampled_from(["cpu", "memory", "gpu", "sharedMemory", "maxMemory", "limit"]), amounts, min_size=1
)
meanings = st.fixed_dictionaries(
    {
        "resources": sizes,
        "steps": st.dictionaries(st.sampled_from(["train", "load*"]), sizes),
        "parameters": st.dictionaries(st.sampled_from("abc"), st.integers(-99, 99) | st.booleans()),
        "capture": st.sets(st.sampled_from("xyz")).map(sorted),
    }
)


def spelled(choose, meaning):
    """A spec for `meaning`, in which `choose` picks one of each list of equal spellings."""

    def amount(value):
        texts = [f"{value / scale:f}{unit}" for unit, scale in UNITS.items()]
        return choose([*texts, f"+{value:f}", float(value), *([int(value)] if value == int(value) else [])])

    def mapping(fields):
        kept = [item for item in fields.items() if item[1] not in ({}, [], "") or choose([True, False])]
        return dict(choose([kept, kept[::-1]]))

    def size(wanted):
        written = {"requests": {}, "limits": {}}
        for name, value in wanted.items():
            if name == "limit":
                written["limits"]["memory"] = amount(value)
            elif name == "maxMemory":
                written["oomRetry"] = {"maxMemory": amount(value)} | choose([{}, {"factor": 2.0}])
            elif name in ("cpu", "memory") and choose([True, False]):
                written["requests"][name] = amount(value)
            else:
                written[name] = amount(value)
        return mapping(written)

    parameters = {name: choose([value, str(value).lower()]) for name, value in meaning["parameters"].items()}
    return mapping(
        {
            "pipeline": {"workflowTemplateRef": {"name": "taxi"} | choose([{}, {"clusterScope": False}])},
            "resources": size(meaning["resources"]),
            "steps": mapping({key: size(wanted) for key, wanted in meaning["steps"].items()}),
            "parameters": mapping(parameters),
            "capture": choose([meaning["capture"], meaning["capture"][::-1] * 2]),
            "rerunToken": "",
        }
    )


@SEEDED
@given(meanings, st.randoms(use_true_random=False))
def test_two_spellings_have_one_digest(meaning, chance):
    assert definition_hash(spelled(chance.choice, meaning)) == definition_hash(
        spelled(chance.choice, meaning)
    )


@SEEDED
@given(meanings, st.randoms(use_true_random=False))
def test_a_thousandth_more_has_another(meaning, chance):
    name, value = chance.choice(sorted(meaning["resources"].items()))
    more = meaning | {"resources": meaning["resources"] | {name: value + UNITS["m"]}}
    assert definition_hash(spelled(chance.choice, meaning)) != definition_hash(spelled(chance.choice, more))
