import anyio
from hypothesis import given
from hypothesis import strategies as st

from coordinator.review.stacking import stack


def stacked(owners, needs):
    """Each layer's owners and those below, where the first of a pair is red without the second."""

    async def green(some):
        return all(other in some for owner, other in needs if owner in some)

    layers = anyio.run(stack, owners, green)
    return {"".join(sorted(layer.owners)): "".join(sorted(layer.below)) for layer in layers}


def test_users_of_a_library_are_each_stacked_on_it_alone():
    assert stacked("abcz", ["az", "bz"]) == {"c": "", "z": "", "a": "z", "b": "z"}


def test_owners_that_are_green_only_together_share_a_branch():
    assert stacked("abcd", ["bc", "cb", "ab"]) == {"d": "", "bc": "", "a": "bc"}


@given(st.lists(st.text("abcde", min_size=2, max_size=2), max_size=7))
def test_every_owner_is_on_one_green_branch_above_an_earlier_one(needs):
    layers, tips = stacked("abcde", needs), [set()]
    assert sorted("".join(layers)) == list("abcde")
    for owners, below in layers.items():
        assert set(below) in tips
        tips.append({*owners, *below})
        assert all(other in tips[-1] for owner, other in needs if owner in tips[-1])
