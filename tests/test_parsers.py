import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.parsers import PARSERS

NOISE = st.text("-:[]{}()&*!|>'\"#%?<,.=$` \n\r\t\\0a\0\xa0", max_size=6).map(str.encode)
SLIPS = st.lists(st.tuples(st.integers(0, 500), st.integers(0, 8), NOISE), max_size=3)


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=20)
@given(choice=st.integers(0, 5), slips=SLIPS)
def test_a_damaged_input_is_read_or_refused(name, choice, slips):
    parse, samples = PARSERS[name]
    data = samples[choice % len(samples)]
    for at, lost, noise in slips:
        at %= len(data) + 1
        data = data[:at] + noise + data[at + lost :]
    parse(data)
