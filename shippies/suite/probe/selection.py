"""Which tests a narrowed run wants."""

from __future__ import annotations

from typing import Iterable, Iterator  # noqa: UP035

FEW_TESTS = 100
TESTS_IN_A_FILE = 20


def folders_of(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield path
    yield "."


class Selection:
    """Made of ids of tests, or of what holds tests: a function, a class, a file or a folder."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = set(ids)
        self.paths = {test.partition("::")[0] for test in self.ids}
        self.folders = {folder for path in self.paths for folder in folders_of(path)}
        size = sum(1 if "::" in test else TESTS_IN_A_FILE for test in self.ids)
        self.small = size <= FEW_TESTS
        """Whether starting workers would take longer than the tests."""

    def reaches(self, path: str) -> bool:
        """Whether a file or a folder may hold a wanted test."""
        return path in self.paths or path in self.folders or self.holds(path)

    def holds(self, test: str) -> bool:
        path, _, name = test.partition("::")
        parts = name.partition("[")[0].split("::")
        holders = ["::".join([path, *parts[:depth]]) for depth in range(len(parts) + 1)]
        return not self.ids.isdisjoint([test, *holders, *folders_of(path)])
