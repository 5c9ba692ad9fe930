"""The steps that go by what a name means: rename, move and signature."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from lsp.python.index import Index
from lsp.python.locate import is_python, locate
from lsp.python.project import Project
from lsp.servers import open_servers
from lsp.uses.subject import Subject
from shippies.config import Config
from shippies.errors import Rejected
from shippies.plan.types import Move, Rename, Signature
from shippies.syntax import broken
from shippies.tree import Change, Tree

MOST_SET_ASIDE = 1_000_000
MOST_BYTES_SET_ASIDE = 100_000_000


async def refactor(
    step: Rename | Move | Signature, tree: Tree, root: Path, config: Config, *, guess: bool = False
) -> Change:
    """`root` is the checkout, for its environment only. `guess` changes undecided uses too."""
    with _collector_paused(tree):
        change = await _refactor(step, Index(Project(tree), root), root, config, guess)
    # One Python identifier in place of another needs no second parse. Any other rename does.
    is_unproved = isinstance(step, Rename) and (step.shim or not is_python(step.symbol))
    if is_unproved and (fault := broken(tree, change.edits)):
        raise Rejected(fault)
    return replace(change, findings=tuple(dict.fromkeys(change.findings)))


@contextmanager
def _collector_paused(tree: Tree) -> Iterator[None]:
    """Syntax trees are a million objects, and each scan of them costs as much as the step.

    They are set aside unscanned, and swept only once several steps have left theirs, or at
    once where they keep the text of a large repository alive.
    """
    if gc.get_freeze_count() > MOST_SET_ASIDE:
        gc.unfreeze()
        gc.collect()
    gc.disable()
    try:
        yield
    finally:
        if sum(tree.sizes.values()) > MOST_BYTES_SET_ASIDE:
            gc.collect()
        gc.freeze()
        gc.enable()


async def _refactor(
    step: Rename | Move | Signature, index: Index, root: Path, config: Config, guess: bool
) -> Change:
    if isinstance(step, Move):
        from lsp.move.module import move_module
        from lsp.move.symbol import move_symbol

        return await to_thread.run_sync(move_module if step.module else move_symbol, step, index)
    async with open_servers(index.project, root, config) as servers:
        if not is_python(step.symbol):
            if isinstance(step, Signature):
                raise Rejected(f"{step.symbol}: a signature step is for Python only.")
            from lsp.rename import foreign

            return await foreign.rename(step, servers)
        subject = Subject(index, await to_thread.run_sync(locate, index.classes, step.symbol))
        if isinstance(step, Rename):
            from lsp.rename import rename

            return await rename(step, subject, servers, guess=guess)
        from lsp.signature import change_signature

        return await change_signature(step, subject, servers, guess=guess)
