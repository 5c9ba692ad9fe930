"""How the arguments of a call meet the parameters of a function."""

import ast
import re

from lsp.python.classes import self_name
from lsp.python.nodes import FUNCTIONS, decorator_names
from lsp.python.scopes import Scope

KEEP_SIGNATURE = {"staticmethod", "classmethod", "abstractmethod", "overload", "override", "final"}


def signature(function: Scope) -> ast.arguments:
    assert isinstance(function.node, (*FUNCTIONS, ast.Lambda))
    return function.node.args


def positional(function: Scope) -> list[str]:
    args = signature(function)
    return [arg.arg for arg in (*args.posonlyargs, *args.args)]


def after_self(function: Scope) -> list[str]:
    """The parameters that a call on an instance fills by position."""
    return positional(function)[bool(self_name(function)) :]


def by_keyword(function: Scope) -> list[str]:
    args = signature(function)
    return [arg.arg for arg in (*args.args, *args.kwonlyargs)]


def reads_spare(function: Scope, name: str) -> bool:
    """Whether it takes the keyword out of its `**`, as in `options.pop("name")`."""
    spare = signature(function).kwarg
    read = rf"""\b{spare and spare.arg}(\[|\.(get|pop|setdefault)\()\s*["']{name}["']"""
    return bool(spare and re.search(read, function.module.code(function.node)))


def accepts_keywords(function: Scope, call: ast.Call) -> bool:
    given = {keyword.arg for keyword in call.keywords}
    return bool(signature(function).kwarg) or given <= {None, *by_keyword(function)}


def accepts(method: Scope, call: ast.Call) -> bool:
    """Whether a call on an instance could succeed, going by its shape."""
    if decorator_names(method.node) - KEEP_SIGNATURE:
        return True
    args, names = signature(method), after_self(method)
    keywords = {keyword.arg for keyword in call.keywords}
    given = sum(not isinstance(arg, ast.Starred) for arg in call.args)
    if given > len(names) and not args.vararg:
        return False
    if not accepts_keywords(method, call):
        return False
    spread = None in keywords or given < len(call.args)
    return spread or keywords.issuperset(names[given : max(len(names) - len(args.defaults), 0)])
