"""Who gets a worker next."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from pipefit.runtime.cache import Key
from pipefit.runtime.queue import WorkQueue


def keys(namespace, count):
    return [Key(namespace, f"run-{number:02}") for number in range(count)]


async def take(queue, slow=False):
    """None where nothing is due."""
    taking = asyncio.create_task(queue.take(slow=slow))
    await asyncio.sleep(0)
    return taking.result()[0] if not taking.cancel() else None


def order(fill, slow=False):
    async def drain():
        fill(queue := WorkQueue())
        taken = []
        while key := await take(queue, slow):
            taken.append(key)
            queue.done(key)
        return taken

    return asyncio.run(drain())


def test_namespaces_take_turns_and_each_keeps_its_order():
    crowd, few = keys("crowd", 40), keys("few", 2)
    taken = order(lambda queue: [queue.add(key) for key in (*crowd, *few, *crowd)])
    assert taken == [crowd[0], few[0], crowd[1], few[1], *crowd[2:]]


def test_long_work_leaves_the_quick_lane_free():
    def fill(queue):
        queue.postpone(Key("team", "large"), 1)
        queue.add(Key("team", "small"))

    assert order(fill) == [Key("team", "small")]


def test_in_the_slow_lane_a_cancel_goes_first_and_then_the_shortest():
    longest, shorter, cancelled = keys("team", 3)

    def fill(queue):
        for key, seconds in ((longest, 1), (cancelled, 1), (shorter, 0.1), (cancelled, 0)):
            queue.postpone(key, seconds)

    assert order(fill, slow=True) == [cancelled, shorter, longest]


KEYS = st.sampled_from([*keys("a", 2), *keys("b", 1)])
VERBS = st.sampled_from(["add", "postpone", "take", "take slow", "done"])


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(VERBS, KEYS), max_size=30))
def test_a_key_is_with_one_worker_at_a_time_and_no_request_is_lost(actions):
    async def play():
        queue, in_hand, owed = WorkQueue(), set(), set()

        async def serve(slow):
            if key := await take(queue, slow):
                assert key not in in_hand
                in_hand.add(key)
                owed.discard((key, slow))
            return key

        def finish(key):
            in_hand.remove(key)
            queue.done(key)

        for verb, key in actions:
            if verb in ("add", "postpone"):
                queue.add(key) if verb == "add" else queue.postpone(key, 1)
                owed.add((key, verb == "postpone"))
            elif verb != "done":
                await serve(verb == "take slow")
            elif key in in_hand:
                finish(key)
        while in_hand or await serve(False) or await serve(True):
            finish(next(iter(in_hand)))
        assert (owed, len(queue)) == (set(), 0)

    asyncio.run(play())
