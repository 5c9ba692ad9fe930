"""A moving module's name in strings, comments, docs and configuration."""

import ast
import posixpath
import re

from lsp.move.draft import Draft
from lsp.move.module.importers import Importers
from lsp.move.module.route import Route
from lsp.move.references import QUOTED_IMPORT, Reference, qualifier_of
from lsp.python.embedded import inside
from lsp.python.exports import unlist
from lsp.python.layout import ModuleRef, base_of
from lsp.python.nodes import callee_name
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Value
from lsp.python.scopes import Symbol

LOADERS = ("import_module", "__import__", "importorskip", "find_spec", "run_module")
MODULE_LEAD = re.compile(
    rf"""(?:(?:(?:{"|".join(LOADERS)})\(\s*|modules\[|__module__ == )["']"""
    r"""|module:: *|:mod:`~?|^::: *|(?:^|["';]|>>>)\s*(?:import|from) +|\s-[mp] +|--cov[= ])$"""
)
"""What comes before a name that can only be a module's."""
RELATIVE_LEAD = re.compile(r"""(["'}]|%s)(\.+)$""")
LIST_OF_MODULES = re.compile(
    r"(?:packages|package.data|modules?|source|known.first.party|_APPS|plugins)\b\W*[=:]"
    r"""\s*[\[({]?[\w\s"',.]*$"""
)
TITLE = re.compile(r"\b(?:name|project|prog|\w*basename)\s*=\s*.$")


def rewrite_text(importers: Importers, reference: Reference) -> None:
    draft, route, found = importers.draft, importers.route, reference.found
    is_direct = importers.is_direct(reference) or _is_hidden_module(route, reference)
    if found.kind == "unparsed":
        if is_direct or re.match(r"\s*(from +\.|import ).*", found.before):
            draft.doubt(found, f"this file does not parse, and may use {route.old.dotted}")
    elif reference.owner and not is_direct:
        _through_variable(importers, found, reference.value)
    elif reference.owner_node and route.keeps_package:
        draft.replace(found, route.new.leaf)
    elif reference.owner_node:
        draft.doubt(found, f"this looks up {route}")
    elif reference.is_quoted_import and is_direct:
        _quoted_import(draft, route, reference)
    elif is_direct:
        _dotted(draft, route, reference)
    elif found.kind == "string" and RELATIVE_LEAD.search(found.lead):
        _relative(draft, route, found)
    elif found.kind == "string" and found.assigned_to == "__all__":
        _export(importers, found)
    elif not found.qualifier:
        _bare(draft, route, found)


def _is_hidden_module(route: Route, reference: Reference) -> bool:
    """A function may share its module's name in the package. Then the context tells."""
    found, is_parent = reference.found, route.old.parent.is_named_by(reference.owner)
    is_module = found.dotted[1] > found.end or bool(MODULE_LEAD.search(found.lead))
    return is_parent and reference.is_dotted_text and is_module


def _through_variable(importers: Importers, found: Occurrence, value: Value | None) -> None:
    new = importers.spelling(value)
    if new != importers.route.old.leaf:
        is_import = QUOTED_IMPORT.search(found.before) and not found.after.startswith(" as ")
        importers.draft.replace(found, f"{new} as {importers.route.old.leaf}" if is_import else new)


def _dotted(draft: Draft, route: Route, reference: Reference) -> None:
    found = reference.found
    if _names_a_file(draft, found):
        return
    if route.keeps_package:
        draft.replace(found, route.new.leaf)
    elif found.text.content[found.start - 1] == ":":
        draft.doubt(found, f"this names {route}")
    else:
        dotted = f"{qualifier_of(found)}.{route.old.leaf}" if found.qualifier else ""
        is_path = dotted and route.is_moved(draft.layout.find(dotted, found.text.path))
        new = route.renamed(dotted) if is_path else route.new.dotted
        draft.replace(found, new, reference.start)


