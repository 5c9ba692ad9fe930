"""Tests that are written before their code. They must fail, and for want of that code alone."""

import builtins
import re
import symtable
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import chain

from msgspec.structs import replace

from shippies import dependencies
from shippies.guards.diff import Diff, Revision
from shippies.guards.modules import FOREIGN, module_names
from shippies.guards.outcomes import Objection, Outcomes, never_run, objection
from shippies.guards.protected import is_protected
from shippies.languages import is_code
from shippies.results import WHOLE, Outcome, Results
from shippies.source import text_of
from shippies.tree import Tree

OWN_FAULT = re.compile(
    r"^[^\w\n]*+(?:E +)?((?:NameError|UnboundLocalError|SyntaxError|IndentationError): .*"
    r"|fixture '\w+' not found)",
    re.M,
)
NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
NO_MEMBER = re.compile(
    r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"
    r"|module '(?P<owner>[\w.]+)' has no attribute '(?P<attribute>\w+)'"
)
CODE_WORD = re.compile(r"(\w+)\(|`(\w+)`|(\w+_\w+)")
GIVEN = {*dir(builtins), "__file__", "__builtins__", "__annotations__"}


def more_than_tests(diff: Diff) -> Iterator[str]:
    """What is wrong with the change before anything is run. It may declare what its tests need."""
    declaring = dependencies.changed(diff.before, diff.edits)
    for revision in diff.product:
        path = revision.path
        harmless = path not in diff.before and not (revision.new and is_code(path, revision.new))
        if not harmless and path not in declaring:
            yield f"{path}: only add tests now. The code comes in the next phase."
    if not diff.new_tests:
        yield "no test was added. Add tests that fail until the code is written, in a new file."
    for revision in diff.revisions:
        for name in _undefined(revision):
            yield f"{revision.path}: {name} is neither imported nor defined."


def red_tests(before: Outcomes, now: Results) -> list[str]:
    """The new tests that fail. Where there are no ids, the command that has come to fail."""
    earlier = Results(dict(before))
    if not now.per_test and not earlier.per_test:
        return sorted(now.having("failed") - earlier.having("failed"))
    return sorted(t for t in now.having("failed") if t not in before and not t.startswith(WHOLE))


def objection_to_tests(diff: Diff, task: str, before: Outcomes, now: Results) -> Objection | None:
    red = red_tests(before, now)
    old = replace(now, outcomes={t: o for t, o in now.outcomes.items() if t not in red})
    if found := objection(before, old) or never_run(now, diff.new_tests):
        return Objection(found.reason)
    if not red and not now.per_test and now.having("failed"):
        return Objection("The test command failed already, so it cannot show that a new test does.")
    if not red:
        added = ", ".join(diff.new_tests)
        return Objection(f"No new test fails, so {added} asks for nothing that is not there yet.")
    for test in red:
        if why := wrong_reason(now.outcomes[test], task, diff.before):
            return Objection(f"{test} fails for a fault of its own: {why}")
    return None


def wrong_reason(failure: Outcome, task: str, tree: Tree) -> str:
    """Why no code that the task asks for would cure this failure, or nothing."""
    text = f"{failure.message}\n{failure.detail}"
    in_project = bool(failure.files) and not is_protected(failure.files[-1], tree)
    if (fault := OWN_FAULT.search(text)) and not in_project:
        return fault[1]
    asked, ours = set(re.findall(r"\w+", task.lower())), module_names(tree)
    if missing := NO_MODULE.search(text):
        package, _, name = missing[1].rpartition(".")
        is_new = not any(p.endswith(".py") and not is_protected(p, tree) for p in tree.paths)
        if name.lower() in asked or is_new:
            return ""
        if missing[1].partition(".")[0] not in ours:
            return f"{missing[1]} is neither installed nor a module that the task names."
        return _misspelt(name, _members(package, tree))
    if missing := NO_MEMBER.search(text):
        name = missing["name"] or missing["attribute"]
        module = missing["module"] or missing["owner"]
        if module.partition(".")[0] in FOREIGN:
            return f"{module} has no {name}."
        known = _members(module, tree).union(map("".join, CODE_WORD.findall(task)))
        return "" if name.lower() in asked else _misspelt(name, known)
    return ""


def _misspelt(name: str, known: set[str]) -> str:
    near = get_close_matches(name, known - {name}, n=1, cutoff=0.85)
    return f"there is no {name}. Did you mean {near[0]!r}?" if near else ""


def _members(module: str, tree: Tree) -> set[str]:
    """What a module defines, and the modules of a package."""
    place = re.compile(rf"(?:.*/)?{re.escape(module.replace('.', '/'))}(?:/(\w+))?\.py")
    found = {path: match[1] for path in tree.paths if (match := place.fullmatch(path))}
    own = tree.read_many(path for path, name in found.items() if name in (None, "__init__"))
    defined = (re.findall(r"^(?:def |class )?(\w+) *[=(:]", text_of(d), re.M) for d in own.values())
    return {*filter(None, found.values()), *chain.from_iterable(defined)}


def _undefined(revision: Revision) -> list[str]:
    """A failed import hides the rest of a file from the runner, and so any misspelt name in it."""
    text = text_of(revision.new)
    if not revision.new_code.body or re.search(r"import \*|globals\(\)", text):
        return []
    try:
        tables = [symtable.symtable(text, revision.path, "exec")]
    except SyntaxError:
        return []  # The runner will say so.
    for table in tables:
        tables += table.get_children()
    names = [symbol for table in tables for symbol in table.get_symbols() if symbol.is_global()]
    bound = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
    return sorted({name.get_name() for name in names} - bound - GIVEN)
