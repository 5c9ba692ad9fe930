"""Run a step on files held in memory."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import anyio

from lsp.refactor import refactor
from shippies.config import Config
from shippies.plan.types import Rename, Signature
from shippies.tree import Change, Tree

SCALE = {"yard/__init__.py": "", "yard/scale.py": "def weigh(crate):\n    return crate * 2\n"}
NOWHERE = Path(__file__).parent


@dataclass
class Result:
    files: dict[str, str]
    change: Change

    def __getitem__(self, path):
        return self.files[path]

    @property
    def places(self):
        return [f"{finding.file}:{finding.line}" for finding in self.change.findings]


def carry_out_on(step, tree, guess=False):
    return anyio.run(lambda: refactor(step, tree, NOWHERE, Config(), guess=guess))


def carry_out(step, files, guess=False):
    tree = Tree.of(files)
    change = carry_out_on(step, tree, guess)
    after = tree.after(change.edits)
    return Result({path: after.read(path).decode() for path in after.paths}, change)


def renamed(files, symbol="yard.scale.weigh", to="measure", guess=False, shim=False):
    return carry_out(Rename(symbol=symbol, to=to, shim=shim), files, guess)


def resigned(files, symbol="yard.scale.weigh", guess=False, **keys):
    return carry_out(Signature(symbol=symbol, **keys), files, guess)


def check_marked(files, symbol, to, guess=False):
    """`§` stands for the name where it must change, and `¿` where it must stay as a finding."""
    old = symbol.rpartition(".")[2]
    files = {path: dedent(text).lstrip("\n") for path, text in files.items()}
    before = {path: text.replace("§", old).replace("¿", old) for path, text in files.items()}

    result = renamed(before, symbol, to, guess)

    assert result.files == {p: text.replace("§", to).replace("¿", old) for p, text in files.items()}
    if not guess:
        lines = ((p, n, line) for p in files for n, line in enumerate(files[p].split("\n"), 1))
        assert set(result.places) == {f"{path}:{n}" for path, n, line in lines if "¿" in line}
    return result
