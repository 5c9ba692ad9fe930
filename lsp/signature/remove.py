"""Removing a parameter that the function no longer uses."""

import ast
import re
from collections.abc import Container, Iterator

from lsp.python.arguments import KEEP_SIGNATURE, positional, signature
from lsp.python.classes import self_name
from lsp.python.nodes import decorator_names, decorators
from lsp.python.occurrences import Occurrence, occurrences_in
from lsp.python.scopes import Scope, Symbol, parameters
from lsp.signature.calls import Call
from lsp.signature.items import Items
from lsp.text import Patch, Span
from lsp.uses.strings import in_string
from lsp.uses.subject import Answer, Subject
from shippies.errors import Absent, Rejected, did_you_mean
from shippies.tree import Finding

Argument = ast.expr | ast.keyword
EFFECTS = (ast.Call, ast.Await, ast.NamedExpr, ast.Yield)
TRANSPARENT = {
    *KEEP_SIGNATURE,
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "fixture", "parametrize"),
}
"""Decorators that pass no argument of their own, or none that they do not name."""


def remove(name: str, subject: Subject, calls: list[Call], patch: Patch) -> list[Finding]:
    main = subject.symbol.body
    assert main
    known = [*positional(main), *(arg.arg for arg in signature(main).kwonlyargs)]
    if name not in known:
        place, hint = subject.symbol.place, did_you_mean(name, known)
        raise Absent(f"{place}: {subject.name} has no named parameter {name!r}.{hint}")
    if name == self_name(main):
        raise Rejected(f"{subject.symbol.place}: Python itself passes {name} to {subject.name}.")
    names = {f: own for f in subject.functions if (own := _counterpart(f, main, name))}
    reached = [(call, _reached(subject, call, names) or main) for call in calls]
    given = [(call, callee, _argument(call, callee, names[callee])) for call, callee in reached]
    dropped = {node for *_, arg in given if arg and not _is_spread(arg) for node in ast.walk(arg)}
    findings: list[Finding] = []
    for function, own in names.items():
        _refuse_used(subject, Symbol(function, own), dropped)
        _refuse_declared(subject, function, own)
        _undeclare(subject, function, own, patch)
        findings += () if dropped else _maybe_injected(function, own)
    for call, callee, argument in given:
        if argument and call.node not in dropped:
            findings += _drop(call, argument, name, patch)
        if _is_completed_elsewhere(call, callee, argument):
            message = f"other code may add {name} to this call"
            findings.append(call.scope.module.finding(call.node, message))
    return findings


def _reached(subject: Subject, call: Call, functions: Container[Scope]) -> Scope | None:
    """The override that a call is known to reach, which may have the parameter elsewhere."""
    match [*(subject.infer(call.node.func, call.scope) or ())]:
        case [Scope() as function] if function in functions:
            return function
    return None


def _argument(call: Call, function: Scope, name: str) -> Argument | None:
    """What fills the parameter in this call, or the `*` or `**` that may."""
    if named := [keyword for keyword in call.node.keywords if keyword.arg == name]:
        return named[0]
    if name in (open_ones := positional(function)[call.bound :]):
        leading = call.arguments[: open_ones.index(name) + 1]
        if starred := list(filter(_is_spread, leading)):
            return starred[0]
        if len(leading) > open_ones.index(name):
            return leading[-1]
    return next(filter(_is_spread, call.node.keywords), None)


def _is_completed_elsewhere(call: Call, function: Scope, argument: Argument | None) -> bool:
    """By the later call of a `partial`, or by a decorator, which shifts the positions."""
    if call.is_partial:
        return not argument
    required = positional(function)[: -len(signature(function).defaults) or None]
    keywords = call.node.keywords
    lacking = {*required[call.bound + len(call.arguments) :]} - {k.arg for k in keywords}
    is_whole = not any(map(_is_spread, (*call.arguments, *keywords)))
    return bool(lacking) and is_whole and isinstance(argument, ast.expr)


