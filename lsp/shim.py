"""Code that keeps an old name working, with a DeprecationWarning."""

import ast
import textwrap

from lsp.python.module import parse
from lsp.python.nodes import FUNCTIONS
from lsp.python.scopes import parameters
from lsp.text import LINE_END
from shippies.errors import Rejected
from shippies.source import indent_unit, newline_at

WARNING = """\
import warnings

message = "{old} is deprecated; use {new}"
warnings.warn(message, DeprecationWarning, stacklevel=2)"""
GETATTR = """\
def __getattr__(name):
{branch}
    raise AttributeError(f"module {{__name__!r}} has no attribute {{name!r}}")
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
    fetch = f"from {module} import {new}\n\n" if module else ""
    body = warning(old, f"{module}.{new}" if module else new) + _deeper(f"\n{fetch}return {new}")
    statements = tree.body if (tree := parse(content)) else []
    hooks = [s for s in statements if isinstance(s, FUNCTIONS) and s.name == "__getattr__"]
    if not hooks:
        code = GETATTR.format(branch=_deeper(f'if name == "{old}":\n{body}'))
        head = content.rstrip() + newline_at(content, 0) * 3 if content.strip() else ""
        return head + _styled(code, content)
    hook = hooks[-1]
    first = hook.body[bool(ast.get_docstring(hook)) and len(hook.body) > 1]
    name = parameters(hook.args)[0].arg
    return inserted(content, first.lineno, f'if {name} == "{old}":\n{body}\n', first)


def warning(old: str, new: str) -> str:
    """The statements that warn, one level deep."""
    return _deeper(WARNING.format(old=old, new=new))


def _deeper(code: str) -> str:
    return textwrap.indent(code, "    ")


def _styled(code: str, content: str, margin: str = "") -> str:
    """With the indentation and line ends of `content`."""
    code = code.replace("    ", indent_unit(content) or "    ")
    return textwrap.indent(code, margin).replace("\n", newline_at(content, 0))


def inserted(content: str, line: int, code: str, beside: ast.stmt) -> str:
    """`code` put before a line, at the depth of the statement `beside`."""
    if not content.endswith(("\n", "\r")):
        content += newline_at(content, 0)
    starts = [0, *(end.end() for end in LINE_END.finditer(content))]
    margin = content[starts[beside.lineno - 1] :][: beside.col_offset]
    if margin.strip():
        raise Rejected("a shim cannot go into a one-line body. Give the body its own line first.")
    at = starts[line - 1]
    return content[:at] + _styled(code, content, margin) + content[at:]
