"""Stored steps are bounded again before a later write, which must neither change nor lose anything."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from pipefit.results.bounds import STEPS_BUDGET, bound_steps

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)

# Lengths lie on both sides of each limit. The characters take one to six bytes when stored.
characters = st.sampled_from("x<é😀\0")
texts = st.builds(str.__mul__, characters, st.sampled_from([1, 100, 129, 257, 1025, 4097]))
names = st.builds(
    lambda stem, count: [f"{index}{stem}" for index in range(count)],
    st.builds(str.__mul__, characters, st.sampled_from([1, 300])),
    st.sampled_from([1, 2, 9, 51, 201]),
)
maps = st.builds(dict.fromkeys, names, texts)
entries = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["train", "each(0:item)"]),
        "phase": st.sampled_from(["Pending", "Running", "Succeeded", "Failed"]),
    },
    optional={
        "message": texts,
        "after": names,
        "inputs": maps,
        "outputs": maps,
        "metrics": st.builds(dict.fromkeys, names, st.just(0.5)),
    },
)


@SEEDED
@given(st.lists(entries, max_size=6), st.integers(0, 40_000) | st.just(STEPS_BUDGET))
def test_bounding_what_was_stored_changes_nothing(steps, budget):
    before = copy.deepcopy(steps)
    kept, omitted = bound_steps(steps, budget)
    assert steps == before
    assert len(kept) + omitted == len(steps)
    # The API server returns keys sorted.
    stored = json.loads(json.dumps(kept, sort_keys=True))
    assert bound_steps(stored, budget) == (kept, 0)
