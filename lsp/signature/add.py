"""Adding a parameter. It goes last and is passed by keyword, so that no position changes."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from lsp.python.arguments import reads_spare, signature
from lsp.python.module import parse
from lsp.python.occurrences import occurrences_in
from lsp.python.scopes import Scope, Symbol, parameters
from lsp.signature.calls import Call
from lsp.signature.items import Items
from lsp.text import Patch
from lsp.uses.subject import Subject
from shippies.errors import Rejected
from shippies.plan.types import Signature
from shippies.scope import matcher


@dataclass(frozen=True)
class Addition:
    step: Signature
    parameter: ast.arg
    default: ast.expr | None
    is_keyword_only: bool

    @classmethod
    def of(cls, step: Signature) -> Addition:
        match parse(f"def f({step.add}): pass"):
            case ast.Module([ast.FunctionDef(args=args)]) if len(parameters(args)) == 1:
                for parameter in (*args.args, *args.kwonlyargs):
                    default = next(iter([*args.defaults, *args.kw_defaults]), None)
                    return cls(step, parameter, default, bool(args.kwonlyargs))
        raise Rejected(f"'add' is {step.add!r}, which is not one parameter such as 'n: int = 0'.")

    @property
    def name(self) -> str:
        return self.parameter.arg

    @property
    def code(self) -> str:
        return self.step.add.strip().lstrip("*, ").rstrip(", ")

    @property
    def argument(self) -> str:
        return f"{self.name}={self.step.passing.strip()}"

    @property
    def value(self) -> ast.expr | None:
        match parse(f"f({self.argument})"):
            case ast.Module([ast.Expr(ast.Call(ast.Name(), [], [ast.keyword(value=value)]))]):
                return value
        if self.step.passing.strip():
            raise Rejected(f"'pass' is {self.step.passing!r}, which is not one expression.")
        return None

    def require_names(self, subject: Subject, scope: Scope, at: ast.AST) -> None:
        """Those of its default and its annotation, where they are evaluated."""
        _require_defined(subject, self.default, scope, at)
        if "annotations" not in scope.module.scope.bindings:
            _require_defined(subject, self.parameter.annotation, scope, at)


def add(new: Addition, subject: Subject, calls: list[Call], patch: Patch) -> None:
    for function in subject.functions:
        assert function.parent
        _refuse_taken(subject, function, new.name)
        if not function.module.path.endswith(".pyi"):
            new.require_names(subject, function.parent, function.node)
        _declare(new, function, patch)
    pass_in_calls(new, subject, calls, patch)


def pass_in_calls(new: Addition, subject: Subject, calls: list[Call], patch: Patch) -> None:
    value, in_scope = new.value, matcher(new.step.paths)
    for call in calls:
        if any(keyword.arg == new.name for keyword in call.node.keywords):
            continue
        if call.is_delegation:
            _pass(call, f"{new.name}={new.name}", patch)
        elif value and in_scope(call.scope.module.path):
            _require_defined(subject, value, call.scope, call.node)
            _pass(call, new.argument, patch)
        elif not new.default:
            advice = "Give it a default, or a 'pass' whose 'paths' cover the call."
            raise Rejected(f"{call.place}: this call would lack {new.name}. {advice}")


def _declare(new: Addition, function: Scope, patch: Patch) -> None:
    args, items = signature(function), Items.of_definition(function)
    needs_star = new.is_keyword_only or (args.defaults and not new.default)
    star = ["*"] if needs_star and not (args.vararg or args.kwonlyargs) else []
    items.insert(patch, len(items.code) - bool(args.kwarg), *star, new.code)


def _pass(call: Call, argument: str, patch: Patch) -> None:
    items = Items.of_call(call.scope.module, call.node)
    spread = (index for index, item in enumerate(items.code) if item.startswith("**"))
    items.insert(patch, next(spread, len(items.code)), argument)


def _refuse_taken(subject: Subject, function: Scope, name: str) -> None:
    if name in function.bindings:
        raise Rejected(f"{Symbol(function, name).place}: {subject.name} already has a {name}.")
    if reads_spare(function, name):
        place = function.module.place(function.node)
        raise Rejected(f"{place}: {subject.name} already reads {name} from its `**`.")
    for found in occurrences_in(subject.index.project, function.module.text, name):
        is_read = found.module is function.module and isinstance(found.node, ast.Name)
        if is_read and function in found.scope.visible():
            meant = subject.index.resolver.lookup(name, found.scope)
            if not (isinstance(meant, Symbol) and function in meant.scope.visible()):
                raise Rejected(f"{found.place}: the new parameter would hide the {name} used here.")


def _require_defined(subject: Subject, value: ast.expr | None, scope: Scope, at: ast.AST) -> None:
    nodes = list(ast.walk(value)) if value else []
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    for name in sorted({name.id for name in names} - own):
        if not (subject.index.resolver.lookup(name, scope) or scope.module.scope.stars):
            place = scope.module.place(at)
            raise Rejected(f"{place}: {name} is not defined here. Import it in an earlier step.")
