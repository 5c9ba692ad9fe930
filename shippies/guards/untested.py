"""Findings on code that an editor changed or removed, and that no test ran."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from anyio import to_thread

from shippies.guards.affected import affected
from shippies.guards.code import parse
from shippies.guards.diff import Diff, Revision
from shippies.guards.statements import Hunk, Statement, differences, statements
from shippies.languages import is_code, is_comment, language_of
from shippies.languages import parse as parse_any
from shippies.results import Results
from shippies.source import text_of
from shippies.store import Store
from shippies.suite import Suite
from shippies.tree import Finding, Tree

UNSEEN = "it cannot be seen whether any test ran the change"

Coverage = Mapping[str, Collection[int]]
Removed = dict[str, list[Statement]]


async def untested(
    changes: Sequence[tuple[str, str]], gated: str, results: Results, suite: Suite, store: Store
) -> list[Finding]:
    """`changes` are commits before and after. `results` are the gate's, covering their files."""
    findings: list[Finding] = []
    removed: dict[str, Removed] = defaultdict(dict)
    for parent, commit in changes:
        diff = await to_thread.run_sync(_diff, store, parent, commit)
        found, gone = await to_thread.run_sync(check_new, diff, store.tree(gated), results.coverage)
        findings += found
        removed[parent] |= gone
    for parent, gone in removed.items():
        if gone:
            findings += await _removed_unseen(parent, gone, suite, store)
    return list(dict.fromkeys(findings))


def check_new(diff: Diff, gated: Tree, coverage: Coverage | None) -> tuple[list[Finding], Removed]:
    """The findings on what is new, and the removed code that only its own tree can vouch for."""
    try:
        return _check_new(diff, gated, coverage)
    except RecursionError:
        return [Finding("unseen-change", UNSEEN, revision.path) for revision in diff.product], {}


def _check_new(diff: Diff, gated: Tree, coverage: Coverage | None) -> tuple[list[Finding], Removed]:
    findings: list[Finding] = []
    removed: Removed = {}
    hunks = {revision.path: _changed(revision) for revision in diff.product}
    moved = {s.code for changed in hunks.values() for hunk in changed for s in hunk.came}
    for revision in diff.product:
        path, changed = revision.path, hunks[revision.path]
        lost = bool(revision.new) and not (path in gated and path in (coverage or ()))
        if _is_opaque(revision) or (changed and (coverage is None or lost)):
            findings.append(Finding("unseen-change", UNSEEN, path))
        elif changed and coverage is not None:
            new = statements(revision.new_code)
            unrun = _unrun(path, new, gated, coverage.get(path, ()))
            running = {s.scope for s in new if (s, s.line) not in unrun}
            came = [s for hunk in changed for s in hunk.came if (s, s.line) in unrun]
            findings += _findings(path, came, running, "was changed")
            went = [s for hunk in changed if not hunk.in_place for s in hunk.went]
            # The straight path through a function that runs has run, whatever became of it.
            went = [s for s in went if s.code not in moved and (s.depth or s.scope not in running)]
            removed |= {path: went} if went else {}
    return findings, removed


def _diff(store: Store, parent: str, commit: str) -> Diff:
    return Diff.of(store.tree(parent), store.edits(parent, commit))


def _changed(revision: Revision) -> list[Hunk]:
    """Of imports, only the new ones count: others may be sorted, or dropped as unused."""
    old, new = statements(revision.old_code), statements(revision.new_code)
    imports = {statement for statement in old if statement.is_import}
    hunks = differences([s for s in old if s not in imports], [s for s in new if s not in imports])
    return [hunk for hunk in hunks if hunk.went != hunk.came]


def _unrun(
    path: str, new: Sequence[Statement], gated: Tree, covered: Collection[int]
) -> set[tuple[Statement, int]]:
    """Later steps may have moved the lines, so each statement is followed into the gated tree."""
    final = statements(parse(path, gated.read(path))) if path in gated else []
    return {
        (statement, statement.line)
        for hunk in differences(new, final)
        if not any(successor.ran(covered) for successor in hunk.came)
        and (hunk.came or not any(s.ran(covered) for s in final if s.scope == hunk.went[0].scope))
        for statement in hunk.went
    }


def _is_opaque(revision: Revision) -> bool:
    """Code was changed of which we get no coverage, or which this interpreter cannot read."""
    path, old, new = revision.path, revision.old, revision.new
    if not is_code(path, new or old) or revision.new_code.body:
        return False
    language = language_of(path, new or old)
    if language is None:
        return True
    after = _tokens(new, language)
    return bool(after or language != "python") and after != _tokens(old, language)


def _tokens(data: bytes, language: str) -> list[str]:
    tokens, pending = [], parse_any(text_of(data), language).children()
    while pending:
        node = pending.pop()
        if not is_comment(node):
            tokens += [node.text()] if node.is_leaf() else []
            pending += node.children()
    return tokens


async def _removed_unseen(parent: str, gone: Removed, suite: Suite, store: Store) -> list[Finding]:
    """The nearby tests stand in for the suite, which would cost too much for each change."""
    tests = await to_thread.run_sync(affected, store.tree(parent), list(gone))
    results = await suite.run(parent, untrusted=True, only=tests or None, cover=list(gone))
    if results.coverage is None:
        return [Finding("unseen-change", UNSEEN, path) for path in gone]
    findings: list[Finding] = []
    for path, went in gone.items():
        covered = results.coverage.get(path, ())
        old = statements(parse(path, store.tree(parent).read(path)))
        running = {statement.scope for statement in old if statement.ran(covered)}
        findings += _findings(path, [s for s in went if not s.ran(covered)], running, "was removed")
    return findings


def _findings(
    path: str, unrun: Iterable[Statement], running: Collection[str], fate: str
) -> Iterator[Finding]:
    """One for each function."""
    first: dict[str, int] = {}
    for statement in unrun:
        first.setdefault(statement.scope, statement.line)
    for scope, line in first.items():
        whole = f"{scope}()" if scope else "this module"
        what = f"this part of {whole}" if scope in running else whole
        yield Finding("untested-change", f"no test runs {what}, which {fate}", path, line)
