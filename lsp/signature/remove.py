"""Removing a parameter that the function no longer uses."""

import ast
import re
from collections.abc import Iterator

from lsp.python.arguments import positional, signature
from lsp.python.occurrences import Occurrence, occurrences_in
from lsp.python.scopes import Scope, Symbol, parameters
from lsp.signature.calls import Call
from lsp.signature.items import Items
from lsp.text import Patch, Span
from lsp.uses.subject import Subject
from shippies.errors import Rejected, did_you_mean
from shippies.tree import Finding

Argument = ast.expr | ast.keyword
EFFECTS = (ast.Call, ast.Await, ast.NamedExpr, ast.Yield)


def remove(name: str, subject: Subject, calls: list[Call], patch: Patch) -> list[Finding]:
    main = subject.symbol.body
    assert main
    known = [*positional(main), *(arg.arg for arg in signature(main).kwonlyargs)]
    if name not in known:
        place, hint = subject.symbol.place, did_you_mean(name, known)
        raise Rejected(f"{place}: {subject.name} has no named parameter {name!r}.{hint}")
    index = positional(main).index(name) if name in positional(main) else None
    given = [(call, arg) for call in calls if (arg := _argument(call, name, index))]
    dropped = {node for _, arg in given if not _is_spread(arg) for node in ast.walk(arg)}
    for function in subject.functions:
        if own := _counterpart(function, main, name, index):
            _refuse_used(subject, Symbol(function, own), dropped)
            _undeclare(subject, function, own, patch)
    findings: list[Finding] = []
    for call, argument in given:
        if call.node not in dropped:
            findings += _drop(call, argument, name, patch)
    return findings


def _argument(call: Call, name: str, index: int | None) -> Argument | None:
    """What fills the parameter in this call, or the `*` or `**` that may."""
    if named := [keyword for keyword in call.node.keywords if keyword.arg == name]:
        return named[0]
    if index is not None and index >= call.bound:
        reached = call.arguments[: index - call.bound + 1]
        if starred := list(filter(_is_spread, reached)):
            return starred[0]
        if len(reached) > index - call.bound:
            return reached[-1]
    return next(filter(_is_spread, call.node.keywords), None)


def _is_spread(argument: Argument) -> bool:
    return isinstance(argument, ast.Starred) or getattr(argument, "arg", "") is None


def _drop(call: Call, argument: Argument, name: str, patch: Patch) -> Iterator[Finding]:
    module = call.scope.module
    start, code = module.span(argument)[0], module.code(argument)
    if _is_spread(argument):
        if not call.is_delegation:
            yield module.text.finding(start, "undecided-use", f"{code} may still hold {name}")
        return
    items = Items.of_call(module, call.node)
    items.remove(patch, {items.index(start)})
    if any(isinstance(node, EFFECTS) for node in ast.walk(argument)):
        yield module.text.finding(start, "dropped-argument", f"{code} is no longer evaluated")


def _counterpart(function: Scope, main: Scope, name: str, index: int | None) -> str | None:
    """An override may have the parameter under another name."""
    if name in (arg.arg for arg in parameters(signature(function))):
        return name
    is_alike = len(positional(function)) == len(positional(main))
    return positional(function)[index] if is_alike and index is not None else None


def _refuse_used(subject: Subject, parameter: Symbol, dropped: set[ast.AST]) -> None:
    module, name = parameter.module, parameter.name
    for found in occurrences_in(subject.model.project, module.text, name):
        is_read = isinstance(found.node, ast.Name) and found.node not in dropped
        if is_read and subject.model.resolver.lookup(name, found.scope) == parameter:
            raise Rejected(f"{found.place}: {subject.name} still uses {name}. Remove that first.")


def _undeclare(subject: Subject, function: Scope, name: str, patch: Patch) -> None:
    module, args, items = function.module, signature(function), Items.of_definition(function)
    node = function.bindings[name][0].node
    gone = {items.index(module.span(node)[0])}
    for alone, marker in ((args.kwonlyargs, "*"), (args.posonlyargs, "/")):
        if alone == [node] and marker in items.code:
            gone.add(items.code.index(marker))
    items.remove(patch, gone)
    for found in occurrences_in(subject.model.project, module.text, name):
        if found.kind == "docstring" and found.scope is function and (entry := _entry(found)):
            patch.replace(module.text, *entry, "")


def _entry(found: Occurrence) -> Span | None:
    """The lines of a docstring that describe a parameter."""
    lead = re.fullmatch(r"(\s+)(?::(?:param|type)\b[^:]* )?", found.before)
    if not (lead and found.module and re.match(r"(?: \(.*\))? ?:", found.after)):
        return None
    start = found.text.line_span(found.start)[0]
    lines = re.compile(rf".*\n(?:{lead[1]}[ \t]+\S.*\n)*").match(found.text.content, start)
    return lines.span() if lines and lines.end() < found.module.span(found.node)[1] else None
