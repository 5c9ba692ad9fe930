from shippies.guards.diff import Diff
from shippies.tree import File, Tree

FEE = "def fee(tons):\n    return tons * 3\n"
YARD = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "yard/__init__.py": "",
    "yard/fee.py": FEE,
    "dock/berth.py": "N = 1\n",
    "tests/data/rate.txt": "4\n",
    "tests/test_fee.py": "from yard.fee import fee\ndef test_fee():\n    assert fee(17) == 68\n",
}


def diff_of(changes, files=None):
    """`changes` to the yard with `files` laid over it. `None` removes a file."""
    tree = Tree.of(YARD | (files or {}))
    edits = {p: File(new.encode()) if isinstance(new, str) else new for p, new in changes.items()}
    return Diff.of(tree, edits)
