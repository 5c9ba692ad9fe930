import io

import pytest

from shippies.suite.junit_xml import LARGEST_TAG, Report


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "declares an entity"),
        ("<a>" * 101, "100 levels deep"),
        ('<a b="' + "c" * LARGEST_TAG, "over 16 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_report_past_a_limit_is_unreadable(text, cause):
    with pytest.raises(ValueError, match=cause):
        Report(io.BytesIO(text.encode()))


def test_a_long_failure_keeps_its_first_line_and_its_end():
    text = f"<testcase name='t'><skipped/><error>first\n{'-' * 3_000_000}last</error></testcase>"
    outcome = Report(io.BytesIO(text.encode())).outcomes["t"]
    assert (outcome.status, outcome.message, outcome.detail[-5:]) == ("failed", "first", "-last")
    assert len(outcome.detail) <= 64_000
