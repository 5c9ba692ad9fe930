"""A verdict on every occurrence of a name: from the code itself, then from a language server."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from anyio import to_thread

from lsp.python.occurrences import Occurrence, is_history, occurrences
from lsp.python.scopes import Scope, Symbol
from lsp.servers import Servers
from lsp.uses.attributes import may_stand_for
from lsp.uses.code import in_code
from lsp.uses.doubts import guess_finding, hazards
from lsp.uses.mentions import in_config, in_prose
from lsp.uses.strings import in_string
from lsp.uses.subject import Subject, Uses, Verdict
from shippies.errors import Rejected, Unavailable
from shippies.tree import Finding


async def find_uses(subject: Subject, servers: Servers) -> Uses:
    uses = await to_thread.run_sync(judged, subject)
    try:
        for found, verdict in uses.items():
            if verdict is Verdict.MAYBE and (offset := _question(found)) is not None:
                uses[found] = await _asked(subject, found, offset, servers)
    except (Rejected, Unavailable):
        pass  # Without the server's word, the rest stay undecided and are reported as such.
    return uses


def judged(subject: Subject) -> Uses:
    return {found: judge(subject, found) for found in subject.occurrences}


def judge(subject: Subject, found: Occurrence) -> Verdict:
    if is_history(found.text.path):
        return Verdict.NO
    match found.kind:
        case "code":
            return in_code(subject, found)
        case "string":
            return in_string(subject, found)
        case "config":
            return in_config(subject, found)
        case "unparsed":
            return Verdict.MAYBE if _may_reach(subject, found) else Verdict.NO
    verdict = in_prose(subject, found)
    return Verdict.UNLIKELY if verdict is Verdict.NO and _is_output(subject, found) else verdict


def aliases(subject: Subject, sites: list[Occurrence]) -> Iterator[Subject]:
    """The other names that these uses give it, by `import ... as` or by assignment."""
    for site in sites:
        match site.chain[-2:]:
            case (_, ast.alias(asname=str(name))) | (ast.Assign([ast.Name(name)]), _):
                symbol = subject.model.resolver.lookup(name, site.scope)
                if isinstance(symbol, Symbol) and name != subject.name:
                    yield Subject(subject.model, symbol)


async def guessed(
    subject: Subject, uses: Uses, servers: Servers
) -> tuple[Subject, Uses, list[Finding]]:
    """The widest reading that is plausible, with a finding for each use that it adds."""
    wider = await to_thread.run_sync(_with_stand_ins, subject, uses)
    now = await find_uses(wider, servers) if wider.adopted else uses
    # Data and messages are touched only when nothing likelier can be to blame.
    likeliest = (
        Verdict.MAYBE if Verdict.MAYBE in uses.values() or wider.adopted else Verdict.UNLIKELY
    )
    now = {
        found: Verdict.YES if verdict is likeliest else verdict for found, verdict in now.items()
    }
    proved = {(o.text, o.start) for o, verdict in uses.items() if verdict is Verdict.YES}
    added = (o for o, v in now.items() if v is Verdict.YES and (o.text, o.start) not in proved)
    return wider, now, [*hazards(subject, uses), *(guess_finding(subject, o) for o in added)]


def _with_stand_ins(subject: Subject, uses: Uses) -> Subject:
    """The subject together with each namesake that its undecided callers may also be given."""
    if subject.is_parameter:
        return subject
    classes, libraries = subject.model.classes, subject.model.libraries

    def is_free(cls: Scope) -> bool:
        return not any(libraries.inherits(b, subject.name) for b in classes.foreign_bases(cls))

    rivals = (cls for cls in subject.rivals if subject.is_member and is_free(cls))
    shared = (cls for cls in rivals if may_stand_for(subject, cls) or _escapes(subject, cls))
    if Verdict.MAYBE not in uses.values():
        # Every caller is typed, so a stand-in is one that no caller is known to reach.
        shared = (cls for cls in shared if not _is_used(subject, cls))
    return replace(subject, adopted=tuple(shared))


def _is_used(subject: Subject, cls: Scope) -> bool:
    rival = Subject(subject.model, Symbol(cls, subject.name))
    reads = (o for o in subject.occurrences if isinstance(getattr(o.node, "ctx", None), ast.Load))
    outside = (o for o in reads if o.kind == "code" and cls.node not in o.chain)
    return any(judge(rival, found) is Verdict.YES for found in outside)


def _escapes(subject: Subject, cls: Scope) -> bool:
    """Whether the class, or an instance, is ever handed to other code."""
    for found in occurrences(subject.model.project, cls.names[-1]):
        if found.kind == "code" and isinstance(found.node, ast.Name | ast.Attribute):
            if subject.model.inference.of(found.node, found.scope) == {cls}:
                if any(not isinstance(user, ast.Attribute) for user in _users(found)):
                    return True
    return False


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


def _question(found: Occurrence) -> int | None:
    """Where to ask a server about it, if a server could tell."""
    if found.kind != "code" or not found.module or found.module.embedded:
        return None
    return found.start if isinstance(found.node, ast.Attribute | ast.keyword) else None


async def _asked(subject: Subject, found: Occurrence, offset: int, servers: Servers) -> Verdict:
    from lsp.client import Location

    places = {(o.text, o.start): o for o in subject.occurrences}
    verdicts = set()
    for at in await servers.client(found.text.path).definitions(Location(found.text, offset)):
        definition = places.get((at.text, at.offset)) if at else None
        if not at:
            verdicts.add(Verdict.NO)
        elif not definition or definition is found:
            verdicts.add(Verdict.MAYBE)
        elif subject.is_member and definition.scope.is_class and definition.scope in subject.rivals:
            verdicts.add(Verdict.MAYBE if may_stand_for(subject, definition.scope) else Verdict.NO)
        else:
            verdicts.add(judge(subject, definition))
    return Verdict.agreed(verdicts)


def _may_reach(subject: Subject, found: Occurrence) -> bool:
    """For a file that does not parse."""
    if subject.is_member:
        return found.before.endswith((".", "def "))
    function = subject.symbol.scope.names[-1:]
    module = subject.model.layout.name(subject.symbol.module.path).split(".")
    return (
        any(found.text.find(word) for word in function or module) or "from ." in found.text.content
    )


def _is_output(subject: Subject, found: Occurrence) -> bool:
    """What a doctest expects may show a definition's name."""
    paragraph = found.text.content[: found.start][-2000:].replace("\r", "").rpartition("\n\n")[2]
    return subject.is_definition and ">>> " in paragraph
