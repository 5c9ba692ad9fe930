"""The `rename` step for any other language: its server's edit, checked against our own scan."""

import re
from collections import Counter
from collections.abc import Iterable

from ast_grep_py import SgNode

from lsp.python.locate import parts_of
from lsp.servers import TYPESCRIPT, Servers
from lsp.servers.client import Client, Location
from lsp.text import Text
from shippies.errors import Rejected
from shippies.languages import language_of, parse, span
from shippies.plan.types import Rename
from shippies.tree import Change

BARE = re.compile(r"[^.][\w$]++(?! as )")
COMPONENTS = (".vue", ".svelte", ".astro", ".mdx")
"""They import TypeScript, but its server does not read them."""
TEST_TITLE = re.compile(r"""\b(?:describe|it|test|suite)(?:\.\w+)?\(\s*["'`]$""")


async def rename(step: Rename, servers: Servers) -> Change:
    old, new = parts_of(step.symbol)[-1], step.to
    if step.shim:
        raise Rejected("'shim' is for Python only.")
    if not new.replace("$", "_").isidentifier():
        raise Rejected(f"{new!r} is not a name.")
    at = await servers.declared(step.symbol)
    if new == old:
        return Change({})
    client, texts = await servers.opened(at, old)
    before = await client.references(at)
    await _refuse_sibling(client, at, before, new)
    change = await _renamed(client, at, old, new)
    if not change.moves:
        await _refuse_capture(client, before, at, new)
    served = {change.moves.get(text.path, text.path) for text in texts}
    message = f"this may be {step.symbol}, and was left as it is"
    findings = [
        text.finding(offset, message)
        for text in client.project.containing(old)
        for offset in text.find(old)
        if _may_import(text, at.text, old)
        or (text.path in served and not await _is_another(client, Location(text, offset), old))
    ]
    return Change(change.edits, tuple(findings), change.moves, {old: new})


async def _renamed(client: Client, at: Location, old: str, new: str) -> Change:
    """The server's rename, carried on through each re-export that it turns into `new as old`."""
    first = await client.rename(at, new)
    if not first.edits:
        raise Rejected(f"{at.text.place(at.offset)}: the language server cannot rename {old}.")
    edits, asked = dict(first.edits), set()
    client.follow(edits)
    while aliases := [a for a in _aliases(client, edits, f"{new} as {old}") if a[0] not in asked]:
        place, text, offset = aliases[0]
        asked.add(place)
        more = await client.rename(Location(text, offset + len(f"{new} as ")), new)
        edits |= more.edits
        client.follow(more.edits)
    for text in {text for _, text, _ in _aliases(client, edits, f"{new} as {new}")}:
        content = re.sub(rf"\b({re.escape(new)}) as \1\b", r"\1", text.content)
        edits |= client.project.edits({text.path: content})
    client.follow(edits)
    return Change(edits, moves=first.moves)


def _aliases(client: Client, paths: Iterable[str], phrase: str) -> list[tuple[str, Text, int]]:
    texts = filter(None, map(client.project.text, paths))
    return [(text.place(offset), text, offset) for text in texts for offset in text.find(phrase)]


async def _refuse_sibling(client: Client, at: Location, uses: list[Location], new: str) -> None:
    """The name is declared beside the symbol, or in a file that uses the symbol unqualified."""
    taken = {(*d.names[:-1], new) for d in await client.declarations(at.text) if d.at == at}
    bare = (use.text for use in uses if BARE.match(use.text.content, use.offset - 1))
    for text in (text for text in dict.fromkeys([at.text, *bare]) if text.find(new)):
        for other in (d.at for d in await client.declarations(text) if d.names in taken):
            raise Rejected(f"{text.place(other.offset)}: {new} is taken. Choose another name.")


async def _refuse_capture(client: Client, before: list[Location], at: Location, new: str) -> None:
    """A server renames onto a name in use without a word. Then the references are not the same."""
    text = client.project.text(at.text.path)
    assert text
    line = at.text.line(at.offset)
    offset = next((o for o in text.find(new) if text.line(o) >= line), at.offset)
    after = await client.references(Location(text, offset))
    was, now = (Counter(r.text.place(r.offset) for r in found) for found in (before, after))
    if differing := sorted((was - now) + (now - was)):
        raise Rejected(f"{differing[0]}: {new} already means something here. Choose another name.")


def _may_import(component: Text, source: Text, name: str) -> bool:
    is_pair = component.path.endswith(COMPONENTS) and source.path.endswith(TYPESCRIPT.extensions)
    taking = rf"""\bimport\b[^;'"]*(?:\b{re.escape(name)}\b|\*)"""
    return is_pair and bool(re.search(taking, component.content))


async def _is_another(client: Client, site: Location, name: str) -> bool:
    """Whether an occurrence that the server left is prose, or has a definition of its own."""
    if _is_prose(site, name):
        return True
    found = await client.definitions(site)
    return bool(found) and not any(at and _is_stand_in(at) for at in found)


def _is_stand_in(at: Location) -> bool:
    """A server gives an import that it cannot follow, or a built declaration, as the definition."""
    node = _innermost(at)
    kinds = " ".join(above.kind() for above in node.ancestors()[:3]) if node else ""
    is_import = re.search("import|export_specifier|use_", kinds)
    return bool(is_import) or "require(" in at.text.after(at.offset) or ".d." in at.text.path


def _is_prose(site: Location, name: str) -> bool:
    """In a comment, a test's title, or one word of a longer string."""
    if not (node := _innermost(site)):
        return False
    is_text = "string" in node.kind() or "text" in node.kind()
    is_longer = node.text().strip("'\"`") != name
    is_title = bool(TEST_TITLE.search(site.text.before(site.offset)))
    return "comment" in node.kind() or (is_text and (is_longer or is_title))


def _innermost(at: Location) -> SgNode | None:
    language = language_of(at.text.path)
    node = parse(at.text.content, language) if language else None
    while node and (inner := [c for c in node.children() if span(c)[0] <= at.offset < span(c)[1]]):
        node = inner[0]
    return node
