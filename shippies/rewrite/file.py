"""One file's rewrite. The result always parses as well as the file did."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shippies.errors import Rejected
from shippies.rewrite.exports import orphans
from shippies.rewrite.fold import Folded, fold
from shippies.rewrite.matches import Match, find_matches
from shippies.rewrite.needs import clashes, python_imports, with_lines, with_python_imports
from shippies.rewrite.query import Query
from shippies.rewrite.substitute import substitute
from shippies.rewrite.template import Template
from shippies.source import Source, line_at
from shippies.syntax import fault
from shippies.tree import Finding

LEFT = "site-left"
HOLDS_FUNCTIONS = re.compile(r"@|(async|def|class|if|elif|else|for|while|with|try|except|match)\b")


@dataclass(frozen=True)
class Rewritten:
    data: bytes | None = None
    """`None` if nothing changed."""
    findings: Sequence[Finding] = ()
    orphans: frozenset[str] = frozenset()
    """Imported names that may now be unused."""


def rewrite_file(source: Source, query: Query, to: Template, imports: Sequence[str]) -> Rewritten:
    is_python = query.language == "python"
    can_fold = is_python and query.is_plain and not HOLDS_FUNCTIONS.match(query.patterns[0])
    view = fold(source.text, query.may_match) if can_fold and not imports else Folded(source.text)
    root = query.parse(view.text)
    if view.hidden and root.find(kind="ERROR"):
        view, root = Folded(source.text), query.parse(source.text)
    matches = find_matches(root, query)
    if not matches:
        return Rewritten()
    needed = python_imports(imports, to.root) if is_python and imports else []
    left = clashes(root, matches, needed)

    def attempt(sites: Sequence[Match]) -> tuple[str, dict[Match, str], str | None]:
        text, unfit = substitute(view.text, sites, query, to)
        error = fault(source.path, text, [view.text]) if text != view.text else None
        return text, unfit, error[1] if error else None

    sites = [match for match in matches if match not in left]
    text, unfit, error = attempt(sites)
    if error:
        left |= _culprits([], sites, lambda some: attempt(some)[2])
        text, unfit, _ = attempt([match for match in sites if match not in left])
    left |= unfit

    def finding(match: Match) -> Finding:
        above = view.unfold(view.text[: match.start])
        return Finding(
            LEFT, f"not rewritten: {left[match]}", source.path, line_at(above, len(above))
        )

    findings = [finding(match) for match in sorted(left, key=lambda match: match.start)]
    if text == view.text:
        return Rewritten(None, findings)
    whole = view.unfold(text)
    if needed:
        whole = with_python_imports(whole, [m for m in matches if m not in left], needed)
    elif imports:
        whole = with_lines(whole, imports, query.language)
    if imports and (found := fault(source.path, whole, [source.text])):
        raise Rejected(f"{source.path}:{found[0]}: syntax error with the imports: {found[1]}")
    lost = orphans(view.text, text) if is_python else set()
    return Rewritten(source.encode(whole), findings, frozenset(lost))


def _culprits(
    sound: list[Match], sites: Sequence[Match], error: Callable[[Sequence[Match]], str | None]
) -> dict[Match, str]:
    """The sites that break the syntax when they are done along with `sound`, found by halving."""
    if not (message := error([*sound, *sites])):
        return {}
    if len(sites) == 1:
        return {sites[0]: f"the result would be a syntax error ({message})"}
    first, second = sites[: len(sites) // 2], sites[len(sites) // 2 :]
    found = _culprits(sound, first, error)
    return found | _culprits(sound + [m for m in first if m not in found], second, error)
