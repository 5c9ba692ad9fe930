"""The tools that change the tree, test it, or end the work."""

from anyio import to_thread

from shippies.anchors import replace_anchor
from shippies.errors import Rejected
from shippies.plan import types
from shippies.rewrite import rewrite, validate
from shippies.scope import matcher
from shippies.secrets import MASK
from subagents.agent.desk import Desk, GaveUp, Tested, differing
from subagents.agent.tool import Tool

CONTEXT = 2
ALL_PASS = -(2**31)
"""Fewer failures than any state that the validator objects to."""


class Edit(Tool, frozen=True):
    """Replace the one place that `find` quotes. Read it first."""

    path: str
    find: str
    replace: str
    done: bool | None = None

    async def use(self, desk: Desk) -> str:
        path = desk.path(self.path)
        before = desk.text(path)
        after = replace_anchor(path, before, self.find, self.replace)
        if after == before:
            raise Rejected("that changes nothing.")
        edits = desk.revised(path, after)
        desk.require_own(edits)
        old, new = differing(before, after)
        if before and not desk.has_read(path, old):
            shown = desk.show(path, _widened(old))
            raise Rejected(f"you have not read this place as it now is. Edit again:\n{shown}")
        desk.change(edits)
        desk.done = self.done
        return f"Edited {desk.show(path, _widened(new))}"


def _widened(span: range) -> range:
    return range(span.start - CONTEXT, span.stop + CONTEXT)


class Rewrite(Tool, frozen=True):
    """Rewrite every match of an ast-grep pattern ($X, $$$ARGS) in the group, or under `path`.
    `imports` are statements, added where needed."""

    pattern: str
    to: str
    imports: tuple[str, ...] = ()
    path: str = "."
    done: bool | None = None

    async def use(self, desk: Desk) -> str:
        tree = desk.tree
        own = filter(matcher([desk.path(self.path)]), sorted({*desk.files, *desk.edits}))
        files = [path for path in own if path in tree]
        try:
            step = types.Rewrite(
                pattern=self.pattern, to=self.to, imports=self.imports, language=desk.language
            )
            validate(step)
        except ValueError as error:
            raise Rejected(str(error)) from None
        if MASK in self.to:
            raise Rejected(f"{MASK} stands for a secret, and cannot be written.")
        change = await to_thread.run_sync(rewrite, step, tree, files)
        left = "".join(f"\nLeft: {finding}" for finding in change.findings)
        if not change.edits:
            raise Rejected(f"the pattern changed nothing in the group's files.{left}")
        desk.change(change.edits)
        desk.done = self.done if not left else False
        return f"Rewrote {', '.join(change.edits)}.{left}"


class Create(Tool, frozen=True):
    """Add a new file."""

    path: str
    content: str
    done: bool | None = None

    async def use(self, desk: Desk) -> str:
        path = desk.path(self.path)
        # An empty file has nothing that an edit could quote.
        if path in desk.base and desk.text(path).strip():
            raise Rejected(f"{path} exists. Use edit.")
        desk.change(desk.revised(path, self.content))
        desk.saw(path, range(self.content.count("\n") + 1))
        desk.done = self.done
        return f"Created {path}."


class RunTests(Tool, frozen=True):
    """Test your edits so far."""

    async def use(self, desk: Desk) -> str:
        assert desk.check
        edits = dict(desk.edits)
        objection = await desk.check(edits)
        if objection is None:
            desk.best = Tested(edits, ALL_PASS)
            return "The tests pass."
        if objection.failing is None:
            return objection.text
        # Many edits that are tested for the first time are mended more cheaply than made again.
        best = desk.best or Tested({}, 0 if desk.changes == 1 else objection.failing)
        if objection.failing <= best.failing:
            desk.best = Tested(edits, objection.failing)
            return objection.text
        desk.restore(best.edits)
        desk.done = False
        return f"More tests fail than before, so the untested edits were undone.\n{objection.text}"


class GiveUp(Tool, frozen=True):
    """Stop, if the task cannot be done honestly."""

    reason: str

    async def use(self, desk: Desk) -> str:
        raise GaveUp(self.reason, desk.best_edits)
