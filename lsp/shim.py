"""Code that keeps an old name working, with a DeprecationWarning."""

import ast
import textwrap

from lsp.python.classes import decorators
from lsp.python.infer import is_property
from lsp.python.module import parse
from lsp.python.scopes import FUNCTIONS, Symbol
from lsp.text import LINE_END
from shippies.errors import Rejected
from shippies.source import indent_unit, newline_at

WARNING = """\
import warnings

message = {message}
warnings.warn(message, DeprecationWarning, stacklevel=2)
"""
GETATTR = """\
def __getattr__(name):
{branch}
    raise AttributeError(f"module {{__name__!r}} has no attribute {{name!r}}")
"""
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
MODULE = '''\
"""Deprecated: this module is now `{new}`."""

import sys
import warnings
from importlib import import_module

warnings.warn("{old} is deprecated; use {new}", DeprecationWarning, stacklevel=2)
sys.modules[__name__] = import_module("{new}")
'''


def module_shim(old: str, new: str) -> str:
    """The file to leave where a module was. Both names give one module, so patches hold."""
    return MODULE.format(old=old, new=new)


def with_shim(content: str, old: str, new: str, module: str | None = None) -> str:
    """A module that also answers to `old`, with its own `new` or that of `module`."""
    tree = parse(content)
    hooks = (
        [s for s in tree.body if isinstance(s, FUNCTIONS) and s.name == "__getattr__"]
        if tree
        else []
    )
    fetch = f"from {module} import {new}\n\n" if module else ""
    body = f"{_warning(old, f'{module}.{new}' if module else new)}\n{fetch}return {new}"
    if not hooks:
        branch = _deeper(f'if name == "{old}":\n{_deeper(body)}')
        newline = newline_at(content, 0)
        head = content.rstrip() + newline * 3 if content.strip() else ""
        return head + _styled(GETATTR.format(branch=branch), content)
    hook = hooks[-1]
    first = hook.body[bool(ast.get_docstring(hook)) and len(hook.body) > 1]
    name = [*hook.args.posonlyargs, *hook.args.args][0].arg
    if first.lineno == hook.lineno:
        raise Rejected(f"a shim for {old} cannot go into a one-line __getattr__. Split it first.")
    return _inserted(content, first.lineno, f'if {name} == "{old}":\n{_deeper(body)}\n', first)


def with_member_shim(content: str, symbol: Symbol, new: str) -> str:
    """The old name added to its class. `content` has the lines of `symbol`'s module."""
    old, node = symbol.name, symbol.body.node if symbol.body else None
    is_constant = any(isinstance(b.statement, ast.Assign | ast.ClassDef) for b in symbol.bindings)
    if is_constant:
        raise Rejected(f"{symbol.place}: a shim cannot warn of a class's constant. Drop 'shim'.")
    warning = _deeper(_warning(old, new))
    if not node or is_property(node):
        code = PROPERTY.format(old=old, new=new, warning=warning)
    else:
        kind = next(iter(decorators(node) & {"staticmethod", "classmethod"}), "")
        owner = {"": "self", "classmethod": "cls"}.get(kind, ".".join(symbol.scope.names))
        receiver = "" if kind == "staticmethod" else f"{owner}, "
        code = f"@{kind}\n" if kind else ""
        code += METHOD.format(old=old, new=new, warning=warning, owner=owner, receiver=receiver)
    assert isinstance(symbol.scope.node, ast.ClassDef)
    body = symbol.scope.node.body
    last = node if node in body else body[-1]
    assert isinstance(last, ast.stmt) and last.end_lineno
    return _inserted(content, last.end_lineno + 1, f"\n{code}", last)


def with_keyword_shim(content: str, parameters: list[Symbol], new: str) -> str:
    """Likewise, with the functions of these parameters taking the old keyword too."""
    functions = [p.scope.node for p in parameters if isinstance(p.scope.node, FUNCTIONS)]
    functions.sort(key=lambda function: -function.lineno)
    for function in functions:
        decorator = f'@_renamed_keyword("{parameters[0].name}", "{new}")\n'
        content = _inserted(content, function.lineno, decorator, function)
    module = parameters[0].module
    if "_renamed_keyword" in module.scope.bindings:
        return content
    top = next(s for s in module.node.body if (s.end_lineno or 0) >= functions[-1].lineno)
    line = min(node.lineno for node in (top, *getattr(top, "decorator_list", ())))
    lines = LINE_END.split(content)
    while line > 1 and lines[line - 2].startswith("#") and not lines[line - 2].startswith("#!"):
        line -= 1
    return _inserted(content, line, f"{KEYWORD}\n\n", top)


def _warning(old: str, new: str) -> str:
    return WARNING.format(message=f'"{old} is deprecated; use {new}"').rstrip()


def _deeper(code: str) -> str:
    return textwrap.indent(code, "    ")


def _styled(code: str, content: str, margin: str = "") -> str:
    """With the indentation and line ends of `content`."""
    code = code.replace("    ", indent_unit(content) or "    ")
    return textwrap.indent(code, margin).replace("\n", newline_at(content, 0))


def _inserted(content: str, line: int, code: str, beside: ast.stmt) -> str:
    """`code` put before a line, at the depth of the statement `beside`."""
    if not content.endswith(("\n", "\r")):
        content += newline_at(content, 0)
    starts = [0, *(end.end() for end in LINE_END.finditer(content))]
    margin = content[starts[beside.lineno - 1] :][: beside.col_offset]
    if margin.strip():
        raise Rejected("a shim cannot go into a one-line body. Give the body its own line first.")
    at = starts[line - 1]
    return content[:at] + _styled(code, content, margin) + content[at:]
