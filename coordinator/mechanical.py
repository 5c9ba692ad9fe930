"""Carry out a step that needs no model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import anyio

from coordinator.parts import Part
from coordinator.project import Project
from shippies.checkout import ignored_files, in_other_repository, not_checked_out
from shippies.errors import Absent, Rejected
from shippies.plan import types as t
from shippies.plan.types import Mechanical, Plan
from shippies.scope import directory
from shippies.steps import files
from shippies.tree import Change, Edits, Finding, Tree

TOO_DEEP = (
    "a file that this step must read is nested too deeply, as by a chain of several hundred "
    "operators, calls or `elif`s. Break the chain up."
)


@dataclass(frozen=True)
class Input:
    """The tree that a step starts from."""

    tree: Tree
    commit: Callable[[], str]
    """Only a shell command needs the tree in the store, so a preview seldom has to put it there."""
    untrusted: bool = False


@dataclass(frozen=True)
class Mechanic:
    project: Project
    plan: Plan

    async def change(
        self,
        step: Mechanical,
        start: Input,
        *,
        guess: bool = False,
        only: Sequence[str] | None = None,
    ) -> Change:
        """The step's formatted change, or `Rejected`. `only` narrows a rewrite to some files."""
        from shippies.syntax import broken

        try:
            change = await self._unformatted(step, start, guess, only)
        except Absent:
            if step.optional:
                return Change({})
            raise
        except RecursionError:
            raise Rejected(TOO_DEEP) from None
        edits = change.edits
        if self.plan.format:
            edits = await self._shell(self.plan.format, start, edits)
        edits = start.tree.real(edits)
        self._require_room([path for path in edits if path not in start.tree])
        # These two check their own syntax, and a second parse is slow.
        vouched = isinstance(step, t.Rewrite | t.Rename) and not self.plan.format
        if not vouched and (fault := broken(start.tree, edits)):
            raise Rejected(fault)
        return replace(change, edits=edits)

    def _require_room(self, new: Sequence[str]) -> None:
        """The checkout holds more than any tree of ours does."""
        if taken := ignored_files(self.project.root, new):
            raise Rejected(f"{taken[0]} exists already, as a file that git ignores.")
        if new and (taken := sorted(set(new).intersection(not_checked_out(self.project.root)))):
            raise Rejected(f"{taken[0]} exists already, outside this sparse checkout.")
        if foreign := [path for path in new if in_other_repository(self.project.root, path)]:
            raise Rejected(f"{foreign[0]} is in a submodule or another repository. Run there.")

    async def _unformatted(
        self, step: Mechanical, start: Input, guess: bool, only: Sequence[str] | None
    ) -> Change:
        """What is slow to import is imported only for a plan that has such a step."""
        tree, project = start.tree, self.project
        match step:
            case t.Edit():
                return files.edit(step, tree)
            case t.Create():
                return files.create(step, tree)
            case t.Delete():
                return files.delete(step, tree)
            case t.Command():
                from shippies.steps.command import moves_in

                edits = await self._shell(step.run, start)
                return Change(edits, moves=moves_in(edits, tree))
            case t.Rewrite():
                from shippies.rewrite import rewrite

                return await anyio.to_thread.run_sync(rewrite, step, tree, only)
            case t.Rename() | t.Move() | t.Signature():
                from lsp.refactor import refactor

                change = await refactor(step, tree, project.root, project.config, guess=guess)
                return replace(change, findings=(*change.findings, *self._unsearched()))

    def _unsearched(self) -> list[Finding]:
        message = "this is a sparse checkout, so uses in the files outside it were not looked for"
        return [Finding("sparse", message, path) for path in not_checked_out(self.project.root)[:1]]

    async def _shell(self, command: str, start: Input, to_format: Edits | None = None) -> Edits:
        from shippies.sandbox import Access
        from shippies.steps.command import formatted, run_command

        access = Access("model", self.plan.tests.network) if start.untrusted else Access("user")
        if to_format is None:
            return await run_command(command, start.commit(), self.project.workspaces, access)
        return await formatted(command, start.commit(), to_format, self.project.workspaces, access)

    async def make(
        self,
        step: Mechanical,
        parent: str,
        *,
        untrusted: bool,
        guess: bool = False,
        earlier: Sequence[Part] = (),
        dirty: Collection[str] = (),
    ) -> list[Part]:
        """The step's parts on a stored tree.

        A rewrite treats each file alone, so of its `earlier` parts only `dirty` files are redone.
        """
        store = self.project.store
        start = Input(store.tree(parent), lambda: parent, untrusted)
        partly = isinstance(step, t.Rewrite) and any(part.commit for part in earlier)
        only = sorted(path for path in dirty if path in start.tree) if partly else None
        try:
            change = await self.change(step, start, guess=guess, only=only)
        except Rejected as rejection:
            return [Part(step.id, "", "failed", str(rejection), parent)]
        if partly:
            kept = store.edits(earlier[0].parent, earlier[0].commit)
            findings = [f for part in earlier for f in part.findings if f.file not in dirty]
            edits = {path: file for path, file in kept.items() if path not in dirty}
            change = Change({**edits, **change.edits}, (*findings, *change.findings))
        return split(step, change, parent, store.commit(parent, change.edits))


def split(step: Mechanical, change: Change, parent: str = "", commit: str = "") -> list[Part]:
    """A part for each directory of a rewrite. Any other step stands or falls as one."""
    name_of = directory if isinstance(step, t.Rewrite) else lambda _: ""
    paths, findings = defaultdict(list), defaultdict(list)
    for path in sorted(change.edits):
        paths[name_of(path)].append(path)
    for finding in change.findings:
        findings[name_of(finding.file or ".")].append(finding)
    part = partial(Part, step.id, parent=parent, commit=commit, can_guess=change.can_guess)
    return [
        part(
            name,
            "done" if paths[name] else "idle",
            files=tuple(paths[name]),
            findings=tuple(findings[name]),
            moves=dict(change.moves),
            renames=dict(change.renames),
        )
        for name in sorted({*paths, *findings}) or [""]
    ]
