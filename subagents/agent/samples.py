"""A phase under the blocks protocol: ask for a piece of code, test it, and keep what helps."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from shippies.errors import Rejected
from shippies.guards.modules import module_names
from shippies.guards.protected import test_homes
from shippies.guards.red import NO_MEMBER, NO_MODULE
from shippies.languages import language_of
from shippies.plan.types import Task
from subagents.agent.additions import added_to, module_path, new_packages, only_tests
from subagents.agent.blocks import SAMPLES, blocks_of
from subagents.agent.desk import Desk, Objection
from subagents.agent.splice import Block, fenced_blocks
from subagents.evidence import FAILURES, followed
from subagents.excerpts import Excerpt, clipped, fenced
from subagents.model import Call, Models
from subagents.model.types import tokens_in
from subagents.reader import Brief
from subagents.soul import prompt

NEW_CODE_TOKENS = 1024
MOST_ADDITIONS = 8
GIST = re.compile(r"^[>E] +(?!\+ )(\S.*)", re.M)
"""The line of a test that failed and its error, as pytest marks them."""


@dataclass(frozen=True)
class Samples:
    step: Task
    brief: Brief
    desk: Desk
    call: Call
    models: Models
    report: Callable[[str, str], None]

    async def work(self) -> None:
        if self.step.phase == "test":
            await self._write_tests()
        elif self.step.phase == "fix":
            await self._repair(await self._check())
        else:
            await self._repair(await self._add_what_is_missing())

    async def _write_tests(self) -> None:
        named = {path for path, _ in self.brief.focus}
        code = [p.text() for p in self.brief.shown if isinstance(p, Excerpt) and p.path in named]
        request = "Write a short pytest file for this task. Import the code under test."
        parts = [self._fitted("\n\n".join(code)), *self._task, request]
        reply = await self._ask("write tests", parts, NEW_CODE_TOKENS, example="test")
        name, text = only_tests(_code_in(reply), self.step.prompt)
        path = f"{test_homes(self.desk.tree)[0]}/{name}.py"
        while path in self.desk.tree:
            path = path.removesuffix(".py") + "_more.py"
        self.desk.change(self.desk.revised(path, text))

    async def _add_what_is_missing(self) -> Objection | None:
        """One import that fails after another. Returns what the tests then object to."""
        objection: Objection | None = Objection(self.brief.evidence)
        for _ in range(MOST_ADDITIONS):
            if not objection or not (missing := self._missing(objection.text)):
                break
            path, name = missing
            old = self.desk.text(path) if path in self.desk.tree else ""
            shown = f"{path} is now:\n{fenced(self._fitted(old))}" if old.strip() else ""
            tests = self.brief.evidence.partition(FAILURES)[0].strip() or self.brief.evidence
            request = f"Write the definition of {name or 'what the tests import'}, and no test."
            parts = [self._fitted(tests), shown, *self._task, request]
            reply = await self._ask(f"add to {path}", parts, NEW_CODE_TOKENS)
            edits = self.desk.revised(path, added_to(path, old, _code_in(reply)))
            self.desk.change({**new_packages(path, self.desk.tree), **edits})
            objection = await self._check()
        return objection

    def _missing(self, failure: str) -> tuple[str, str] | None:
        """The file to add to, and the name that it lacks."""
        tree = self.desk.tree
        if found := NO_MODULE.search(failure):
            # The error names only the first package on the way that is missing.
            wanted = re.search(rf"from ({found[1]}\b[\w.]*) import (\w+)", self.brief.evidence)
            module, name = wanted.groups() if wanted else (found[1], "")
        elif found := NO_MEMBER.search(failure):
            module, name = found["module"] or found["owner"], found["name"] or found["attribute"]
        else:
            return None
        package = module.partition(".")[0]
        if package not in module_names(tree) and f"`{package}`" not in self.step.prompt:
            raise Rejected(f"{package} is not installed, and is no part of the project.")
        return module_path(module, tree), name

    async def _repair(self, objection: Objection | None) -> None:
        """One suspect at a time, since a weak model changes whatever it is shown."""
        desk = self.desk
        places = [*((path, 0) for path in desk.edits), *self.brief.focus]
        if objection and not places:
            raise Rejected("no failure leads to a function, and this model cannot search.")
        for number in list(range(len(places))) * SAMPLES:
            if not objection:
                return
            kept = dict(desk.edits)
            with suppress(Rejected):
                await self._rewrite(self._block(*places[number]), objection)
            if desk.edits != kept:
                now = await self._check()
                if now is None or (now.failing or 0) < (objection.failing or 0):
                    objection = now
                else:
                    desk.restore(kept)
        if objection and not desk.edits:
            raise Rejected("no rewrite of the suspects made a failing test pass.")

    def _block(self, path: str, line: int) -> Block:
        """Line 0 stands for the end of the file, where code was added."""
        text = self.desk.text(path)
        if line:
            [(_, line)] = followed(((path, line),), self.desk.base, self.desk.tree)
        line = line or len(text.splitlines())
        [span] = blocks_of(path, text, [range(line - 1, line)])
        return Block(path, text, span, self.brief.mask)

    async def _rewrite(self, block: Block, objection: Objection) -> None:
        failure = self.brief.evidence if objection.failing is None else objection.text
        code = fenced(block.code, language_of(block.path) or "")
        gist = "\n".join(dict.fromkeys(GIST.findall(failure))) or failure
        parts = [
            *(self._task if self.step.phase == "code" else self._task[1:]),
            f"A test fails:\n{self._fitted(gist)}",
            f"Correct this code from {block.path}:\n{code}",
        ]
        place = f"rewrite {block.path}:{block.span.start + 1}"
        reply = await self._ask(place, parts, tokens_in(block.code) * 2 + 256, example="repair")
        after = block.replaced(block.answer_in(reply), self.step.prompt)
        self.desk.change(self.desk.revised(block.path, after))

    @property
    def _task(self) -> list[str]:
        return [self.brief.task[0], self._fitted(self.brief.guidance), self.brief.feedback(600)]

    def _fitted(self, text: str) -> str:
        return clipped(text, self.models.window(self.call.tier) // 2)

    async def _ask(self, summary: str, parts: list[str], cap: int, example: str = "") -> str:
        shot = (
            [("user", f"{example}-request"), ("assistant", f"{example}-reply")] if example else []
        )
        messages = [
            {"role": "system", "content": prompt("samples"), "aside": self.brief.aside()},
            *({"role": role, "content": prompt(name)} for role, name in shot),
            {"role": "user", "content": "\n\n".join(filter(None, parts))},
        ]
        reply = await self.models.ask(self.call, messages, cap=cap)
        self.report(summary, reply.text)
        return reply.text

    async def _check(self) -> Objection | None:
        assert self.desk.check
        return await self.desk.check(dict(self.desk.edits))


def _code_in(reply: str) -> str:
    if blocks := fenced_blocks(reply):
        return "\n\n".join(blocks)
    raise Rejected("the reply holds no whole block of code.")
