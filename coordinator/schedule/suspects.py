"""From what failing tests ran to where their cause may lie, and which of them may share one."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from coordinator.schedule.ranking import NAMED, Lines, Place, Suspect, suspects_in
from shippies.guards.code import Function, functions, names_in, parse
from shippies.guards.modules import imported
from shippies.guards.outcomes import Outcomes
from shippies.guards.statements import statements
from shippies.results import file_of
from shippies.scope import directory, lineage
from shippies.source import text_of
from shippies.tree import Tree

FRAME = re.compile(r"(?<![\w./-])([\w./-]+\.\w++)(?::|\", line )(\d{1,9})")
FILE_NAME = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]+)+")
"""Both look behind, or the search would start again at each letter of a long word."""
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Trace:
    """What some failing tests did."""

    tests: tuple[str, ...]
    suspects: tuple[Suspect, ...]
    close: frozenset[str]
    """The files where the cause most likely is. Failures that share one are worked together."""
    loaded: frozenset[str]
    """All that they ran, or read."""


def trace_of(failures: Outcomes, ran: Lines, tree: Tree, editable: Collection[str]) -> Trace:
    sources = tree.read_many(path for path, lines in ran.items() if lines)
    tests = tree.read_many({file_of(test) for test in failures if file_of(test) in tree})
    said = "\n".join(f"{outcome.message}\n{outcome.detail}" for outcome in failures.values())
    frames = [(path.removeprefix("./"), int(line)) for path, line in FRAME.findall(said)[::-1]]
    frames = [frame for frame in dict.fromkeys(frames) if frame[0] in editable]
    code = {path: parse(path, data) for path, data in sources.items()}
    suspects = _suspects(code, ran, frames, _words(tests, failures))
    raised = [Suspect(*frame, is_first=True) for frame in frames[:1] if not _called(code, frame)]
    close = {suspect.path for suspect in suspects} | {path for path, _ in frames}
    close |= {path for outcome in failures.values() for path in outcome.files}
    close |= _data_files([said.encode(), *tree.read_many(close).values()], editable)
    loaded = {*sources, *modules_imported(tests.values(), editable)}
    loaded |= {f"{folder}/__init__.py" for path in loaded for folder in lineage(directory(path))}
    close, loaded = close.intersection(editable), loaded.intersection(editable)
    # Where nothing was called, an import has failed, and any module on the way may be the cause.
    close = close if suspects and all("::" in test for test in failures) else close | loaded
    return Trace(tuple(failures), (*raised, *suspects), frozenset(close), frozenset(close | loaded))


def by_cause(traces: Sequence[Trace]) -> list[tuple[list[Trace], list[str]]]:
    """Traces that may share a cause, with their files. No file is in two of them."""
    clusters: list[list[Trace]] = []
    for trace in traces:
        near = [c for c in clusters if any(trace.close & other.close for other in c)]
        clusters = [c for c in clusters if c not in near]
        clusters.append([*(other for cluster in near for other in cluster), trace])
    holder = {path: n for n, c in enumerate(clusters) for trace in c for path in trace.loaded}
    holder |= {path: n for n, c in enumerate(clusters) for trace in c for path in trace.close}
    return [(c, sorted(p for p in holder if holder[p] == n)) for n, c in enumerate(clusters)]


def modules_imported(sources: Collection[bytes], paths: Collection[str]) -> list[str]:
    """Those of `paths` that the sources import, with the packages above them."""
    names = {name.replace(".", "/") for source in sources for name in imported(source)}
    modules = {f"/{above}" for name in filter(None, names) for above in lineage(name.strip("/"))}
    ends = tuple(module + end for module in modules for end in (".py", "/__init__.py"))
    return [path for path in paths if f"/{path}".endswith(ends)]


def _words(tests: Mapping[str, bytes], failures: Collection[str]) -> set[str]:
    """The names in the failing tests, or in their whole files where a test is not found."""
    wanted = {test.rpartition("::")[2].partition("[")[0] for test in failures}
    words: set[str] = set()
    for path, data in tests.items():
        code = parse(path, data)
        own: list[ast.AST] = [test for _, test in functions(code) if test.name in wanted]
        shared = [statement for statement in code.body if isinstance(statement, ast.Assign)]
        words.update(*map(_used, [*(own or [code]), *shared]))
    return words


def _suspects(
    code: Mapping[str, ast.Module], ran: Lines, frames: Sequence[Place], named: set[str]
) -> tuple[Suspect, ...]:
    found, used = list[Suspect](), set(named)
    for path, module in code.items():
        called = [f for _, f in functions(module) if not _body(f).isdisjoint(ran[path])]
        found += suspects_in(path, statements(module), ran[path], frames, named) if called else ()
        used.update(*map(_used, called))
    # What ran at import time counts once a value that it set is used, however indirectly.
    settings = [(path, s, _set_by(s)) for path in code for s in _top_level(code[path])]
    while reached := [(path, s, names) for path, s, names in settings if names & used]:
        settings = [setting for setting in settings if not setting[2] & used]
        for path, statement, names in reached:
            found.append(Suspect(path, statement.lineno, NAMED if names & named else 1))
            used |= _used(statement)
    return tuple(found)


def _called(code: Mapping[str, ast.Module], frame: Place) -> bool:
    path, line = frame
    return path in code and any(line in _body(function) for _, function in functions(code[path]))


def _body(function: Function) -> frozenset[int]:
    return frozenset(range(function.body[0].lineno, (function.end_lineno or 0) + 1))


def _top_level(node: ast.Module | ast.ClassDef) -> Iterator[ast.stmt]:
    for statement in node.body:
        if isinstance(statement, ast.ClassDef):
            yield from _top_level(statement)
        if not isinstance(statement, DEFINITIONS):
            yield statement


def _set_by(statement: ast.stmt) -> set[str]:
    """The names that it binds, or, as in `TABLE.update(...)`, may fill."""
    if isinstance(statement, ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign):
        return set().union(*map(names_in, statement.targets))
    return names_in(statement.target if isinstance(statement, ast.AnnAssign) else statement)


def _used(node: ast.AST) -> set[str]:
    if isinstance(node, ast.ClassDef):
        return set().union(*map(_used, [*node.bases, *node.decorator_list]))
    return names_in(node) | {n.attr for n in ast.walk(node) if isinstance(n, ast.Attribute)}


def _data_files(sources: Collection[bytes], paths: Collection[str]) -> set[str]:
    names = {name for source in sources for name in FILE_NAME.findall(text_of(source))}
    return {p for p in paths if p.rpartition("/")[2] in names and not p.endswith(".py")}
