"""The `rename` step, for Python."""

import ast
import keyword
import re
from collections.abc import Iterator
from dataclasses import replace

from anyio import to_thread

from lsp.collisions import refuse_collisions
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Symbol
from lsp.servers import Servers
from lsp.shim import with_keyword_shim, with_member_shim, with_shim
from lsp.text import UNDERLINE, Patch, Text
from lsp.uses.code import import_ends
from lsp.uses.computed import named_after
from lsp.uses.doubts import hazards, undecided
from lsp.uses.find import find_uses
from lsp.uses.guess import can_guess, guessed
from lsp.uses.subject import Subject, Uses, Verdict
from shippies.errors import Rejected
from shippies.plan.types import Rename
from shippies.tree import Change, File


async def rename(step: Rename, subject: Subject, servers: Servers, *, guess: bool) -> Change:
    new = _new_name(step, subject)
    if new == subject.name:
        return Change({})
    uses = await find_uses(subject, servers)
    findings = [*hazards(subject, uses), *undecided(subject, uses)]
    if guess:
        subject, uses, findings = await guessed(subject, uses, servers)
    change = await to_thread.run_sync(_change, step, subject, new, uses)
    return replace(
        change, findings=tuple(findings), can_guess=not guess and can_guess(subject, uses)
    )


def _new_name(step: Rename, subject: Subject) -> str:
    """`to` is a bare name, or the symbol's dotted name with another last part."""
    *path, new = re.split(r"::|\.", step.to)
    if path and path != re.split(r"::|\.", step.symbol)[:-1]:
        raise Rejected(f"{step.to!r} is in another place. Give a bare name, or use a move step.")
    if not new.isidentifier() or keyword.iskeyword(new):
        raise Rejected(f"{new!r} is not a name that Python allows.")
    old, place = subject.name, subject.symbol.place
    if old.startswith("__") and old.endswith("__") and subject.is_member and subject.is_definition:
        raise Rejected(f"{place}: Python itself calls {old} by that name.")
    return new


def _change(step: Rename, subject: Subject, new: str, uses: Uses) -> Change:
    sites = [found for found, verdict in uses.items() if verdict is Verdict.YES]
    refuse_collisions(subject, new, sites)
    patch = Patch()
    for found in sites:
        for edit in _edits(subject, found, new):
            patch.replace(found.text, *edit)
    for old, derived in (_mangled(subject, new) | named_after(subject, new)).items():
        for text in subject.model.project.containing(old):
            for start in text.find(old):
                patch.replace(text, start, start + len(old), derived)
    contents = patch.contents()
    if step.shim:
        contents |= _shimmed(subject, new, contents)
    tree = subject.model.project.tree
    edits: dict[str, File | None] = {
        text.path: tree.revised(text.path, text.source.encode(content))
        for text, content in contents.items()
    }
    return Change(edits, renames={subject.name: new})


def _edits(subject: Subject, found: Occurrence, new: str) -> Iterator[tuple[int, int, str]]:
    if found.kind == "code" and isinstance(alias := found.node, ast.alias):
        assert found.module
        takes, binds = import_ends(subject, found)
        taken = new if takes else alias.name
        bound = new if binds else alias.asname or alias.name
        # `import a as a` marks a re-export, so that form stays.
        is_plain = taken == bound and alias.asname != alias.name
        if is_plain or not alias.asname:
            yield *found.module.span(alias), taken if is_plain else f"{taken} as {bound}"
            return
    yield found.start, found.end, new
    line = found.text.line_span(found.start)
    rule = UNDERLINE.match(found.text.content, line[1]) if found.kind == "docs" else None
    if rule and len(rule[1]) == line[1] - line[0]:
        count = len(re.findall(rf"\b{subject.name}\b", found.text.content[slice(*line)]))
        yield *rule.span(1), rule[2] * (len(rule[1]) + count * (len(new) - len(subject.name)))


def _mangled(subject: Subject, new: str) -> dict[str, str]:
    """Outside its class, `Crate.__kg` is spelled `_Crate__kg`."""
    symbol, spellings = subject.symbol, {}
    if subject.is_member and subject.name.startswith("__"):
        prefix = f"_{symbol.scope.names[-1].lstrip('_')}"
        spellings[prefix + subject.name] = prefix + new if new.startswith("__") else new
    if symbol.body and symbol.body.is_class:
        names = [*symbol.body.bindings, *subject.model.classes.fields(symbol.body)]
        for name in (n for n in names if n.startswith("__") and not n.endswith("__")):
            spellings[f"_{subject.name.lstrip('_')}{name}"] = f"_{new.lstrip('_')}{name}"
    return spellings


def _shimmed(subject: Subject, new: str, contents: dict[Text, str]) -> dict[Text, str]:
    symbol, text = subject.symbol, subject.symbol.module.text
    if subject.is_member:
        classes = subject.model.classes
        line = classes.line(symbol.scope)
        top = next(
            Symbol(c, symbol.name) for c in line[::-1] if Symbol(c, symbol.name) in subject.symbols
        )
        return {top.module.text: with_member_shim(contents[top.module.text], top, new)}
    if subject.is_parameter:
        sources = {s.module.text for s in subject.symbols if not s.module.path.endswith(".pyi")}
        return {
            t: with_keyword_shim(
                contents[t], [s for s in subject.symbols if s.module.text is t], new
            )
            for t in sources
        }
    if not subject.is_global:
        raise Rejected(f"{symbol.place}: {symbol.name} is local, so it needs no shim.")
    return {
        t: with_shim(contents.get(t, t.content), symbol.name, new)
        for t in dict.fromkeys([text, *_exporters(subject)])
    }


def _exporters(subject: Subject) -> Iterator[Text]:
    """The modules that offer the subject as their own: packages, and those that list it."""
    project, resolver = subject.model.project, subject.model.resolver
    for path in project.layout.sources:
        named = project.mentions(path, subject.name)
        is_package = path.endswith("__init__.py") and (named or project.mentions(path, "import *"))
        may_list = named and path.endswith(".py") and project.mentions(path, "__all__")
        module = project.module(path) if is_package or may_list else None
        offers = module and (is_package or subject.name in (resolver.exports(module) or ()))
        if module and offers and subject.carries(resolver.lookup(subject.name, module.scope)):
            yield module.text
