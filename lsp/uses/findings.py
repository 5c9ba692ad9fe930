"""What a human must be told: the uses that were not decided, and callers that no text shows."""

from collections.abc import Iterator

from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Symbol
from lsp.uses.computed import computed_names
from lsp.uses.stars import overriding_stars
from lsp.uses.subject import Answer, Subject, Uses, those
from shippies.errors import Rejected
from shippies.tree import Finding

DISPATCHED = ("visit_", "depart_", "do_", "help_", "complete_", "clean_", "validate_")
"""Libraries call methods whose names they put together from these."""


def undecided(subject: Subject, uses: Uses) -> Iterator[Finding]:
    for found in those(uses, Answer.MAYBE):
        yield found.finding(
            f"{_shown(found)} may be {subject.symbol.qualname}, and was left as it is"
        )


def guess_finding(subject: Subject, found: Occurrence) -> Finding:
    message = f"{_shown(found)} was taken for {subject.symbol.qualname}, on a guess"
    return found.finding(message, "guessed-use")


def hazards(subject: Subject, uses: Uses) -> Iterator[Finding]:
    """Rejected where a library is known to call the subject by its name."""
    if subject.is_local:
        return
    yield from overriding_stars(subject)
    for found in computed_names(subject):
        message = f"a name is put together here that may be {subject.name}"
        yield found.finding(message, "computed-name")
    proved = sum(found.kind == "code" for found in those(uses, Answer.YES))
    is_dispatched = subject.name.startswith(DISPATCHED) and proved <= len(subject.symbols)
    for symbol in sorted(subject.symbols, key=lambda s: s.place) if subject.is_member else ():
        yield from _library_callers(subject, symbol, is_dispatched)


def _library_callers(subject: Subject, member: Symbol, is_dispatched: bool) -> Iterator[Finding]:
    name = subject.name
    for base in subject.index.classes.foreign_bases(member.scope):
        inherited = subject.index.libraries.inherits(base, name)
        if inherited:
            raise Rejected(
                f"{member.place}: {name} overrides {base}.{name}, which is not the project's."
            )
        if member.bindings and not name.startswith("_") and (inherited is None or is_dispatched):
            message = f"the base class {base} may use {name} by that name"
            yield member.module.finding(member.bindings[0].node, message, "library-caller")


def _shown(found: Occurrence) -> str:
    word = found.text.content[found.dotted[0] : found.end]
    return f"{word}, in a file that does not parse," if found.kind == "unparsed" else word
