"""The `signature` step: add a parameter to a function and its overrides, or remove one."""

import ast
import re
from collections.abc import Iterator

from lsp.calls import Call, find_calls
from lsp.items import Items
from lsp.python.arguments import positional, signature
from lsp.python.module import parse
from lsp.python.occurrences import Occurrence, occurrences_in
from lsp.python.scopes import Scope, Symbol, parameters
from lsp.servers import Servers
from lsp.text import Patch
from lsp.uses.subject import Subject
from shippies.errors import Rejected, did_you_mean
from shippies.imports import drop_unused_imports
from shippies.plan.types import Signature
from shippies.scope import matcher
from shippies.tree import Change, File, Finding


async def change_signature(
    step: Signature, subject: Subject, servers: Servers, *, guess: bool
) -> Change:
    body = subject.symbol.body
    if body and body.is_class and "__init__" in body.bindings:
        subject = Subject(subject.model, Symbol(body, "__init__"))
    if not subject.functions:
        raise Rejected(
            f"{subject.symbol.place}: {subject.name} is not a function, nor a class with an __init__."
        )
    found = await find_calls(subject, servers, guess=guess)
    patch = Patch()
    edit = _add if step.add else _remove
    findings = [*edit(step, found.subject, found.calls, patch)]
    if step.remove or step.passing:
        in_scope = matcher(step.paths if step.add and _has_default(step) else ["."])
        findings += (finding for finding in found.doubts if in_scope(finding.file or ""))
    if step.remove or not _has_default(step):
        findings += found.values
    edits: dict[str, File | None] = {}
    for text, content in patch.contents().items():
        if step.remove and text.path.endswith(".py"):
            content = drop_unused_imports(text.content, content, text.path)
        edits[text.path] = subject.model.project.tree.revised(
            text.path, text.source.encode(content)
        )
    return Change(edits, tuple(findings), can_guess=bool(found.doubts) and not guess)


def _parsed(step: Signature) -> ast.arguments:
    match parse(f"def f({step.add}): pass"):
        case ast.Module([ast.FunctionDef(args=args)]) if (
            len([*args.args, *args.kwonlyargs]) == len(parameters(args)) == 1
        ):
            return args
    raise Rejected(
        f"'add' is {step.add!r}, which is not one parameter such as 'log: bool = False'."
    )


def _has_default(step: Signature) -> bool:
    args = _parsed(step)
    return any([*args.defaults, *args.kw_defaults])


def _add(step: Signature, subject: Subject, calls: list[Call], patch: Patch) -> Iterator[Finding]:
    new = _parsed(step)
    name, in_scope = parameters(new)[0].arg, matcher(step.paths)
    match parse(f"f({name}={step.passing or 0})"):
        case ast.Module([ast.Expr(ast.Call(ast.Name(), [], [ast.keyword(value=value)]))]):
            needed = {n.id for n in ast.walk(value) if isinstance(n, ast.Name)}
            needed -= {
                getattr(n, "arg", None) or n.id
                for n in ast.walk(value)
                if isinstance(n, ast.arg)
                or (isinstance(getattr(n, "ctx", None), ast.Store)
                and isinstance(n, ast.Name))
            }
        case _:
            raise Rejected(f"'pass' is {step.passing!r}, which is not one expression.")
    for function in subject.functions:
        _refuse_taken(subject, function, name)
        _declare(function, step.add.strip().removeprefix("*").lstrip(", "), new, patch)
    for call in calls:
        module, node = call.scope.module, call.node
        if any(keyword.arg == name for keyword in node.keywords):
            continue
        # An override hands on what it was given.
        value_text = name if call.is_delegation else step.passing * in_scope(module.path)
        if not value_text:
            if not _has_default(step):
                raise Rejected(
                    f"{call.place}: this call would lack {name}. Give it a default, or a 'pass' whose 'paths' cover the call."
                )
            continue
        for word in sorted(needed) if not call.is_delegation else ():
            if not (subject.model.resolver.lookup(word, call.scope) or module.scope.stars):
                raise Rejected(f"{call.place}: {word} is not defined here, so it cannot be passed.")
        items = Items.of_call(module, node)
        spread = [index for index, item in enumerate(items.code) if item.startswith("**")]
        items.insert(patch, spread[0] if spread else len(items.code), f"{name}={value_text}")
    yield from ()


def _refuse_taken(subject: Subject, function: Scope, name: str) -> None:
    module = function.module
    if name in function.bindings:
        raise Rejected(f"{Symbol(function, name).place}: {subject.name} already has a {name}.")
    for found in occurrences_in(subject.model.project, module.text, name):
        if (
            found.module is module
            and isinstance(found.node, ast.Name)
            and function in found.scope.visible()
        ):
            meant = subject.model.resolver.lookup(name, found.scope)
            if not (isinstance(meant, Symbol) and function in meant.scope.visible()):
                raise Rejected(f"{found.place}: the new parameter would hide the {name} used here.")


