"""Every place where a word is written in a project, and what kind of place it is."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal

from lsp.python.embedded import annotation, examples
from lsp.python.layout import SUFFIXES
from lsp.python.module import Chain, Module
from lsp.python.nodes import last_name
from lsp.python.project import Project
from lsp.python.scopes import Scope
from lsp.text import DOCS, Span, Text
from shippies.tree import Finding

Kind = Literal["code", "string", "docstring", "comment", "docs", "config", "unparsed"]
"""Examples and quoted annotations that parse are `code`. Any other file is `docs` or `config`."""

HISTORY = re.compile(
    r"(^|/)(change(s|log)?|history|news|releases?|release[-_]?notes|what[-_]?s[-_]?new)([./_-]|$)",
    re.I,
)
QUALIFIER = re.compile(r"(?:[^\W\d]\w*(?:\.|:(?=\w)|:$))*$")
TAIL = re.compile(r"(?:[.:][^\W\d]\w*)*")
CURRENT_MODULE = re.compile(
    r"(?:\.\. +(?:py:)?(?:current|auto)?module::|\{currentmodule\}) *([\w.]+)"
)
STRING_OR_COMMENT = re.compile(
    r"""(#[^\r\n]*)|('''|\"\"\"|'|")(?:\\.|(?!\2).)*(?:\2|$)""", re.DOTALL
)


@dataclass(frozen=True, eq=False)
class Occurrence:
    text: Text
    start: int
    end: int
    kind: Kind
    module: Module | None = None
    """The code that it is in, which is embedded for an example or a quoted annotation."""
    chain: Chain = ()

    @property
    def node(self) -> ast.AST | None:
        """A name, attribute, alias, keyword, parameter, definition, import, string..."""
        return self.chain[-1] if self.chain else None

    @property
    def parent(self) -> ast.AST | None:
        return self.chain[-2] if len(self.chain) > 1 else None

    @cached_property
    def scope(self) -> Scope:
        assert self.module
        return self.module.scope_of(self.chain)

    @property
    def place(self) -> str:
        return self.text.place(self.start)

    def finding(self, message: str, kind: str = "undecided-use") -> Finding:
        return self.text.finding(self.start, message, kind)

    @cached_property
    def before(self) -> str:
        """What comes before it on its line."""
        return self.text.before(self.start)

    @cached_property
    def after(self) -> str:
        return self.text.after(self.end)

    @cached_property
    def dotted(self) -> Span:
        """The whole of the `a.b.c` or `a.b:c` that it is a part of."""
        qualifier, tail = QUALIFIER.search(self.before[-300:]), TAIL.match(self.after)
        assert qualifier and tail
        return self.start - len(qualifier[0]), self.end + tail.end()

    @property
    def lead(self) -> str:
        """What comes before that dotted name on its line."""
        return self.text.before(self.dotted[0])

    @property
    def is_read(self) -> bool:
        return isinstance(getattr(self.node, "ctx", None), ast.Load)

    @property
    def is_key(self) -> bool:
        """Whether it is in a key of a dict display."""
        return self.node in getattr(self.parent, "keys", ())

    @property
    def call(self) -> ast.Call | None:
        """The call of it, if it is called."""
        parent = self.parent
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def current_module(self) -> str:
        """The one that the last Sphinx directive above it names."""
        return "".join(CURRENT_MODULE.findall(self.text.content, 0, self.start)[-1:])

    @property
    def assigned_to(self) -> str:
        """The last name of the variable that its statement sets or extends."""
        match next((node for node in self.chain[::-1] if isinstance(node, ast.stmt)), None):
            case ast.Assign([target, *_]) | ast.AugAssign(target) | ast.AnnAssign(target):
                return last_name(target)
            case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend" | "update"))):
                return last_name(target)
        return ""

    @property
    def qualifier(self) -> list[str]:
        """The parts of that dotted name which come before it."""
        return re.split("[.:]", self.text.content[self.dotted[0] : self.start])[:-1]


def is_history(path: str) -> bool:
    """A changelog or release notes, which tell of names as they were then."""
    is_prose = path.endswith(DOCS) or "." not in path.rpartition("/")[2]
    return is_prose and bool(HISTORY.search(path))


def occurrences(project: Project, word: str) -> Iterator[Occurrence]:
    """By path, then by place. `word` may be dotted."""
    for text in project.containing(word):
        yield from occurrences_in(project, text, word)


def occurrences_in(project: Project, text: Text, word: str) -> Iterator[Occurrence]:
    is_python = text.path.endswith(SUFFIXES) or bool(re.match(r"#!.*python", text.content))
    module = project.module(text.path) if is_python else None
    examples_in = cache(partial(examples, text))

    def example(found: Occurrence, span: Span, outer: Scope | None) -> Occurrence:
        code, lines = examples_in(span, outer)
        if any(start <= found.start < end for start, end in lines):
            return _within(code, found.start, found.end)
        return found

    for start in text.find(word):
        end = start + len(word)
        if module:
            found = _within(module, start, end)
            if found.kind == "docstring":
                found = example(found, module.span(found.node), module.scope)
            yield found
        elif is_python:
            yield Occurrence(text, start, end, "unparsed")
        elif text.path.endswith(DOCS):
            yield example(Occurrence(text, start, end, "docs"), (0, len(text.content)), None)
        else:
            yield Occurrence(text, start, end, "config")


def _within(module: Module, start: int, end: int) -> Occurrence:
    chain = module.chain(start)
    kind = _kind(module, chain, start)
    if kind == "string" and (code := annotation(module, chain)):
        return _within(code, start, end)
    return Occurrence(module.text, start, end, kind, module, chain)


def _kind(module: Module, chain: Chain, start: int) -> Kind:
    node, content = chain[-1], module.text.content
    if isinstance(node, ast.Name):
        return "code"
    if isinstance(node, ast.Constant) and isinstance(chain[-2], ast.Expr):
        return "docstring"
    if isinstance(node, ast.Constant | ast.JoinedStr):
        tokens = STRING_OR_COMMENT.finditer(content, module.span(node)[0], start + 1)
        return "comment" if any(t[1] and t.end() > start for t in tokens) else "string"
    # No child holds the place, so a `#` between the last child and here starts a comment.
    line = module.text.line_span(start)[0]
    if "#" not in content[line:start]:
        return "code"
    placed = (n for n in (node, *ast.iter_child_nodes(node)) if hasattr(n, "lineno"))
    since = max([line, *(edge for n in placed for edge in module.span(n) if edge <= start)])
    return "comment" if "#" in content[since:start] else "code"
