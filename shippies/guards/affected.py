"""The test files that a change most likely affects, by nearness and names.

The import graph selects nearly everything in a real project, and coverage costs several suites.
What this misses, the gate catches.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

from shippies.guards.diff import Diff
from shippies.guards.modules import files_of, imported
from shippies.guards.protected import is_test_file, test_files
from shippies.scope import directory, lineage
from shippies.tree import Tree

SMALL_SUITE = 20
"""Up to this many test files, the suite runs whole."""
FILES_EACH = 8
"""The most test files that one changed file selects."""
AFFIX = re.compile(r"^tests?_|(_tests?|_spec|Tests?)$")
TESTS_FOLDER = re.compile(r"(^|/)(tests?|__tests__|spec)(?=/|$)")


def affected_by(diff: Diff) -> frozenset[str] | None:
    """With the change's own tests and doctests, and the tests of what its new tests import."""
    added = [revision for revision in diff.revisions if revision.path in diff.new_tests]
    modules = files_of(name for revision in added for name in imported(revision.new))
    chosen = affected(diff.before, [*diff.edits, *(m for m in modules if m in diff.before)])
    if chosen is None:
        return None
    own = [r.path for r in diff.revisions if is_test_file(r.path, diff.before) or b">>>" in r.old]
    return chosen.union(own)


def affected(tree: Tree, changed: Collection[str]) -> frozenset[str] | None:
    """`None` stands for the whole suite."""
    if len(test_files(tree)) <= SMALL_SUITE:
        return None
    index, chosen = _index(tree), set[str]()
    for path in changed:
        scores: dict[str, float] = defaultdict(float)
        for clue in _clues(path):
            for test in index.get(clue, ()):
                # A clue that many tests share says little about each.
                scores[test] += 1 / len(index[clue])
        best = sorted(scores, key=lambda test: (-scores[test], test))[:FILES_EACH]
        chosen.update(test for test in best if scores[test] * FILES_EACH >= scores[best[0]])
    return frozenset(chosen)


def _clues(path: str) -> Iterator[str]:
    stem, folder = _stem(path), directory(path)
    parts = [*folder.split("/"), stem] if stem != "__init__" else folder.split("/")
    name = parts[-1]
    yield from (f"imports {'.'.join(parts[start:])}" for start in range(len(parts)))
    yield f"named {name}"
    yield f"named {posixpath.basename(folder)}"
    yield f"named {posixpath.basename(folder)}_{name}"
    yield from (f"beside {above}" for above in list(lineage(folder))[:2] if above != ".")


@lru_cache(maxsize=8)
def _index(tree: Tree) -> dict[str, set[str]]:
    index: dict[str, set[str]] = defaultdict(set)
    for test, data in tree.read_many(test_files(tree)).items():
        folder = TESTS_FOLDER.sub("", directory(test)).strip("/")
        index[f"beside {folder}"].add(test)
        for name in filter(None, (_stem(test), posixpath.basename(folder))):
            index[f"named {AFFIX.sub('', name)}"].add(test)
        for module in imported(data):
            index[f"imports {module}"].add(test)
    return dict(index)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
