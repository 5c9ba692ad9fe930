"""A move while it is being worked out: edits to spans, changes to imports, and findings."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lsp.python.module import Module
from lsp.python.occurrences import Occurrence
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from lsp.text import UNDERLINE, Patch, Span, Text
from shippies.imports.drop import without_item
from shippies.imports.names import Import
from shippies.source import Source, newline_at
from shippies.tree import Edits, File, Finding, Tree

ImportStatement = ast.Import | ast.ImportFrom
MARGIN = re.compile(r"[ \t#]*(?:(?:>>>|\.\.\.) [ \t]*)?")
DIRECTIVE = re.compile(r"[ \t]*# *(?:noqa|type:|pragma|pylint|pyright|ty:|isort).*", re.I)
OWN_COMMENT = re.compile(r",?([ \t]*#.*)")


@dataclass
class Revision:
    """What becomes of one import statement."""

    changed: dict[ast.alias, Import] = field(default_factory=dict)
    added: list[Import] = field(default_factory=list)


class Draft:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver, self.project, self.layout = resolver, resolver.project, resolver.layout
        self.patch = Patch()
        self.findings: dict[Finding, None] = {}
        self.untidy: set[str] = set()
        """The files in which an import may have lost its last use."""
        self.edited: set[tuple[str, int]] = set()
        """The path and offset of each occurrence that no longer means what it did."""
        self.written: defaultdict[str, set[Import]] = defaultdict(set)
        """The imports that are new in each file."""
        self._revisions: defaultdict[tuple[Module, ImportStatement], Revision]
        self._revisions = defaultdict(Revision)
        self._growth: Counter[tuple[Text, Span]] = Counter()

    def replace(self, found: Occurrence, new: str, start: int | None = None) -> None:
        """Put `new` for the word, and for what comes before it from `start` on."""
        start = found.start if start is None else start
        self.patch.replace(found.text, start, found.end, new)
        self.edited.add((found.text.path, found.start))
        if found.kind == "docs":
            self._growth[found.text, found.text.line_span(start)] += len(new) - (found.end - start)

    def is_edited(self, found: Occurrence) -> bool:
        return (found.text.path, found.start) in self.edited

    def doubt(self, found: Occurrence, message: str) -> None:
        self.doubt_at(found.text, found.start, message)

    def doubt_at(self, text: Text, offset: int, message: str) -> None:
        self.findings[text.finding(offset, "undecided-use", message)] = None

    def doubt_file(self, path: str, message: str) -> None:
        self.findings[Finding("undecided-use", message, path, 1)] = None

    def change(
        self, module: Module, statement: ImportStatement, alias: ast.alias, new: Import
    ) -> None:
        if new != written(statement, alias):
            self._revisions[module, statement].changed[alias] = new
            self.written[module.path].add(new)

    def add(self, module: Module, statement: ImportStatement, new: Import) -> None:
        """Import `new` next to `statement`, so that it is as lazy and as guarded."""
        self._revisions[module, statement].added.append(new)
        self.written[module.path].add(new)

    def contents(self) -> dict[str, str]:
        """The new text of each file that has edits."""
        for (module, statement), revision in self._revisions.items():
            _revise(self.patch, module, statement, revision)
        for (text, (start, end)), growth in self._growth.items():
            if (rule := UNDERLINE.match(text.content, end)) and len(rule[1]) == end - start:
                self.patch.replace(text, *rule.span(1), rule[2] * (end - start + growth))
        edited = self.patch.contents().items()
        return {text.path: content for text, content in edited if content != text.content}

    def file(self, path: str, content: str | None) -> File | None:
        """The file at `path` with new content, if there is any, in its own encoding and mode."""
        tree, text = self.project.tree, self.project.text(path)
        if content is None:
            return tree.file(path)
        return tree.revised(path, (text.source if text else Source(path, "")).encode(content))

    def project_after(self, edits: Edits) -> Project:
        """The edited project, which reads nothing again."""
        tree, data = self.project.tree, self.project.data
        return Project(
            Tree(tree.listing, lambda paths: map(data.__getitem__, paths), {**tree.edits, **edits})
        )


def written(statement: ImportStatement, alias: ast.alias) -> Import:
    source = ""
    if isinstance(statement, ast.ImportFrom):
        source = "." * statement.level + (statement.module or "")
    return Import(source, alias.name, alias.asname or "")


def relisted(code: str, spans: list[Span], items: Sequence[str | None]) -> str:
    """`code` with new text for each item of a list in it. None takes an item out."""
    for at in reversed(range(len(spans))):
        item = items[at]
        start, end, new = without_item(code, spans, at) if item is None else (*spans[at], item)
        code = code[:start] + new + code[end:]
        shift = len(new) - (end - start)
        kept = [] if item is None else [(start, start + len(new))]
        spans = [*spans[:at], *kept, *((a + shift, b + shift) for a, b in spans[at + 1 :])]
    return code


def _revise(patch: Patch, module: Module, statement: ImportStatement, revision: Revision) -> None:
    """Change a statement in place. A name that now has another source gets a line of its own."""
    wanted = {a: revision.changed.get(a, written(statement, a)) for a in statement.names}
    unmoved = [new for a, new in wanted.items() if new.source == written(statement, a).source]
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
    origin = module.span(statement)[0]
    spans = [(start - origin, end - origin) for start, end in map(module.span, statement.names)]
    items = [staying[alias].item if alias in staying else None for alias in statement.names]
    code = relisted(module.code(statement), spans, items)
    old = written(statement, statement.names[0]).source
    code = re.sub(rf"^(from\s*){re.escape(old)}", lambda head: head[1] + source, code)
    return _realigned(code, len(source) - len(old), spans[0][0] + _column(module, origin))


def _realigned(code: str, shift: int, column: int) -> str:
    """Names that were lined up under the first one stay so."""
    return re.sub(rf"\n {{{column}}}(?=\S)", "\n" + " " * (column + shift), code)


def _column(module: Module, offset: int) -> int:
    return offset - module.text.line_span(offset)[0]


def _own_comment(module: Module, alias: ast.alias) -> str:
    """The comment on a name that has a line to itself."""
    start, end = module.span(alias)
    first, last = module.text.line_span(start)
    comment = OWN_COMMENT.fullmatch(module.text.content, end, last)
    return comment[1] if comment and module.text.content[first:start].isspace() else ""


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
    (first, head_end), last = text.line_span(start), text.line_span(end)[1]
    margin, tail = text.content[first:start], text.content[end:last]
    if not MARGIN.fullmatch(margin) or tail.strip()[:1] not in ("", "#"):
        patch.insert(text, start, "".join(f"{code}; " for code, _ in before))
        patch.insert(text, end, "".join(f"; {code}" for code, _ in after))
        return
    directive = DIRECTIVE.search(text.content, start, head_end) or DIRECTIVE.search(tail)
    shared = directive[0] if directive else ""
    gap = newline_at(text.content, start) + margin
    patch.insert(text, start, "".join(f"{code}{note or shared}{gap}" for code, note in before))
    patch.insert(text, last, "".join(f"{gap}{code}{note or shared}" for code, note in after))