def _declare(function: Scope, code: str, new: ast.arguments, patch: Patch) -> None:
    """Last, so that no position changes. It is keyword-only where it has to be."""
    args, items = signature(function), Items.of_definition(function)
    has_star = bool(args.vararg or args.kwonlyargs)
    needs_star = bool(new.kwonlyargs or (args.defaults and not new.defaults))
    index = len(items.code) - bool(args.kwarg)
    items.insert(patch, index, *(["*"] if needs_star and not has_star else []), code)


def _remove(
    step: Signature, subject: Subject, calls: list[Call], patch: Patch
) -> Iterator[Finding]:
    name, main = step.remove, subject.symbol.body
    assert main
    known = [arg.arg for arg in parameters(signature(main))]
    if name not in known:
        raise Rejected(
            f"{subject.symbol.place}: {subject.name} has no parameter {name!r}.{did_you_mean(name, known)}"
        )
    if name not in (*positional(main), *(arg.arg for arg in signature(main).kwonlyargs)):
        raise Rejected(f"{subject.symbol.place}: only a named parameter can be removed.")
    index = positional(main).index(name) if name in positional(main) else None
    dropped: set[ast.AST] = set()
    for call in calls:
        if (argument := _argument(call, name, index)) is None:
            continue
        module = call.scope.module
        dropped.update(ast.walk(argument))
        if isinstance(argument, ast.Starred) or (
            isinstance(argument, ast.keyword) and not argument.arg
        ):
            if not call.is_delegation:
                yield module.text.finding(
                    module.span(argument)[0],
                    "undecided-use",
                    f"{module.code(argument)} may hold {name}, which is gone",
                )
            continue
        items = Items.of_call(module, call.node)
        items.remove(patch, {items.index(module.span(argument)[0])})
        if any(
            isinstance(n, ast.Call | ast.Await | ast.NamedExpr | ast.Yield)
            for n in ast.walk(argument)
        ):
            yield module.text.finding(
                module.span(argument)[0],
                "dropped-argument",
                f"{module.code(argument)} is no longer evaluated",
            )
    for function in subject.functions:
        own = (
            [name]
            if name in function.bindings
            else positional(function)[index : index + 1]
            if index is not None and len(positional(function)) == len(positional(main))
            else []
        )
        for parameter in own:
            _undeclare(subject, function, parameter, dropped, patch)


def _argument(call: Call, name: str, index: int | None) -> ast.expr | ast.keyword | None:
    """What fills the parameter in this call, or the `*` or `**` that may."""
    if named := [keyword for keyword in call.node.keywords if keyword.arg == name]:
        return named[0]
    if index is not None and index >= call.bound:
        reached = call.arguments[: index - call.bound + 1]
        if starred := [arg for arg in reached if isinstance(arg, ast.Starred)]:
            return starred[0]
        if len(reached) > index - call.bound:
            return reached[-1]
    return next((keyword for keyword in call.node.keywords if not keyword.arg), None)


def _undeclare(
    subject: Subject, function: Scope, name: str, dropped: set[ast.AST], patch: Patch
) -> None:
    module, args = function.module, signature(function)
    node = next((arg for arg in parameters(args) if arg.arg == name), None)
    if not node:
        return
    for found in occurrences_in(subject.model.project, module.text, name):
        if found.kind == "docstring" and found.scope is function and (entry := _entry(found)):
            patch.replace(module.text, *entry, "")
        if (
            found.module is module
            and isinstance(found.node, ast.Name)
            and found.node not in dropped
        ):
            if subject.model.resolver.lookup(name, found.scope) == Symbol(function, name):
                raise Rejected(
                    f"{found.place}: {subject.name} still uses {name}. Remove that use first."
                )
    items = Items.of_definition(function)
    gone = {items.index(module.span(node)[0])}
    for alone, marker in ((args.kwonlyargs, "*"), (args.posonlyargs, "/")):
        if alone == [node] and marker in items.code:
            gone.add(items.code.index(marker))
    items.remove(patch, gone)


def _entry(found: Occurrence) -> tuple[int, int] | None:
    """The lines of a docstring that describe a parameter."""
    text = found.text
    is_field = re.fullmatch(r"\s+:(?:param|type)\b[^:]* ", found.before)
    if not re.match(r"(?: \(.*\))? ?:", found.after) or not (is_field or found.before.isspace()):
        return None
    start, indent = text.line_span(found.start)[0], re.match(r"\s*", found.before)
    assert indent and found.module
    lines = re.compile(rf".*\n(?:{indent[0]}[ \t]+\S.*\n)*").match(text.content, start)
    return lines.span() if lines and lines.end() < found.module.span(found.node)[1] else None
