"""The `rename` step for any other language: its server's edit, checked against our own scan."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from lsp.client import Client, Location
from lsp.python.project import Project
from lsp.servers import Servers
from lsp.text import Text
from shippies.errors import Absent, Rejected, did_you_mean
from shippies.languages import language_of, parse, span
from shippies.plan.types import Rename
from shippies.tree import Change, Edits, Finding

BARE = re.compile(r"[^.][\w$]++(?! as )")


async def declared(servers: Servers, symbol: str) -> Location:
    """Where `path::Outer.Name` is declared."""
    path, _, dotted = symbol.partition("::")
    text = servers.project.text(posixpath.normpath(path))
    if not text:
        hint = did_you_mean(path, servers.project.tree.paths)
        raise Absent(f"{symbol}: there is no file {path}.{hint}")
    names = tuple(re.split(r"::|\.", dotted))
    known = await servers.client(text.path).declarations(text)
    found = [d for d in known if d.names == names]
    found = found or [d for d in known if d.names[-len(names) :] == names]
    if len(meant := {".".join(d.names) for d in found}) > 1:
        raise Rejected(f"{symbol} may be {' or '.join(sorted(meant))}. Say which.")
    if not found:
        hint = did_you_mean(dotted, (".".join(d.names) for d in known))
        raise Absent(f"{symbol}: {path} has no {dotted!r}.{hint}")
    return found[0].at


def opened(servers: Servers, at: Location, word: str) -> tuple[Client, list[Text]]:
    """The server for a place, with each of its files that holds `word` open."""
    client, server = servers.client(at.text.path), servers.named_for(at.text.path)
    texts = [t for t in servers.project.containing(word) if servers.named_for(t.path) == server]
    for text in texts:
        client.show(text)
    return client, texts


async def rename(step: Rename, servers: Servers) -> Change:
    old, new = re.split(r"::|\.", step.symbol)[-1], step.to
    if step.shim:
        raise Rejected("'shim' is for Python only.")
    if not new.replace("$", "_").isidentifier():
        raise Rejected(f"{new!r} is not a name.")
    at = await declared(servers, step.symbol)
    if new == old:
        return Change({})
    client, texts = opened(servers, at, old)
    before = await client.references(at)
    await _refuse_sibling(client, at, before, new)
    change = await _renamed(client, at, old, new)
    if not change.moves:
        await _refuse_capture(client, before, at, new)
    remaining = filter(None, (client.project.text(text.path) for text in texts))
    sites = (Location(text, offset) for text in remaining for offset in text.find(old))
    message = f"this may be {step.symbol}, and was left as it is"
    findings: list[Finding] = [
        site.text.finding(site.offset, "undecided-use", message)
        for site in sites
        if not (_is_prose(site, old) or await client.definitions(site))
    ]
    return Change(change.edits, tuple(findings), change.moves, {old: new})


async def _renamed(client: Client, at: Location, old: str, new: str) -> Change:
    """The server's rename, carried on through each re-export that it turns into `new as old`."""
    first = await client.rename(at, new)
    if not first.edits:
        raise Rejected(f"{at.text.place(at.offset)}: the language server cannot rename {old}.")
    edits, asked = dict(first.edits), set()
    _advance(client, edits)
    while aliases := [a for a in _aliases(client, edits, f"{new} as {old}") if a[0] not in asked]:
        place, text, offset = aliases[0]
        asked.add(place)
        more = await client.rename(Location(text, offset + len(f"{new} as ")), new)
        edits |= more.edits
        _advance(client, more.edits)
    for text in {text for _, text, _ in _aliases(client, edits, f"{new} as {new}")}:
        content = re.sub(rf"\b({re.escape(new)}) as \1\b", r"\1", text.content)
        edits[text.path] = client.project.tree.revised(text.path, text.source.encode(content))
    _advance(client, edits)
    return Change(edits, moves=first.moves)


def _advance(client: Client, edits: Edits) -> None:
    client.follow(Project(client.project.tree.after(edits)), edits)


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


def _is_prose(site: Location, name: str) -> bool:
    """In a comment, or one word of a longer string."""
    content, offset = site.text.content, site.offset
    language = language_of(site.text.path)
    if not language:
        return False
    node = parse(content, language)
    while inner := [
        child for child in node.children() if span(child)[0] <= offset < span(child)[1]
    ]:
        node = inner[0]
    is_text = "string" in node.kind() or "text" in node.kind()
    return "comment" in node.kind() or (is_text and node.text().strip("'\"`") != name)
