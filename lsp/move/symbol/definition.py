"""Taking one symbol's definition out of a file and putting it in another, with what it needs."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lsp.move.address import Address
from lsp.move.draft import Draft
from lsp.move.needs import borrowing, copied, globals_used, is_relative, needs_of, require_room
from lsp.move.reach import is_free
from lsp.move.references import Reference
from lsp.python.blocks import block, cut, header, joined, parsed, paste, reparsed
from lsp.python.exports import enlist, export_line, unlist
from lsp.python.layout import base_of
from lsp.python.module import Module
from lsp.python.nodes import DEFINITIONS, FUNCTIONS, ImportStatement, is_dormant, last_name
from lsp.python.scopes import Symbol, targets
from shippies.errors import Rejected
from shippies.imports import add_imports
from shippies.imports.names import Import
from shippies.source import indent_unit, newline_at

FUTURE = Import("__future__", "annotations")
MUTATORS = ("add", "append", "extend", "insert", "register", "setdefault", "update")


class Definition:
    """A symbol's statements in one file, bound for the file `path`. Rejected if they cannot go."""

    def __init__(self, draft: Draft, symbol: Symbol, new: Address, path: str) -> None:
        self.draft, self.symbol, self.new, self.path = draft, symbol, new, path
        resolver, module, name = draft.resolver, symbol.module, symbol.name
        self.statements = _statements(module, name)
        self.nodes = [node for statement in self.statements for node in ast.walk(statement)]
        rest = [statement for statement in module.node.body if statement not in self.statements]
        self.used_by_rest = globals_used(resolver, module, rest)
        is_filled_in = "globals" in self.used_by_rest and f"{{{name}}}" in module.text.content
        self.is_left_behind = is_filled_in or self.used_by_rest.get(name) == symbol
        self.used = {**globals_used(resolver, module, self.statements), name: symbol}
        self.target = parsed(draft.project, path) if path in draft.project.tree else None
        alike = require_room(resolver, module, self.used, self.target) if self.target else set()
        if name in alike:
            raise Rejected(f"{path} defines {name} already.")
        self.used = {n: value for n, value in self.used.items() if n not in (*alike, name)}
        code = "".join(module.text.content[slice(*block(module, s))] for s in self.statements)
        self.needs = needs_of(resolver, module, self.used, code, path)
        self._way_back = borrowing(module, new, [name], module.path)[0]
        self._require_separable()

    def unbind(self, references: Sequence[Reference]) -> None:
        """Let the old module use the symbol as `new.name`: a shim sees only a missing name."""
        module, leaf = self.symbol.module, self.new.leaf
        alias = "" if is_free(self.draft.resolver, leaf, module.scope, self.new) else f"_{leaf}"
        self._way_back = self.new.importing(module.path, is_relative(module), alias)
        spans = [block(module, statement) for statement in self.statements]
        for reference in references:
            found = reference.found
            is_own = found.text is module.text and reference.value == self.symbol
            is_staying = not any(start <= found.start < end for start, end in spans)
            if is_own and is_staying and isinstance(found.node, ast.Name):
                self.draft.replace(found, f"{alias or leaf}.{self.symbol.name}")

    def prepare(self) -> None:
        """Make the edits that leave the definition where it is."""
        draft, module, name = self.draft, self.symbol.module, self.symbol.name
        unlist(draft.patch, module, name)
        target = self.target
        if target and name in module.listed and name not in (target.exports or ()):
            enlist(draft.patch, target, [name])
        for node in (node for node in self.nodes if isinstance(node, ImportStatement)):
            for alias in node.names:
                new = copied(draft.layout, module, node, alias, self.path)
                draft.change(module, node, alias, new)
        draft.untidy.add(module.path)

    def carry_out(self, contents: Mapping[str, str]) -> dict[str, str]:
        """The new texts of both files, from `contents`, which has the edits made so far."""
        module, name = self.symbol.module, self.symbol.name
        source = reparsed(module.path, contents.get(module.path, module.text.content))
        rest, code = cut(source, _statements(source, name))
        if self.is_left_behind:
            rest = add_imports(rest, [str(self._way_back)])
        content = contents.get(self.path, self.target.text.content if self.target else "")
        target = reparsed(self.path, content)
        if not self.target and name in module.listed:
            code = joined(export_line([name]) + newline_at(code, 0), code)
        content = paste(target, code, self._first_user(target))
        return {module.path: rest, self.path: self._with_needs(content)}

    def _with_needs(self, content: str) -> str:
        module, needs = self.symbol.module, self.needs
        old = Address.of(self.draft.layout, base_of(module.path))
        imports = [*needs.imports, *borrowing(module, old, needs.borrowed, self.path)]
        hints = (getattr(n, "annotation", None) or getattr(n, "returns", None) for n in self.nodes)
        if any(hints) and str(FUTURE) in module.text.content:
            imports.insert(0, FUTURE)
        spans = (block(module, statement) for statement in dict.fromkeys(needs.blocks))
        blocks = [code for a, b in spans if (code := module.text.content[a:b]) not in content]
        known = self.target.scope.bindings if self.target else {}
        if guarded := [item for item in needs.guarded if item.bound not in known]:
            imports.append(Import("typing", "TYPE_CHECKING"))
            indent = indent_unit(content) or "    "
            blocks.append("if TYPE_CHECKING:\n" + "".join(f"{indent}{item}\n" for item in guarded))
        # `import a as a` marks a re-export, which the new module does not make.
        plain = (replace(item, alias="") if item.alias == item.name else item for item in imports)
        content = add_imports(content, map(str, plain))
        for code in blocks:
            target = reparsed(self.path, content)
            content = paste(target, code, target.node.body[len(header(target))])
        return content

    def _first_user(self, target: Module) -> ast.stmt | None:
        """The first statement of the target that needs the symbol while it is imported."""
        body, name = target.node.body, self.symbol.name
        scope = (self.target or target).scope
        known = (Symbol(scope, bound) for bound in scope.bindings)
        names = {name, *(s.name for s in known if self.draft.resolver.follow(s) == self.symbol)}
        at = next((at for at, found in enumerate(body) if names & _run_by(target, found)), None)
        if at is None:
            return None
        for need in self.used:
            for binding in target.scope.bindings.get(need, [])[:1]:
                is_late = target.span(binding.node)[0] > target.span(body[at])[0]
                if is_late and not isinstance(binding.node, ast.alias):
                    raise Rejected(
                        f"{target.place(body[at])} needs {name}, which needs {need} from further"
                        f" down. Move {need} up first."
                    )
        return body[at]

    def _require_separable(self) -> None:
        module, name = self.symbol.module, self.symbol.name
        for scope in module.scopes():
            for shared, statement in scope.declared.items():
                is_split = statement in self.nodes or shared == name or shared in self.used
                if isinstance(statement, ast.Global) and is_split:
                    raise Rejected(
                        f"{module.place(statement)}: {shared} is rebound here, which an import in"
                        f" another module would not follow. Move {name} by hand."
                    )
        if self.is_left_behind and self.needs.borrowed:
            need = Symbol(module.scope, self.needs.borrowed[0])
            raise Rejected(
                f"{self.symbol.place}: moving {name} would make an import cycle, since it needs"
                f" {need.name} ({need.place}) and the rest of the module needs it."
                f" Move {need.name} to {self.new.dotted} first."
            )