def _names_a_file(draft: Draft, found: Occurrence) -> bool:
    """`yard.bill.rst`, or that page's entry in a table of contents."""
    whole = found.text.content[slice(*found.dotted)]
    folder = posixpath.dirname(found.text.path)
    is_entry = found.kind == "docs" and not (found.lead + found.after).strip()
    if is_entry and found.before[:1].isspace():
        pages = (posixpath.join(folder, whole + end) for end in (".rst", ".md"))
        return any(page in draft.project.tree for page in pages)
    return bool(re.search(r"\w/$", found.lead) or re.search(r"\.(pyi?|rst|md|html|log)$", whole))


def _quoted_import(draft: Draft, route: Route, reference: Reference) -> None:
    """The code around it is not understood, so its variable keeps its name."""
    found = reference.found
    is_aliased = found.after.startswith(" as ") or route.new.leaf == route.old.leaf
    new = route.new.importing(found.text.path, False, "" if is_aliased else route.old.leaf)
    if route.keeps_package:
        draft.replace(found, new.item)
    elif (start := reference.lone_import_start) is not None:
        draft.replace(found, str(new), start)
    else:
        draft.doubt(found, f"this imports {route}")


def _relative(draft: Draft, route: Route, found: Occurrence) -> None:
    """`import_module(".bill", __package__)`, or `f"{package}.bill"`."""
    lead, path = RELATIVE_LEAD.search(found.lead), found.text.path
    assert lead and found.module
    dotted = found.text.content[found.dotted[0] : found.end]
    calls = (node for node in found.chain if isinstance(node, ast.Call))
    call = next((call for call in calls if callee_name(call) in LOADERS), None)
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)] if call else []
    is_whole = bool(arguments[1:]) and arguments[0] is found.node and lead[1] in "\"'"
    named = getattr(arguments[1], "value", None) if is_whole else None
    package = draft.layout.find(named) if named and isinstance(named, str) else None
    seen_from = f"{package.bases[0]}/__init__.py" if package else path
    is_meant = route.is_moved(draft.layout.imported(seen_from, lead[2] + dotted))
    is_own = bool(re.search("__package__|__name__", found.before + found.after))
    if is_meant and (package or is_own) and route.keeps_package:
        draft.replace(found, route.new.leaf)
    elif is_meant and is_whole and (package or is_own):
        new = route.new.written(seen_from if package else route.path(path), relative=True)
        draft.replace(found, new, inside(found.module, arguments[0])[0])
    elif (is_meant and (call or is_own)) or (call and not (is_whole or is_own)):
        draft.doubt(found, f"this may name {route}")


def _export(importers: Importers, found: Occurrence) -> None:
    draft, route = importers.draft, importers.route
    assert found.module
    value = draft.resolver.lookup(route.old.leaf, found.module.scope)
    if isinstance(value, Symbol):
        _through_variable(importers, found, value)
    elif route.is_moved(value) or base_of(found.text.path) == route.old.parent.base:
        if route.keeps_package:
            draft.replace(found, route.new.leaf)
        else:
            unlist(draft.patch, found.module, route.old.leaf)


def _bare(draft: Draft, route: Route, found: Occurrence) -> None:
    """With no package before it, only a top-level module's name is complete."""
    old, path = route.old, found.text.path
    is_quoted = found.before.endswith(("'", '"')) and found.after.startswith(("'", '"'))
    if not route.is_moved(draft.layout.find(old.leaf, path)):
        is_lazy = "__getattr__" in found.text.content or "import_module" in found.text.content
        if is_quoted and is_lazy and base_of(path) == old.parent.base and found.kind == "string":
            draft.doubt(found, f"this may name {route}")
        return
    if re.search(r"[/.-]$", found.before) or _names_a_file(draft, found):
        return
    member = re.match(r"[.:](\w+)", found.after)
    has_member = member and draft.resolver.member(ModuleRef((old.base,)), member[1])
    above = found.text.content[max(found.start - 1000, 0) : found.start]
    is_plain_import = re.search(r"\bimport +$", found.before) and not member
    if has_member or MODULE_LEAD.search(found.before):
        if not is_plain_import or found.kind in ("config", "string"):
            draft.replace(found, route.renamed(old.leaf))
    elif found.kind in ("config", "string") and LIST_OF_MODULES.search(above):
        draft.replace(found, route.renamed(old.leaf))
    elif is_quoted and found.kind == "string" and not TITLE.search(found.before):
        draft.doubt(found, f"this may name {route}")
