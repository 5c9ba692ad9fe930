"""An answer for every occurrence of a name: from the code itself, then from a language server."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from anyio import to_thread

from lsp.python.nodes import DEFINITIONS
from lsp.python.occurrences import Occurrence, is_history
from lsp.python.scopes import Symbol
from lsp.servers import Servers
from lsp.uses.code import in_code
from lsp.uses.prose import in_config, in_prose
from lsp.uses.shape import by_shape
from lsp.uses.strings import in_string
from lsp.uses.subject import Answer, Subject, Uses, those
from shippies.errors import Rejected, Unavailable


async def find_uses(subject: Subject, servers: Servers) -> Uses:
    uses = await to_thread.run_sync(_judged, subject)
    open_ones = [found for found in those(uses, Answer.MAYBE) if found.kind == "code"]
    # Without the server's word, the rest stay undecided and are reported as such.
    with suppress(Rejected, Unavailable):
        for found in (o for o in open_ones if _server_can_tell(subject, o)):
            uses[found] = await _asked(subject, found, servers)
    for found in open_ones if subject.is_member else ():
        if uses[found] is Answer.MAYBE and isinstance(found.node, ast.Attribute):
            uses[found] = by_shape(subject, found)
    return uses


def _judged(subject: Subject) -> Uses:
    return {found: judge(subject, found) for found in subject.occurrences}


def judge(subject: Subject, found: Occurrence) -> Answer:
    if is_history(found.text.path):
        return Answer.NO
    match found.kind:
        case "code":
            return in_code(subject, found)
        case "string":
            return in_string(subject, found)
        case "config":
            return in_config(subject, found)
        case "unparsed":
            return Answer.MAYBE if _may_reach(subject, found) else Answer.NO
    answer = in_prose(subject, found)
    return Answer.UNLIKELY if answer is Answer.NO and _is_output(subject, found) else answer


def aliases(subject: Subject, sites: list[Occurrence]) -> Iterator[Subject]:
    """The other names that these uses give it, by `import ... as` or by assignment."""
    for site in sites:
        match site.chain[-2:]:
            case (_, ast.alias(asname=str(name))) | (ast.Assign([ast.Name(name)]), _):
                symbol = subject.index.resolver.lookup(name, site.scope)
                if isinstance(symbol, Symbol) and name != subject.name:
                    yield Subject(subject.index, symbol)


def _server_can_tell(subject: Subject, found: Occurrence) -> bool:
    """A server knows more than we do only from annotations, libraries, tests and containers."""
    node, module = found.node, found.scope.module
    if module.embedded or not isinstance(node, ast.Attribute | ast.keyword):
        return False
    if module.is_annotated or subject.symbol.module.is_annotated:
        return True
    statement = found.chain[1] if isinstance(found.chain[1], DEFINITIONS) else None
    around = module.code(statement) if statement else module.text.content
    clues = [f"{cls.name}(" for cls in subject.holders]
    if isinstance(node, ast.Attribute):
        clues.append(f"isinstance({module.code(node.value)},")
    is_hinted = any(clue in around for clue in clues)
    return is_hinted or subject.index.libraries.define(subject.name, called=False)


async def _asked(subject: Subject, found: Occurrence, servers: Servers) -> Answer:
    from lsp.servers.client import Location

    client, answers = await servers.client(found.text.path), set()
    for at in await client.definitions(Location(found.text, found.start)):
        definition = subject.places.get((at.text, at.offset)) if at else None
        if not at:
            answers.add(Answer.NO)
        elif not definition or definition is found:
            answers.add(Answer.MAYBE)
        else:
            answers.add(judge(subject, definition))
    return Answer.agreed(answers)


def _may_reach(subject: Subject, found: Occurrence) -> bool:
    """For a file that does not parse."""
    if subject.is_member:
        return found.before.endswith((".", "def "))
    function = subject.symbol.scope.names[-1:]
    module = subject.index.layout.name(subject.symbol.module.path).split(".")
    return (
        any(found.text.find(word) for word in function or module) or "from ." in found.text.content
    )


def _is_output(subject: Subject, found: Occurrence) -> bool:
    """What a doctest expects may show a definition's name."""
    paragraph = found.text.content[: found.start][-2000:].replace("\r", "").rpartition("\n\n")[2]
    return subject.is_definition and ">>> " in paragraph
