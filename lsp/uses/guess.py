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
from lsp.uses.doubts import guess_finding, hazards
from lsp.uses.find import find_uses, judge
from lsp.uses.subject import Subject, Uses, Verdict, mirrored
from shippies.tree import Finding


def can_guess(subject: Subject, uses: Uses) -> bool:
    is_open = not {Verdict.MAYBE, Verdict.UNLIKELY}.isdisjoint(uses.values())
    return is_open or bool(subject.rivals if subject.is_member else _original(subject))


async def guessed(
    subject: Subject, uses: Uses, servers: Servers
) -> tuple[Subject, Uses, list[Finding]]:
    """The widest reading that is plausible, with a finding for each use that it adds."""
    wider = await to_thread.run_sync(_widened, subject, uses)
    now = uses if wider is subject else await find_uses(wider, servers)
    chosen = [found for found, verdict in now.items() if verdict is Verdict.MAYBE]
    if not chosen and wider is subject:
        # Code is likelier to be to blame than messages, and those than keys.
        unlikely = [found for found, verdict in now.items() if verdict is Verdict.UNLIKELY]
        chosen = [found for found in unlikely if found.kind == "code"] or unlikely
    now = now | dict.fromkeys(chosen, Verdict.YES)
    proved = {(o.text, o.start) for o, verdict in uses.items() if verdict is Verdict.YES}
    added = (o for o, v in now.items() if v is Verdict.YES and (o.text, o.start) not in proved)
    return wider, now, [*hazards(subject, uses), *(guess_finding(subject, o) for o in added)]


def _widened(subject: Subject, uses: Uses) -> Subject:
    if Verdict.MAYBE not in uses.values() and (original := _original(subject)):
        return Subject(subject.model, original)
    shared = (
        [cls for cls in subject.rivals if _may_share(subject, cls)] if subject.is_member else []
    )
    if not any(v is Verdict.MAYBE and o.kind != "docs" for o, v in uses.items()):
        # Every caller is typed, so a stand-in is one that no caller is known to reach.
        shared = [cls for cls in shared if not _is_used(subject, cls)]
    return replace(subject, adopted=tuple(shared)) if shared else subject


def _original(subject: Subject) -> Symbol | None:
    """What the subject offers again under the same name."""
    found = map(subject.model.resolver.follow, mirrored(subject.model, subject.symbol))
    return next((s for s in found if isinstance(s, Symbol) and s.name == subject.name), None)


def _may_share(subject: Subject, cls: Scope) -> bool:
    """Whether the subject's callers may be given this class too, and it is ours to rename."""
    bases = subject.model.classes.foreign_bases(cls)
    if any(subject.model.libraries.inherits(base, subject.name) for base in bases):
        return False
    return may_stand_for(subject, cls) or _escapes(subject, cls)


def _is_used(subject: Subject, cls: Scope) -> bool:
    rival = Subject(subject.model, Symbol(cls, subject.name))
    reads = (o for o in subject.occurrences if isinstance(getattr(o.node, "ctx", None), ast.Load))
    outside = (o for o in reads if o.kind == "code" and cls.node not in o.chain)
    return any(judge(rival, found) is Verdict.YES for found in outside)


def _escapes(subject: Subject, cls: Scope) -> bool:
    """Whether the class, or an instance, is ever handed to other code."""
    written = (o for o in occurrences(subject.model.project, cls.names[-1]) if o.kind == "code")
    uses = (
        o for o in written if o.node and subject.model.inference.of(o.node, o.scope) == only(cls)
    )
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
