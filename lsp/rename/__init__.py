"""The `rename` step, for Python."""

import ast
import keyword
from dataclasses import replace

from anyio import to_thread

from lsp.python.locate import parts_of
from lsp.python.nodes import is_mangled, is_special
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Symbol as Symbol
from lsp.rename.collisions import refuse_collisions
from lsp.rename.shims import shimmed
from lsp.servers import Servers
from lsp.shim import with_shim as with_shim
from lsp.text import Patch
from lsp.text import Text as Text
from lsp.uses.code import import_ends
from lsp.uses.computed import named_after
from lsp.uses.find import find_uses
from lsp.uses.findings import hazards, undecided
from lsp.uses.guess import can_guess, guessed
from lsp.uses.subject import Answer, Subject, Uses, those
from shippies.errors import Rejected
from shippies.plan.types import Rename
from shippies.source import Splice
from shippies.tree import Change
from shippies.tree import File as File


async def rename(step: Rename, subject: Subject, servers: Servers, *, guess: bool) -> Change:
    new = _new_name(step, subject)
    if new == subject.name:
        return Change({})
    uses = await find_uses(subject, servers)
    findings = [*hazards(subject, uses), *undecided(subject, uses)]
    if guess:
        subject, uses, findings = await guessed(subject, uses, servers)
    change = await to_thread.run_sync(_change, step, subject, new, uses)
    may_retry = not guess and can_guess(subject, uses)
    return replace(change, findings=tuple(findings), can_guess=may_retry)


def _new_name(step: Rename, subject: Subject) -> str:
    """`to` is a bare name, or the symbol's dotted name with another last part."""
    *path, new = parts_of(step.to)
    if path and path != parts_of(step.symbol)[:-1]:
        raise Rejected(f"{step.to!r} is in another place. Give a bare name, or use a move step.")
    if not new.isidentifier() or keyword.iskeyword(new):
        raise Rejected(f"{new!r} is not a name that Python allows.")
    old, place = subject.name, subject.symbol.place
    if is_special(old) and subject.is_member and subject.is_definition:
        raise Rejected(f"{place}: Python itself calls {old} by that name.")
    return new


def _change(step: Rename, subject: Subject, new: str, uses: Uses) -> Change:
    project, sites = subject.index.project, those(uses, Answer.YES)
    refuse_collisions(subject, new, sites)
    patch = Patch()
    for found in sites:
        patch.replace(found.text, *_edit(subject, found, new))
    for old, derived in (_mangled(subject, new) | named_after(subject, new)).items():
        for text in project.containing(old):
            for start in text.find(old):
                patch.replace(text, start, start + len(old), derived)
    contents = patch.contents()
    if step.shim:
        contents |= shimmed(subject, new, contents)
    return Change(project.edits(contents), renames={subject.name: new})


def _edit(subject: Subject, found: Occurrence, new: str) -> Splice:
    if found.kind == "code" and isinstance(alias := found.node, ast.alias):
        takes, binds = import_ends(subject, found)
        taken = new if takes else alias.name
        bound = new if binds else alias.asname or alias.name
        # `import a as a` marks a re-export, so that form stays.
        is_plain = taken == bound and alias.asname != alias.name
        if is_plain or not alias.asname:
            return *found.scope.module.span(alias), taken if is_plain else f"{taken} as {bound}"
    return found.start, found.end, new


def _mangled(subject: Subject, new: str) -> dict[str, str]:
    """Outside its class, `Crate.__kg` is spelled `_Crate__kg`."""
    symbol, spellings = subject.symbol, {}
    if subject.is_member and subject.name.startswith("__"):
        prefix = f"_{symbol.scope.name.lstrip('_')}"
        spellings[prefix + subject.name] = prefix + new if new.startswith("__") else new
    if symbol.body and symbol.body.is_class:
        names = [*symbol.body.bindings, *subject.index.classes.fields(symbol.body)]
        for name in (n for n in names if is_mangled(n)):
            spellings[f"_{subject.name.lstrip('_')}{name}"] = f"_{new.lstrip('_')}{name}"
    return spellings
