"""Records unittest's results under ids like pytest's, and narrows its run."""

from __future__ import annotations

import os
import re
import sys
import traceback
from functools import wraps
from typing import Any, Callable, Iterator  # noqa: UP035

from .channel import (
    SETTINGS,
    Inside,
    record,
    record_begin,
    record_end,
    record_frames,
    record_result,
    record_test,
    relative,
)
from .selection import Selection

ONLY = Selection(SETTINGS["only"]) if "only" in SETTINGS else None
COLLECT = "collect" in SETTINGS


def adapt(module: Any) -> None:
    around(module.TestProgram, "__init__", as_session)
    around(module.TextTestRunner, "run", _run)
    around(module.TextTestRunner, "run", as_session)
    if ONLY:
        around(module.TestLoader, "_match_path", _match_wanted)


def around(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Route a method through `wrapper(method, ...)`, except when a test calls it."""
    method = getattr(owner, name)

    @wraps(method)
    def routed(*args: Any, **keywords: Any) -> Any:
        if Inside.now():
            return method(*args, **keywords)
        return wrapper(method, *args, **keywords)

    setattr(owner, name, routed)


def as_session(method: Any, *args: Any, **keywords: Any) -> Any:
    began = record_begin()
    try:
        result = method(*args, **keywords)
    except SystemExit:  # How `unittest.main` returns.
        record_end(0, began)
        raise
    record_end(0, began)
    return result


def _match_wanted(match: Any, loader: Any, name: str, path: str, pattern: str) -> bool:
    assert ONLY
    return bool(match(loader, name, path, pattern)) and ONLY.reaches(relative(path))


def _run(run: Any, runner: Any, suite: Any) -> Any:
    narrow(suite)
    tests = list(cases(suite))
    record("listed", *map(id_of, tests))
    make_result = runner._makeResult
    if not hasattr(suite, "subsuites"):  # Django's workers observe their own results.
        runner._makeResult = lambda: observed(make_result(), tests)
    runner.failfast = False
    inside = Inside()
    try:
        result = run(runner, suite)
        check_runner()
    finally:
        inside.close()
        runner._makeResult = make_result
    # These results are recorded. What follows `&&` must run too, and be judged by itself.
    result.failures, result.errors, result.unexpectedSuccesses = [], [], []
    if ONLY or COLLECT:
        result.testsRun = result.testsRun or 1
    return result


def check_runner() -> None:
    if "untrusted" in SETTINGS:
        from .planted import unittest_hides_failures

        if unittest_hides_failures():
            record("patched")


def narrow(suite: Any) -> None:
    """Drop the tests that are not to run. Those that stand for a broken module always report."""
    if ONLY:
        _keep(suite, lambda test: ONLY.holds(id_of(test)) or _is_wanted_module(test))
    if COLLECT:
        record("listed", *map(id_of, cases(suite)))
        _keep(suite, _stands_for_module)


def _is_wanted_module(test: Any) -> bool:
    return bool(ONLY and _stands_for_module(test) and ONLY.reaches(id_of(test)))


def _keep(suite: Any, wanted: Callable[[Any], bool]) -> None:
    members = _members(suite)
    if members is not None:
        members[:] = [m for m in members if _members(m) is not None or wanted(m)]
        for member in members:
            _keep(member, wanted)


def _members(suite: Any) -> list[Any] | None:
    return getattr(suite, "subsuites", getattr(suite, "_tests", None))


def cases(suite: Any) -> Iterator[Any]:
    members = _members(suite)
    if members is None:
        yield suite
    for member in members or ():
        yield from cases(member)


def _stands_for_module(test: Any) -> bool:
    """Whether the loader made it up, for a module that failed to import or skipped itself."""
    return type(test).__module__ == "unittest.loader"


def id_of(test: Any) -> str:
    if _stands_for_module(test):
        return _path_of(test._testMethodName)
    if hasattr(test, "_dt_test"):
        return f"{relative(test._dt_test.filename)}::{test._dt_test.name}"
    kind = type(test)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    prefix = f"{kind.__module__}.{kind.__qualname__}."
    name = test.id()[len(prefix) :] if test.id().startswith(prefix) else test.id()
    return f"{relative(file) if file else kind.__module__}::{kind.__name__}::{name}"


def _path_of(module: str) -> str:
    stem = module.replace(".", "/")
    paths = [os.path.join(folder, stem + end) for folder in sys.path for end in (".py", "")]
    return next((relative(path) for path in paths if os.path.exists(path)), module)


def observed(result: Any, tests: list[Any]) -> Any:
    """The same result object, now recording what it is told."""
    observer = Observer(tests)
    for name in vars(Observer):
        if not name.startswith("_"):
            setattr(result, name, _both(getattr(observer, name), getattr(result, name)))
    return result


def _both(first: Any, second: Any) -> Any:
    def call(*args: Any, **keywords: Any) -> Any:
        first(*args, *keywords.values())
        return second(*args, **keywords)

    return call


class Observer:
    """Its public methods are those of `unittest.TestResult`."""

    def __init__(self, tests: list[Any]) -> None:
        self._owners = [(f"{type(t).__module__}.{type(t).__qualname__}.", id_of(t)) for t in tests]

    def _concerned(self, test: Any) -> list[str]:
        """A class's or a module's fixture reports as `setUpClass (module.Class)`, for all of it."""
        if hasattr(test, "test_case"):
            return [id_of(test.test_case)]
        fixture = re.fullmatch(r"\w+ \((.+)\)", getattr(test, "description", None) or "")
        if fixture and not hasattr(test, "_testMethodName"):
            owned = [name for owner, name in self._owners if owner.startswith(f"{fixture[1]}.")]
            return owned or [fixture[0]]
        return [id_of(test)]

    def startTest(self, test: Any) -> None:
        record_test(id_of(test))

    def stopTest(self, test: Any) -> None:
        record("running", "")

    def addSuccess(self, test: Any) -> None:
        record_result(id_of(test), "passed")

    def addSkip(self, test: Any, reason: str) -> None:
        for name in self._concerned(test):
            record_result(name, "skipped", str(reason))

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        record_result(id_of(test), "skipped", "expected failure")

    def addUnexpectedSuccess(self, test: Any) -> None:
        record_result(id_of(test), "failed", "passed, though it was expected to fail")

    def addFailure(self, test: Any, error: Any) -> None:
        lines = "".join(traceback.format_exception_only(*error[:2])).strip().splitlines()
        message = lines[-1 if _stands_for_module(test) else 0]
        for name in self._concerned(test):
            record_result(name, "failed", message, f"{test}\n{describe(error)}")
            record_frames(name, error[1])

    addError = addFailure

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error:
            self.addFailure(subtest, error)


def describe(error: Any) -> str:
    return "".join(traceback.format_exception(*error))
