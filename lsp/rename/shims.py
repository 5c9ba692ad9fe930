"""What keeps a renamed symbol's old name working. A rename moves no line, so line numbers hold."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lsp.python.blocks import block
from lsp.python.classes import makes_init
from lsp.python.module import Module
from lsp.python.nodes import DEFINITIONS, decorator_names, is_property
from lsp.python.scopes import Scope, Symbol
from lsp.shim import inserted, warning, with_shim
from lsp.text import Text
from lsp.uses.subject import Subject
from shippies.errors import Rejected

METHOD = """\
def {old}({receiver}*args, **kwargs):
{warning}
    return {owner}.{new}(*args, **kwargs)
"""
PROPERTY = """\
@property
def {old}(self):
{warning}
    return self.{new}

@{old}.setter
def {old}(self, value):
{warning}
    self.{new} = value
"""
KEYWORD = """\
def _renamed_keyword(old, new):
    import functools
    import warnings

    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            if old in kwargs and new not in kwargs:
                message = f"{old} is deprecated; use {new}"
                warnings.warn(message, DeprecationWarning, stacklevel=2)
                kwargs[new] = kwargs.pop(old)
            return function(*args, **kwargs)

        return wrapper

    return decorate
"""


class Shim(NamedTuple):
    module: Module
    line: int
    """The line that it goes before."""
    code: str
    beside: ast.stmt
    """A statement that is as deeply indented."""


def shimmed(subject: Subject, new: str, contents: Mapping[str, str]) -> dict[str, str]:
    """The files that get a shim. `contents` has those in which the name was changed."""
    symbol = subject.symbol
    if subject.is_member:
        line = subject.index.classes.line(symbol.scope)
        top = next(cls for cls in reversed(line) if subject.is_defined_in(cls))
        shims = [*_field_shims(subject, new), _member_shim(Symbol(top, symbol.name), new)]
    elif subject.is_parameter:
        functions = [s.scope for s in subject.symbols if not s.module.path.endswith(".pyi")]
        shims = _keyword_shims(functions, symbol.name, new)
    elif subject.is_global:
        texts = dict.fromkeys([symbol.module.text, *_exporters(subject)])
        return {t.path: with_shim(contents.get(t.path, t.content), symbol.name, new) for t in texts}
    else:
        raise Rejected(f"{symbol.place}: {symbol.name} is local, so it needs no shim.")
    edited: dict[str, str] = {}
    # From the bottom up, so that the lines above stay. Of two at one line, the later comes first.
    for module, line_number, code, beside in sorted(shims, key=lambda shim: -shim.line):
        content = edited.get(module.path) or contents.get(module.path, module.text.content)
        edited[module.path] = inserted(content, line_number, code, beside)
    return edited


def _member_shim(symbol: Symbol, new: str) -> Shim:
    old, node = symbol.name, symbol.body.node if symbol.body else None
    if any(isinstance(b.statement, ast.Assign | ast.ClassDef) for b in symbol.bindings):
        raise Rejected(f"{symbol.place}: a shim cannot warn of a class's constant. Drop 'shim'.")
    words = {"old": old, "new": new, "warning": warning(old, new)}
    if not node or is_property(node):
        code = PROPERTY.format(**words)
    else:
        kind = next(iter(decorator_names(node) & {"staticmethod", "classmethod"}), "")
        owner = {"": "self", "classmethod": "cls"}.get(kind, ".".join(symbol.scope.names))
        receiver = "" if kind == "staticmethod" else f"{owner}, "
        code = f"@{kind}\n" if kind else ""
        code += METHOD.format(**words, owner=owner, receiver=receiver)
    assert isinstance(symbol.scope.node, ast.ClassDef)
    body = symbol.scope.node.body
    last = node if node in body else body[-1]
    assert isinstance(last, ast.stmt) and last.end_lineno
    return Shim(symbol.module, last.end_lineno + 1, f"\n{code}", last)


def _field_shims(subject: Subject, new: str) -> list[Shim]:
    """A constructor that is made from the fields takes the old keyword too."""
    owners = [] if subject.functions else [symbol.scope for symbol in subject.symbols]
    family = {heir for cls in owners for heir in (cls, *subject.index.classes.heirs(cls))}
    sources = (cls for cls in family if not cls.module.path.endswith(".pyi"))
    made = [cls for cls in sources if makes_init(cls) and "__init__" not in cls.bindings]
    is_field = any(isinstance(b.statement, ast.AnnAssign) for b in subject.symbol.bindings)
    return _keyword_shims(made if is_field else [], subject.name, new)


def _keyword_shims(takers: list[Scope], old: str, new: str) -> list[Shim]:
    """A decorator for each function or class, and its definition above the first in a module."""
    decorator, shims, served = f'_renamed_keyword("{old}", "{new}")', [], set()
    for taker in sorted(takers, key=lambda taker: taker.module.span(taker.node)):
        module, node = taker.module, taker.node
        assert isinstance(node, DEFINITIONS) and node.end_lineno
        if taker.is_class:
            code = f"\n\n{node.name}.__init__ = {decorator}({node.name}.__init__)\n"
            shims.append(Shim(module, node.end_lineno + 1, code, node))
        else:
            shims.append(Shim(module, node.lineno, f"@{decorator}\n", node))
        if module not in served and "_renamed_keyword" not in module.scope.bindings:
            served.add(module)
            top = module.top(node)
            shims.append(
                Shim(module, module.text.line(block(module, top)[0]), KEYWORD + "\n\n", top)
            )
    return shims


def _exporters(subject: Subject) -> Iterator[Text]:
    """The modules that offer the subject as their own: packages, and those that list it."""
    project = subject.index.project
    for path in project.layout.sources:
        named = project.mentions(path, subject.name)
        is_package = path.endswith("__init__.py") and (named or project.mentions(path, "import *"))
        may_list = named and path.endswith(".py") and project.mentions(path, "__all__")
        module = project.module(path) if is_package or may_list else None
        offers = module and (is_package or subject.name in (module.exports or ()))
        if module and offers and subject.carries(subject.lookup(module.scope)):
            yield module.text
