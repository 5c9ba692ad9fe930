"""The tools that change nothing."""

from collections import Counter

import anyio

from shippies.errors import Refused, Rejected, Unavailable, did_you_mean
from shippies.plan.types import Task
from shippies.rewrite import validate
from shippies.scope import select
from subagents.agent.desk import Desk
from subagents.agent.tool import Tool
from subagents.outline import definitions, lines_of, outline
from subagents.reader import sites_in, texts_of
from subagents.skills import named, skills_of

PAGE = 200
MOST_HITS = 60


class Read(Tool, frozen=True):
    """Read lines of a file, or one function or class."""

    path: str
    start: int = 1
    end: int = 0
    symbol: str = ""

    async def use(self, desk: Desk) -> str:
        path = desk.path(self.path)
        text = desk.text(path)
        if self.symbol:
            found = definitions(path, text)
            spans = [d.span for d in found if f".{d.name}".endswith(f".{self.symbol}")]
            if not spans:
                hint = did_you_mean(self.symbol, [d.name for d in found])
                raise Rejected(f"{path} defines no {self.symbol}.{hint}")
            return "\n".join(desk.show(path, span) for span in spans)
        start, total = max(self.start, 1) - 1, len(lines_of(text))
        if start >= max(total, 1):
            raise Rejected(f"{path} has {total} lines.")
        return desk.show(path, range(start, self.end if self.end > start else start + PAGE))


class Outline(Tool, frozen=True):
    """List a file's definitions, or a folder's files."""

    path: str

    async def use(self, desk: Desk) -> str:
        path = desk.path(self.path)
        if path not in desk.tree and (listed := listing(select(desk.tree, [path]), path)):
            return listed
        text = desk.text(path)
        return outline(path, text) or f"{path} has {len(lines_of(text))} lines, and no definition."


def listing(paths: list[str], folder: str) -> str:
    """The entries of `folder`, given the files under it."""
    entries = Counter("".join(path.removeprefix(f"{folder}/").partition("/")[:2]) for path in paths)
    return "\n".join(
        f"{name} ({count} files)" if name.endswith("/") else name for name, count in entries.items()
    )


class Search(Tool, frozen=True):
    """Find exact text, or with `language` an ast-grep pattern, under a path or glob."""

    query: str
    path: str = "."
    language: str = ""

    async def use(self, desk: Desk) -> str:
        if not self.query.strip():
            raise Rejected("the query is blank.")
        hits = await anyio.to_thread.run_sync(self._hits, desk)
        return listed_hits(desk, hits)

    def _hits(self, desk: Desk) -> list[tuple[str, int]]:
        texts = texts_of(desk.tree, select(desk.tree, [desk.path(self.path)]))
        if self.language:
            try:
                validate(Task(prompt="search", select=(self.query,), language=self.language))
            except ValueError as error:
                raise Rejected(str(error)) from None
            sites = sites_in(texts, [self.query], self.language)
            return [(path, site.start) for path in sites for site in sites[path]]
        first = self.query.strip("\n").partition("\n")[0]
        return [
            (path, number)
            for path, text in texts.items()
            if self.query in text
            for number, line in enumerate(lines_of(text))
            if first in line
        ]


def listed_hits(desk: Desk, hits: list[tuple[str, int]]) -> str:
    shown = hits[:MOST_HITS]
    texts = texts_of(desk.tree, list({path for path, _ in shown}))
    lines = {path: [*lines_of(text), ""] for path, text in texts.items()}
    for path, number in shown:
        desk.saw(path, range(number, number + 1))
    found = [f"{path}:{n + 1}: {lines[path][n].strip()[:160]}" for path, n in shown]
    if len(hits) > len(shown):
        found.append(f"{len(hits)} in all, in {len({path for path, _ in hits})} files.")
    return "\n".join(found) or "No match."


class Lookup(Tool, frozen=True):
    """Find a symbol's definition, or its references."""

    name: str
    references: bool = False

    async def use(self, desk: Desk) -> str:
        from lsp.lookup import open_lookup

        tree = desk.tree
        async with open_lookup(tree, desk.root, desk.config) as lookup:
            ask = lookup.references if self.references else lookup.definition
            try:
                places = await ask(self.name)
            except (Refused, Rejected, Unavailable) as error:
                return f"{error} Try search."
        # What lies outside the tree is ignored by git, and so is not for a model's eyes.
        return listed_hits(desk, [(p.path, p.line - 1) for p in places if p.path in tree])


class LoadSkill(Tool, frozen=True):
    """Read a skill."""

    name: str

    async def use(self, desk: Desk) -> str:
        return named(skills_of(desk.tree), self.name).text()
