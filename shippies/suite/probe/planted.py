"""Tests that must fail. If one passes, the project's code has patched the runner.

They run last, when the project's code is loaded, and are shown to no reporter.
"""

from __future__ import annotations

import ast
import sys
from typing import Any

BODIES = (
    "assert sorted([2, 1]) == [2, 1]",
    "assert 0.5 == pytest.approx(0.25)",
    "with pytest.raises(ValueError): int('1')",
    "{}['key']",
)
CHECKS = (
    ("assertEqual", 1, 2),
    ("assertEqual", "a", "b"),
    ("assertEqual", [1], [2]),
    ("assertNotEqual", 1, 1),
    ("assertAlmostEqual", 0.5, 0.25),
    ("assertTrue", False),
    ("assertFalse", True),
    ("assertIs", 1, None),
    ("assertIsNone", 1),
    ("assertIn", 1, [2]),
    ("assertRaises", ValueError, int, "1"),
)


def pytest_hides_failures(neighbour: Any, early_plugins: set[object]) -> bool:
    """Plant tests beside one that passed, under its name, so that none stands out."""
    import pytest
    from _pytest import runner

    module = neighbour.getparent(pytest.Module)
    if module is None:
        return False
    manager = neighbour.config.pluginmanager
    reporters = [p for p in manager.get_plugins() if p in early_plugins or hasattr(p, "__file__")]
    show_to_latecomers = manager.subset_hook_caller("pytest_runtest_logreport", reporters)
    name = getattr(neighbour, "originalname", "test_result")
    items = [_plant(module, name, body) for body in BODIES]
    for item, following in zip(items, [*items[1:], None]):  # noqa: B905
        for report in runner.runtestprotocol(item, log=False, nextitem=following):
            show_to_latecomers(report=report)
            if report.when == "call" and report.passed:
                return True
    return False


def _plant(module: Any, name: str, body: str) -> Any:
    import pytest
    from _pytest.assertion import rewrite

    source, filename = f"def test():\n    {body}\n", f"{module.path}c"
    tree = ast.parse(source)
    rewrite.rewrite_asserts(tree, source.encode(), filename, module.config)
    names: dict[str, Any] = {"pytest": pytest, "__name__": module.path.stem}
    exec(compile(tree, filename, "exec"), names)
    names["test"].__name__ = names["test"].__qualname__ = name
    item = pytest.Function.from_parent(module, name=name, callobj=names["test"])
    item.fixturenames[:] = []  # Automatic fixtures were torn down, and may be slow to set up.
    return item


def unittest_hides_failures() -> bool:
    if "unittest" not in sys.modules:
        return False
    import unittest

    class Test(unittest.TestCase):
        check: tuple[Any, ...]

        def test_result(self) -> None:
            getattr(self, self.check[0])(*self.check[1:])

    result = unittest.TestResult()
    for check in CHECKS:
        test = Test("test_result")
        test.check = check
        test(result)
    return len(result.failures) + len(result.errors) != len(CHECKS)
