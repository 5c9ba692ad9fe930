"""The `rename` step for any other language: its server's edit, checked against our own scan."""

import posixpath
import re
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import replace

from lsp.client import Client, Location
from lsp.python.project import Project
from lsp.servers import Servers
from lsp.text import Text
from shippies.errors import Rejected, did_you_mean
from shippies.languages import language_of, parse, span
from shippies.plan.types import Rename
from shippies.tree import Change, Finding


async def declared(servers: Servers, symbol: str) -> Location:
    """Where `path::Outer.Name` is declared."""
    path, _, dotted = symbol.partition("::")
    text = servers.project.text(posixpath.normpath(path))
    if not text:
        raise Rejected(
            f"{symbol}: there is no file {path}.{did_you_mean(path, servers.project.tree.paths)}"
        )
    names = tuple(re.split(r"::|\.", dotted))
    known = await servers.client(text.path).declarations(text)
    found = [d for d in known if d.names == names] or [
        d for d in known if d.names[-len(names) :] == names
    ]
    if len({d.names for d in found}) > 1:
        raise Rejected(
            f"{symbol} may be {' or '.join('.'.join(d.names) for d in found)}. Say which."
        )
    if not found:
        hint = did_you_mean(dotted, (".".join(d.names) for d in known))
        raise Rejected(f"{symbol}: {path} has no {dotted!r}.{hint}")
    return found[0].at


def opened(servers: Servers, at: Location, word: str) -> tuple[Client, list[Text]]:
    """The server for a place, with each of its files that holds `word` open."""
    client, server = servers.client(at.text.path), servers.named_for(at.text.path)
    texts = [t for t in servers.project.containing(word) if servers.named_for(t.path) == server]
    for text in texts:
        client.show(text)
    return client, texts


async def rename(step: Rename, servers: Servers) -> Change:
    if step.shim:
        raise Rejected("'shim' is for Python only.")
    if not re.fullmatch(r"[^\W\d][\w$]*|\$[\w$]*", step.to):
        raise Rejected(f"{step.to!r} is not a name.")
    at, old = await declared(servers, step.symbol), re.split(r"::|\.", step.symbol)[-1]
    client, texts = opened(servers, at, old)
    change, places = await client.rename(at, step.to)
    if not change.edits and old != step.to:
        raise Rejected(f"{at.text.place(at.offset)}: the language server cannot rename {old}.")
    edited = {(place.text.path, place.offset) for place in places}
    left = (Location(t, o) for t in texts for o in t.find(old) if (t.path, o) not in edited)
    findings = [finding for site in left async for finding in _account(client, site, at, old)]
    await _refuse_new_errors(client, change, step.to)
    return replace(change, findings=tuple(findings), renames={old: step.to})


async def _account(
    client: Client, site: Location, symbol: Location, name: str
) -> AsyncIterator[Finding]:
    """A finding, unless an occurrence that the server left is prose or has another definition."""
    text, kind = site.text, _kind(site.text, site.offset)
    around = text.content[max(site.offset - 1, 0) : site.offset + len(name) + 1]
    is_quoted = len(around) == len(name) + 2 and around[0] == around[-1] in "'\"`"
    if "comment" in kind or (("string" in kind or "text" in kind) and not is_quoted):
        return
    definitions = await client.definitions(site)
    if not definitions or symbol in definitions:
        yield text.finding(
            site.offset, "undecided-use", f"this may be {name}, and was left as it is"
        )


def _kind(text: Text, offset: int) -> str:
    """The kind of the innermost syntax node at a place."""
    language = language_of(text.path, text.content.encode())
    if not language:
        return ""
    node = parse(text.content, language)
    while inner := [c for c in node.children() if span(c)[0] <= offset < span(c)[1]]:
        node = inner[0]
    return node.kind()


async def _refuse_new_errors(client: Client, change: Change, new: str) -> None:
    """A server renames onto a name that is taken without a word. Its diagnostics tell."""
    before, after = client.project, Project(client.project.tree.after(change.edits))
    risky = [text for path in change.edits if (text := before.text(path)) and text.find(new)]
    known = {
        t.path: Counter(
            d.at.text.line(d.at.offset) for d in await client.diagnostics(t) if d.is_error
        )
        for t in risky
    }
    client.follow(after, change.edits)
    for text in filter(None, map(after.text, known)):
        for error in (d for d in await client.diagnostics(text) if d.is_error):
            if not known[text.path][text.line(error.at.offset)]:
                raise Rejected(
                    f"{text.place(error.at.offset)}: {error.message}\nChoose another name than {new}."
                )
