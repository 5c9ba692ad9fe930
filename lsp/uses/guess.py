"""The second try: take the undecided uses for the subject, and let the tests decide."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from anyio import to_thread

from lsp.python.infer import only
from lsp.python.occurrences import Occurrence, occurrences
from lsp.python.scopes import Scope, Symbol
from lsp.servers import Servers
from lsp.uses.attributes import may_stand_for
from lsp.uses.find import find_uses, judge
from lsp.uses.findings import guess_finding, hazards
from lsp.uses.subject import Answer, Subject, Uses, mirrored, those
from shippies.tree import Finding


def can_guess(subject: Subject, uses: Uses) -> bool:
    is_open = not {Answer.MAYBE, Answer.UNLIKELY}.isdisjoint(uses.values())
    return is_open or bool(subject.rivals if subject.is_member else _original(subject))


async def guessed(
    subject: Subject, uses: Uses, servers: Servers
) -> tuple[Subject, Uses, list[Finding]]:
    """The widest reading that is plausible, with a finding for each use that it adds."""
    wider = await to_thread.run_sync(_widened, subject, uses)
    now = uses if wider is subject else await find_uses(wider, servers)
    chosen = those(now, Answer.MAYBE)
    if not chosen and wider is subject:
        # Code is likelier to be to blame than messages, and those than keys.
        unlikely = those(now, Answer.UNLIKELY)
        chosen = [found for found in unlikely if found.kind == "code"] or unlikely
    now = now | dict.fromkeys(chosen, Answer.YES)
    proved = {(o.text, o.start) for o in those(uses, Answer.YES)}
    added = (o for o in those(now, Answer.YES) if (o.text, o.start) not in proved)
    return wider, now, [*hazards(subject, uses), *(guess_finding(subject, o) for o in added)]


def _widened(subject: Subject, uses: Uses) -> Subject:
    if Answer.MAYBE not in uses.values() and (original := _original(subject)):
        return Subject(subject.index, original)
    rivals = subject.rivals if subject.is_member else []
    shared = [cls for cls in rivals if _may_share(subject, cls)]
    if all(found.kind == "docs" for found in those(uses, Answer.MAYBE)):
        # Every caller is typed, so a stand-in is one that no caller is known to reach.
        shared = [cls for cls in shared if not _is_used(subject, cls)]
    return replace(subject, adopted=tuple(shared)) if shared else subject


def _original(subject: Subject) -> Symbol | None:
    """What the subject offers again under the same name."""
    found = map(subject.index.resolver.follow, mirrored(subject.index, subject.symbol))
    return next((s for s in found if isinstance(s, Symbol) and s.name == subject.name), None)


def _may_share(subject: Subject, cls: Scope) -> bool:
    """Whether the subject's callers may be given this class too, and it is ours to rename."""
    bases = subject.index.classes.foreign_bases(cls)
    if any(subject.index.libraries.inherits(base, subject.name) for base in bases):
        return False
    return may_stand_for(subject, cls) or _escapes(subject, cls)


def _is_used(subject: Subject, cls: Scope) -> bool:
    rival = Subject(subject.index, Symbol(cls, subject.name))
    reads = (o for o in subject.in_code if o.is_read and cls.node not in o.chain)
    return any(judge(rival, found) is Answer.YES for found in reads)


def _escapes(subject: Subject, cls: Scope) -> bool:
    """Whether the class, or an instance, is ever handed to other code."""
    written = (o for o in occurrences(subject.index.project, cls.name) if o.kind == "code")
    uses = (o for o in written if subject.infer(o.chain[-1], o.scope) == only(cls))
    return any(not isinstance(user, ast.Attribute) for found in uses for user in _users(found))


def _users(found: Occurrence) -> Iterator[ast.AST]:
    """The nodes that take the class, or the instance that it makes here."""
    *_, above, parent, node = found.chain
    if not (isinstance(parent, ast.Call) and parent.func is node):
        yield parent
    elif isinstance(above, ast.Assign) and isinstance(name := above.targets[0], ast.Name):
        for user in ast.walk(found.scope.node):
            children = (c for c in ast.iter_child_nodes(user) if isinstance(c, ast.Name))
            yield from (user for child in children if child is not name and child.id == name.id)
    else:
        yield above
