import anyio
from hypothesis import given
from hypothesis import strategies as st

from coordinator.merge.search import culprits


def search(parts, red):
    trials = set()

    async def fails(without):
        trials.add(frozenset(without))
        return red(set(parts) - set(without))

    return anyio.run(culprits, parts, fails), len(trials)


@given(st.sets(st.integers(0, 63), min_size=1, max_size=4))
def test_exactly_the_guilty_are_found_in_few_trials(guilty):
    found, trials = search(range(64), lambda kept: bool(kept & guilty))
    assert found == sorted(guilty)
    assert trials <= 10 * len(guilty)


@given(st.sets(st.integers(0, 19), min_size=2, max_size=2))
def test_of_two_that_clash_the_later_is_held(pair):
    assert search(range(20), lambda kept: pair <= kept)[0] == [max(pair)]


@given(st.permutations(range(8)))
def test_parts_that_are_green_only_together_stay_together(order):
    definition, call, bad = order[:3]

    def red(kept):
        return bad in kept or (definition in kept) != (call in kept)

    assert search(range(8), red)[0] == [bad]
