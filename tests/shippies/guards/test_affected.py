import pytest

from shippies.guards.affected import affected_by
from tests.shippies.guards.diffs import diff_of

LARGE = {f"tests/other/test_{n}.py": "import os\n" for n in range(30)} | {
    "src/shop/tax.py": "",
    "tests/test_totals.py": "from shop import (\n    cart,\n    tax,\n)\n",
    "web/cart.ts": "",
    "web/cart.test.ts": "",
    "graph/flow/cuts.py": "",
    "graph/flow/tests/test_all.py": "",
}


def test_a_small_suite_runs_whole():
    assert affected_by(diff_of({"dock/berth.py": ""})) is None


@pytest.mark.parametrize(
    ("path", "tests"),
    [
        ("yard/fee.py", {"tests/test_fee.py"}),
        ("src/shop/tax.py", {"tests/test_totals.py"}),
        ("web/cart.ts", {"web/cart.test.ts"}),
        ("graph/flow/cuts.py", {"graph/flow/tests/test_all.py"}),
        ("dock/berth.py", set()),
    ],
)
def test_a_large_suite_is_searched_by_nearness_and_names(path, tests):
    assert affected_by(diff_of({path: "x = 1\n"}, LARGE)) == tests


def test_a_new_test_brings_the_tests_of_what_it_imports():
    diff = diff_of({"tests/test_aaa.py": "import yard.fee\n"}, LARGE)
    assert affected_by(diff) == {"tests/test_aaa.py", "tests/test_fee.py"}
