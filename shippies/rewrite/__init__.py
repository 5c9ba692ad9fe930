"""The `rewrite` step, and the search behind a task's `where` and `select`."""

import ast
import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from textwrap import dedent

from shippies.errors import Rejected, did_you_mean
from shippies.imports import drop_unused_imports
from shippies.languages import known_language, parse, span, suffixes
from shippies.parallel import spread
from shippies.plan.types import Rewrite, Task
from shippies.rewrite.exports import borrowed, module_name
from shippies.rewrite.file import LEFT, Rewritten, rewrite_file
from shippies.rewrite.query import Query, any_of
from shippies.rewrite.template import Template, as_code, template
from shippies.scope import covers
from shippies.source import Source, line_at, text_of
from shippies.syntax import grammar_fault, parse_python
from shippies.tree import LINK, Change, Finding, Tree


@dataclass(frozen=True)
class Site:
    path: str
    line: int
    end_line: int
    text: str


def rewrite(step: Rewrite, tree: Tree, files: Sequence[str] | None = None) -> Change:
    """`files` narrows the step's scope. No file's syntax is broken by the result."""
    query, to = _compiled(step)
    scope = filter(covers(step.paths, step.exclude), tree.paths if files is None else files)
    candidates = _candidates(tree, scope, query)

    def work(path: str) -> Rewritten:
        try:
            return rewrite_file(Source.decode(path, candidates[path]), query, to, step.imports)
        except Rejected as error:
            return Rewritten(None, [Finding(LEFT, f"not rewritten: {error}", path)])

    results = spread(work, candidates)
    changed = {path: result.data for path, result in results.items() if result.data is not None}
    if orphans := {name for result in results.values() for name in result.orphans}:
        kept = borrowed(tree, orphans)

        def tidy(path: str) -> bytes:
            old, new = Source.decode(path, candidates[path]), Source.decode(path, changed[path])
            keep = kept.get(module_name(path), ())
            return new.encode(drop_unused_imports(old.text, new.text, path, keep))

        changed |= spread(tidy, {p: data for p, data in changed.items() if results[p].orphans})
    return Change(
        {path: tree.revised(path, data) for path, data in changed.items()},
        tuple(finding for result in results.values() for finding in result.findings),
    )


def find_sites(
    tree: Tree, files: Iterable[str], patterns: Sequence[str], language: str
) -> list[Site]:
    """Where any of the patterns matches, in those of `files` that are of the language."""
    if not patterns:
        return []
    query = any_of(patterns, language)
    candidates = _candidates(tree, files, query)

    def work(path: str) -> list[Site]:
        try:
            text = Source.decode(path, candidates[path]).text
        except Rejected:  # A site in a file that cannot be edited is still a site that is left.
            text = text_of(candidates[path])
        spans = sorted({span(node) for node in query.parse(text).find_all(query.config)})
        return [Site(path, line_at(text, s), line_at(text, e - 1), text[s:e]) for s, e in spans]

    return [site for sites in spread(work, candidates).values() for site in sites]


def validate(step: Rewrite | Task) -> None:
    """`ValueError` for a bad language, pattern, rule or import, or an unbound metavariable."""
    language = known_language(step.language)
    if isinstance(step, Task):
        for pattern in (*step.where, *step.select):
            _check_brackets(pattern, language)
            any_of([pattern], language)
        return
    query, to = _compiled(step)
    if step.pattern:
        _check_brackets(step.pattern, language)
        if language == "python" and (found := grammar_fault(language, as_code(query.patterns[0]))):
            raise ValueError(f"the pattern {step.pattern.strip()!r} is not Python: {found[1]}.")
    for slot in to.slots:
        if slot.name not in query.variables:
            hint = did_you_mean(f"${slot.name}", (f"${name}" for name in query.variables))
            raise ValueError(f"'to' uses ${slot.name}, which the pattern does not bind.{hint}")
    for statement in step.imports if language == "python" else ():
        _check_import(statement)


def _compiled(step: Rewrite) -> tuple[Query, Template]:
    query = Query.of(step.rule or {"pattern": step.pattern}, step.language)
    return query, template(dedent(step.to.replace("\r\n", "\n")).strip(), query.language)


def _candidates(tree: Tree, files: Iterable[str], query: Query) -> dict[str, bytes]:
    """Links are left out, so that no file is worked twice."""
    endings = suffixes(query.language)
    paths = [p for p in files if p.endswith(endings) and tree.mode(p) not in (None, LINK)]
    wide = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return {p: d for p, d in tree.scan(paths) if query.may_match(d) or d.startswith(wide)}


def _check_brackets(pattern: str, language: str) -> None:
    """ast-grep takes `f(` without a word, and then finds nothing."""
    root = parse(as_code(pattern), language)
    marks = [n.kind() for n in root.find_all(regex=r"^[$#]?[(\[{]$|^[)\]}]$") if not n.is_named()]
    if language != "bash" and 2 * sum(mark in ")]}" for mark in marks) != len(marks):
        raise ValueError(f"the brackets of the pattern {pattern.strip()!r} do not pair up.")


def _check_import(statement: str) -> None:
    try:
        body = parse_python(statement.strip()).body
    except (SyntaxError, ValueError):
        body = []
    if not body or not all(isinstance(node, ast.Import | ast.ImportFrom) for node in body):
        raise ValueError(f"{statement!r} in 'imports' is not an import, such as 'import math'.")
