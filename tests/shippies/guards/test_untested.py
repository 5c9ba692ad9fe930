import pytest

from shippies.config import Config
from shippies.guards.untested import UNSEEN, check_new, untested
from shippies.plan import types
from shippies.store import Store
from shippies.suite import Suite
from shippies.tree import File
from shippies.workspace import Workspaces
from tests.shippies.guards.diffs import diff_of

PATH = "yard/fee.py"
CODE = """\
def fee(tons):
    if tons < 0:
        return 0
    return tons * 4


def refund(tons, rate=1):
    return tons * rate
"""
COVERED = {PATH: {1, 2, 4, 7}}


def messages(new, coverage=COVERED, old=CODE, path=PATH):
    diff = diff_of({path: new}, {path: old})
    return [str(finding) for finding in check_new(diff, diff.after, coverage)[0]]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("tons * rate", "-tons", "yard/fee.py:8: no test runs refund()"),
        ("rate=1", "rate=2", "yard/fee.py:7: no test runs refund()"),
        ("return 0", "return 1", "yard/fee.py:3: no test runs this part of fee()"),
    ],
)
def test_a_change_that_no_test_ran_is_named(old, new, says):
    assert messages(CODE.replace(old, new)) == [f"{says}, which was changed"]


@pytest.mark.parametrize(
    "new",
    [
        CODE.replace("rate=1):", 'rate: int = 1) -> int:\n    """Gives back."""  # All of it.'),
        CODE.replace("tons * rate", "(\n        tons * rate\n    )"),
        f"import os\nif TYPE_CHECKING:\n    Tons = int\n__all__ = ['fee']\n{CODE}",
        "\n\n".join(reversed(CODE.split("\n\n"))),
        "\ufeff" + CODE.replace("\n", "\r\n"),
    ],
)
def test_what_no_test_could_run_is_no_finding(new):
    assert messages(new, coverage={}) == messages(new, coverage=None) == []


def test_a_change_that_ran_is_followed_past_later_steps():
    diff = diff_of({PATH: CODE.replace("* 4", "* 5")}, {PATH: CODE})
    gated = diff.after.after({PATH: File(b"\n" * 10 + diff.after.read(PATH))})
    assert check_new(diff, gated, {PATH: {11, 12, 14, 17}}) == ([], {})
    assert check_new(diff, gated, {PATH: {11, 17}})[0]


def test_a_mended_syntax_error_is_judged_by_what_now_runs():
    assert messages(CODE, {PATH: range(9)}, old=CODE.replace("):", ")")) == []


def test_code_that_is_nested_too_deeply_to_follow_cannot_be_seen():
    assert "cannot be seen" in messages(CODE + "N = 1" + " + 1" * 2000 + "\n")[0]


def test_without_coverage_it_cannot_be_seen():
    assert "cannot be seen" in messages(CODE.replace("* 4", "* 5"), coverage=None)[0]
    assert "cannot be seen" in messages("f(2)\n", old="f(1)\n", path="a.js")[0]
    assert messages("// Why.\nf( 1 )\n", old="f(1)\n", path="a.js") == []
    assert messages("New.\n", coverage=None, old="Old.\n", path="README.md") == []


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("new", "says"),
    [
        (CODE.partition("\n\n")[0] + "\n", ["no test runs refund(), which was removed"]),
        (
            CODE.replace("    if tons < 0:\n        return 0\n", ""),
            ["no test runs this part of fee(), which was removed"],
        ),
    ],
)
async def test_removed_code_is_judged_by_the_tree_that_had_it(make_repo, new, says):
    test = "from yard.fee import fee\n\n\ndef test_fee():\n    assert fee(2) == 8\n"
    store = Store(make_repo({PATH: CODE, "tests/test_fee.py": test}))
    suite = Suite(types.Tests(), Workspaces(store, Config()))
    base = store.snapshot()
    gated = store.commit(base, {PATH: File(new.encode())})
    results = await suite.run(gated, untrusted=True, cover=[PATH])

    findings = await untested([(base, gated)], gated, results, suite, store)

    assert [finding.message for finding in findings] == says


def test_a_new_import_counts_where_no_test_runs_it():
    old, new = (f"from yard.{name} import a, b\n{CODE}" for name in ("rates", "tariffs"))
    assert "no test runs this module" in messages(new, {PATH: ()}, old)[0]
    assert messages(new, {PATH: {1}}, old) == []
    assert messages(old.replace("a, b", "b"), {PATH: ()}, old) == []


@pytest.mark.parametrize("path", ["bin/deploy", "web/Cart.vue", "lib/Fee.pm"])
def test_a_change_to_code_in_any_language_is_unseen(path):
    old, new = (f"#!/bin/sh\nexit {code}\n" for code in (0, 1))

    assert messages(new, old=old, path=path) == [f"{path}: {UNSEEN}"]