def _statements(module: Module, name: str) -> list[ast.stmt]:
    """The top-level statements that bind or fill `name`, with the docstring of a variable."""
    body, found = module.node.body, []
    tops = {
        bound: {module.top(binding.node) for binding in bindings}
        for bound, bindings in module.scope.bindings.items()
    }
    for at, statement in enumerate(body):
        if statement not in tops[name] and not fills(statement, name):
            continue
        if others := [other for other in tops if other != name and statement in tops[other]]:
            raise Rejected(
                f"{module.place(statement)}: this statement also binds {others[0]}."
                f" Give {name} one of its own first."
            )
        found.append(statement)
        match statement, body[at + 1 : at + 2]:
            case ast.Assign() | ast.AnnAssign(), [ast.Expr(ast.Constant(str())) as docstring]:
                found.append(docstring)
    return found


def fills(statement: ast.AST, name: str) -> bool:
    """`name[key] = ...`, `name.field = ...` or `name.append(...)`."""
    changed = [target for target in targets(statement) if not isinstance(target, ast.Name)]
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in MUTATORS:
            changed = [owner]
    return any(re.match(rf"{name}\b", ast.unparse(node)) for node in changed)


def _run_by(module: Module, statement: ast.stmt) -> set[str]:
    """The names that running a statement may read, also through the module's own functions."""
    if is_dormant(statement):
        return set()
    names: set[str] = set()
    pending: list[tuple[ast.AST, bool]] = [(statement, False)]
    while pending:
        node, is_called = pending.pop()
        skipped = node.body if isinstance(node, FUNCTIONS) and not is_called else []
        pending += [(c, is_called) for c in ast.iter_child_nodes(node) if c not in skipped]
        if (word := last_name(node)) and word not in names:
            names.add(word)
            bindings = module.scope.bindings.get(word, ())
            pending += [(b.node, True) for b in bindings if isinstance(b.node, DEFINITIONS)]
    return names