def _is_spread(argument: ast.AST) -> bool:
    return isinstance(argument, ast.Starred) or getattr(argument, "arg", "") is None


def _drop(call: Call, argument: Argument, name: str, patch: Patch) -> Iterator[Finding]:
    module = call.scope.module
    start, code = module.span(argument)[0], module.code(argument)
    if _is_spread(argument):
        if not call.is_delegation:
            yield module.text.finding(start, f"{code} may still hold {name}")
        return
    items = Items.of_call(module, call.node)
    items.remove(patch, {items.index(start)})
    if any(isinstance(node, EFFECTS) for node in ast.walk(argument)):
        yield module.text.finding(start, f"{code} is no longer evaluated", "dropped-argument")


def _counterpart(function: Scope, main: Scope, name: str) -> str | None:
    """An override may have the parameter under another name."""
    if name in (arg.arg for arg in parameters(signature(function))):
        return name
    ours, theirs = positional(main), positional(function)
    return theirs[ours.index(name)] if name in ours and len(ours) == len(theirs) else None


def _refuse_used(subject: Subject, parameter: Symbol, dropped: set[ast.AST]) -> None:
    module, name, own = parameter.module, parameter.name, Subject(subject.index, parameter)
    for found in occurrences_in(subject.index.project, module.text, name):
        is_read = isinstance(found.node, ast.Name) and found.node not in dropped
        is_inside = parameter.scope.node in found.chain
        is_named = is_inside and found.kind == "string" and in_string(own, found) is Answer.YES
        if is_named or (is_read and subject.index.resolver.lookup(name, found.scope) == parameter):
            raise Rejected(f"{found.place}: {subject.name} still uses {name}. Remove that first.")


def _refuse_declared(subject: Subject, function: Scope, name: str) -> None:
    """`@click.option("--dry-run")` passes `dry_run`, and `@route("/<int:id>")` passes `id`."""
    word = name.replace("_", "[-_]")
    spelled = re.compile(rf"-*{word}(?: ?/.*)?|\S*[<{{](?:\w+:)?{word}[>}}]\S*", re.IGNORECASE)
    for decorator in decorators(function.node):
        for argument in getattr(decorator, "args", ()):
            if isinstance(argument, ast.Constant) and spelled.fullmatch(str(argument.value)):
                place = function.module.place(argument)
                raise Rejected(
                    f"{place}: this decorator passes {name} to {subject.name}. Remove that first."
                )


def _maybe_injected(function: Scope, name: str) -> Iterator[Finding]:
    """For a parameter that no call in sight fills."""
    if unknown := sorted(decorator_names(function.node) - TRANSPARENT):
        yield function.module.finding(function.node, f"@{unknown[0]} may still pass {name}")


def _undeclare(subject: Subject, function: Scope, name: str, patch: Patch) -> None:
    module, args, items = function.module, signature(function), Items.of_definition(function)
    node = function.bindings[name][0].node
    gone = {items.index(module.span(node)[0])}
    for alone, marker in ((args.kwonlyargs, "*"), (args.posonlyargs, "/")):
        if alone == [node] and marker in items.code:
            gone.add(items.code.index(marker))
    items.remove(patch, gone)
    documented = (function, function.parent if subject.name == "__init__" else None)
    for found in occurrences_in(subject.index.project, module.text, name):
        if found.kind == "docstring" and found.scope in documented and (entry := _entry(found)):
            patch.replace(module.text, *entry, "")


def _entry(found: Occurrence) -> Span | None:
    """The lines of a docstring that describe a parameter."""
    lead = re.fullmatch(r"(\s+)(?::(?:param|type)\b[^:]* )?", found.before)
    if not (lead and found.module and re.match(r"(?: \(.*\))? ?:", found.after)):
        return None
    start = found.text.line_span(found.start)[0]
    lines = re.compile(rf".*\n(?:{lead[1]}[ \t]+\S.*\n)*").match(found.text.content, start)
    return lines.span() if lines and lines.end() < found.module.span(found.node)[1] else None
