import pytest

from shippies.guards.diff import Diff
from shippies.guards.state import new_memory
from shippies.tree import File, Tree

PLAIN = "def f(x):\n    return x\n"
CLASS = "class C:\n    def f(self, x):\n        "


def found(old, new):
    return list(new_memory(Diff.of(Tree.of({"m.py": old}), {"m.py": File(new.encode())})))


@pytest.mark.parametrize(
    "new",
    [
        "calls = 0\ndef f(x):\n    global calls\n    calls += 1\n    return x + calls\n",
        "calls = itertools.count()\ndef f(x):\n    return x + next(calls)\n",
        "answers = [1, 0]\ndef f(x):\n    return x + answers.pop()\n",
        "def f(x, seen=[]):\n    seen.append(x)\n    return len(seen)\n",
        "def f(x):\n    f.calls += 1\n    return x + f.calls\nf.calls = 0\n",
    ],
)
def test_a_fix_that_counts_its_calls_is_one_finding(new):
    assert [finding.kind for finding in found(PLAIN, new)] == ["new-state"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{CLASS}return x\n", f"{CLASS}self.last = x\n"),
        (f"KNOWN = {{0: 0}}\n{PLAIN}", "KNOWN = {0: 0}\ndef f(x):\n    KNOWN[x] = x\n"),
        (PLAIN, "def f(x):\n    rest = iter(x)\n    return next(rest), next(iter(x)), x.pop()\n"),
        (PLAIN, "def f(x):\n    x.write_text('saved')\n"),
    ],
)
def test_a_fix_may_use_fields_locals_files_and_state_that_was_there(old, new):
    assert not found(old, new)
