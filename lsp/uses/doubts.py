"""What a human must be told: the uses that were not decided, and callers that no text shows."""

from collections.abc import Iterator

from lsp.python.occurrences import Occurrence
from lsp.uses.computed import computed_names
from lsp.uses.subject import Subject, Uses, Verdict
from shippies.errors import Rejected
from shippies.tree import Finding

DISPATCHED = ("visit_", "depart_", "do_", "help_", "complete_", "clean_", "validate_")
"""Libraries call methods whose names they put together from these."""


def undecided(subject: Subject, uses: Uses) -> Iterator[Finding]:
    for found, verdict in uses.items():
        if verdict is Verdict.MAYBE:
            message = f"{_shown(found)} may be {subject.symbol.qualname}, and was left as it is"
            yield found.text.finding(found.start, "undecided-use", message)


def guess_finding(subject: Subject, found: Occurrence) -> Finding:
    message = f"{_shown(found)} was taken for {subject.symbol.qualname}, on a guess"
    return found.text.finding(found.start, "guessed-use", message)


def hazards(subject: Subject, uses: Uses) -> Iterator[Finding]:
    """Rejected where a library is known to call the subject by its name."""
    if not (subject.is_member or subject.is_global):
        return
    name, model = subject.name, subject.model
    for found in computed_names(subject):
        message = f"a name is put together here that may be {name}"
        yield found.text.finding(found.start, "computed-name", message)
    owners = sorted((s for s in subject.symbols if s.scope.is_class), key=lambda s: s.place)
    is_called = sum(
        verdict is Verdict.YES and o.kind == "code" for o, verdict in uses.items()
    ) > len(owners)
    for symbol in owners:
        for base in model.classes.foreign_bases(symbol.scope):
            inherited = model.libraries.inherits(base, name)
            if inherited:
                raise Rejected(
                    f"{symbol.place}: {name} overrides {base}.{name}, which is not the project's."
                )
            if (
                symbol.bindings
                and not name.startswith("_")
                and (inherited is None or (name.startswith(DISPATCHED) and not is_called))
            ):
                at = symbol.module.span(symbol.bindings[0].node)[0]
                message = f"the base class {base} may use {name} by that name"
                yield symbol.module.text.finding(at, "library-caller", message)


def _shown(found: Occurrence) -> str:
    word = found.text.content[found.dotted[0] : found.end]
    return f"{word}, in a file that does not parse," if found.kind == "unparsed" else word
