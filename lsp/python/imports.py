"""Changing an import statement in place, with its layout and comments."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lsp.python.module import Module
from lsp.python.nodes import ImportStatement, source_name
from lsp.text import Patch
from shippies.imports.drop import without_item
from shippies.imports.names import Import
from shippies.source import newline_at

MARGIN = re.compile(r"[ \t#]*(?:(?:>>>|\.\.\.) [ \t]*)?")
DIRECTIVE = re.compile(r"[ \t]*# *(?:noqa|type:|pragma|pylint|pyright|ty:|isort).*", re.I)
OWN_COMMENT = re.compile(r",?([ \t]*#.*)")


@dataclass
class Revision:
    """What becomes of one import statement."""

    changed: dict[ast.alias, Import] = field(default_factory=dict)
    added: list[Import] = field(default_factory=list)


def written(statement: ImportStatement, alias: ast.alias) -> Import:
    return Import(source_name(statement), alias.name, alias.asname or "")


def relisted(
    module: Module, whole: ast.AST, nodes: Sequence[ast.AST], items: Sequence[str | None]
) -> str:
    """The code of `whole`, with an item for each of its `nodes`. None takes one out."""
    code, origin = module.code(whole), module.span(whole)[0]
    spans = [(start - origin, end - origin) for start, end in map(module.span, nodes)]
    for at in reversed(range(len(spans))):
        item = items[at]
        start, end, new = without_item(code, spans, at) if item is None else (*spans[at], item)
        code = code[:start] + new + code[end:]
        shift = len(new) - (end - start)
        kept = [] if item is None else [(start, start + len(new))]
        spans = [*spans[:at], *kept, *((a + shift, b + shift) for a, b in spans[at + 1 :])]
    return code


def revise(patch: Patch, module: Module, statement: ImportStatement, revision: Revision) -> None:
    """Change a statement in place. A name that now has another source gets a line of its own."""
    wanted = {a: revision.changed.get(a, written(statement, a)) for a in statement.names}
    unmoved = [new for new in wanted.values() if new.source == source_name(statement)]
    source = (unmoved or [*wanted.values()])[0].source
    firsts = {new: alias for alias, new in reversed(wanted.items())}
    staying = {a: new for a, new in wanted.items() if new.source == source and firsts[new] is a}
    leaving = {a: new for a, new in wanted.items() if new.source != source}
    first = statement.names.index(next(iter(staying)))
    notes = {new: _own_comment(module, alias) for alias, new in leaving.items()}
    # The modules are loaded in the order that they were.
    before = [leaving[alias] for alias in statement.names[:first]]
    after = [new for new in (*leaving.values(), *revision.added) if new not in before]
    after = [new for new in dict.fromkeys(after) if new not in staying.values()]
    patch.replace(module.text, *module.span(statement), _restated(module, statement, staying))
    _surround(patch, module, statement, _lines(before, notes), _lines(after, notes))


def _restated(module: Module, statement: ImportStatement, staying: dict[ast.alias, Import]) -> str:
    source = next(iter(staying.values())).source
    if bool(source) != isinstance(statement, ast.ImportFrom):
        return _lines(staying.values(), {})[0][0]
    items = [staying[alias].item if alias in staying else None for alias in statement.names]
    code = relisted(module, statement, statement.names, items)
    old = source_name(statement)
    code = re.sub(rf"^(from\s*){re.escape(old)}", lambda head: head[1] + source, code)
    # Names that were lined up under the first one stay so.
    column = len(module.text.before(module.span(statement.names[0])[0]))
    is_beside = statement.names[0].lineno == statement.lineno
    margin = "\n" + " " * (column + len(source) - len(old))
    return re.sub(rf"\n {{{column}}}(?=\S)", margin, code) if is_beside else code


def _own_comment(module: Module, alias: ast.alias) -> str:
    """The comment on a name that has a line to itself."""
    start, end = module.span(alias)
    comment = OWN_COMMENT.fullmatch(module.text.after(end))
    return comment[1] if comment and module.text.before(start).isspace() else ""


def _lines(imports: Iterable[Import], notes: dict[Import, str]) -> list[tuple[str, str]]:
    """A statement and its comment for each source."""
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for new in imports:
        groups[new.source, notes.get(new, "")].append(new.item)
    return [
        (str(Import(source, ", ".join(items))), note) for (source, note), items in groups.items()
    ]


def _surround(
    patch: Patch,
    module: Module,
    statement: ImportStatement,
    before: list[tuple[str, str]],
    after: list[tuple[str, str]],
) -> None:
    text, (start, end) = module.text, module.span(statement)
    margin, tail = text.before(start), text.after(end)
    if not MARGIN.fullmatch(margin) or tail.strip()[:1] not in ("", "#"):
        patch.insert(text, start, "".join(f"{code}; " for code, _ in before))
        patch.insert(text, end, "".join(f"; {code}" for code, _ in after))
        return
    directive = DIRECTIVE.search(text.after(start)) or DIRECTIVE.search(tail)
    shared = directive[0] if directive else ""
    gap = newline_at(text.content, start) + margin
    patch.insert(text, start, "".join(f"{code}{note or shared}{gap}" for code, note in before))
    last = end + len(tail)
    patch.insert(text, last, "".join(f"{gap}{code}{note or shared}" for code, note in after))
