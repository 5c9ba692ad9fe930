"""A small repository with its owner's unfinished work, a plan, and what the plan must make of it.

The right result is written out here, so no check takes the product's word for it.
"""

import subprocess
from pathlib import Path

from bench.projects import git

Files = dict[str, str]

GROUPS = [f"shop{n}" for n in range(4)]
OLD, NEW = "items.__len__()", "len(items)"
FEE = "def fee():\n    return 4\n"
TEST = f"""\
import os
import subprocess
import unittest

import {", ".join(f"{group}.orders" for group in GROUPS)}
from lib import fees

subprocess.Popen(["sleep", "600"], start_new_session=True)


class TestShop(unittest.TestCase):
    def test_sizes(self):
        assert {" == ".join(f"{group}.orders.size([1])" for group in GROUPS)} == 1

    def test_fee(self):
        assert fees.fee() == 4

    def test_luck(self):
        if "LUCK" in os.environ:
            from urllib.request import urlopen

            urlopen(os.environ["LUCK"])
"""
"""Each run of it leaves a daemon, which would not end by itself."""
UNITTEST = "python -m unittest discover -s tests"
LABEL = "def label(x):\n    return x.__str__()\n\n\n\n\nWIDTH = 1\n"

COMMITTED = {
    ".gitignore": "__pycache__/\n.env\n",
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = -p no:cacheprovider\n",
    "README.md": "A shop.\n",
    "lib/fees.py": FEE,
    "old/er/gone.txt": "Unused.\n",
    "attic/box.txt": "Things.\n",
    "tests/test_shop.py": TEST,
    **{f"lib/label{n}.py": LABEL for n in range(8)},
    **{f"{group}/orders.py": f"def size(items):\n    return {OLD}\n" for group in GROUPS},
}
UNFINISHED = {
    "README.md": "A shop, and more to come.\n",
    "lib/label0.py": LABEL.replace("WIDTH = 1", "WIDTH = 2"),
    "staged.txt": "Staged.\n",
    "notes/untracked.txt": "Mine.\n",
    ".env": "COLOUR=red\n",
}
BEFORE = COMMITTED | UNFINISHED

MECHANICAL = [
    {"type": "rewrite", "pattern": "$X.__str__()", "to": "str($X)", "paths": ["lib"]},
    {"type": "delete", "file": "old/er/gone.txt"},
    {"type": "create", "file": "new/er/file.txt", "content": "New.\n"},
    {"type": "command", "run": "mv attic/box.txt box && rmdir attic && mv box attic"},
]
TASK = {"id": "port", "type": "task", "prompt": "Use len.", "where": "$X.__len__()"}


def fee_becomes(body: str) -> dict:
    return {"id": "fee", "type": "edit", "file": "lib/fees.py", "find": "return 4", "replace": body}


BREAKING = fee_becomes("return 5")


def changed(files: Files, *, ported: bool = True) -> Files:
    """After the mechanical steps, and the task if `ported`."""
    after = {path: text.replace("x.__str__()", "str(x)") for path, text in files.items()}
    after |= {"new/er/file.txt": "New.\n", "attic": after.pop("attic/box.txt")}
    del after["old/er/gone.txt"]
    return {path: text.replace(OLD, NEW) if ported else text for path, text in after.items()}


AFTER = changed(BEFORE)


def write(root: Path, files: Files) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def build(root: Path) -> None:
    write(root, COMMITTED)
    git(root, "init", "--quiet", "--template=", "--initial-branch=main")
    git(root, "config", "user.name", "Shop")
    git(root, "config", "user.email", "shop@example.invalid")
    git(root, "add", ".")
    git(root, "commit", "--quiet", "--message", "Open the shop")
    write(root, UNFINISHED)
    subprocess.run(["git", "add", "staged.txt"], cwd=root, check=True)
