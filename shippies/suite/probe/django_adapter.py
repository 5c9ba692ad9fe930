"""What Django's runner needs beyond unittest's: its databases, and its parallel workers."""

from __future__ import annotations

from functools import partial
from typing import Any

from .unittest_adapter import (
    COLLECT,
    ONLY,
    around,
    as_session,
    cases,
    check_runner,
    describe,
    narrow,
    observed,
)


def adapt(module: Any) -> None:
    around(module.DiscoverRunner, "run_tests", as_session)
    around(module.DiscoverRunner, "build_suite", _build_suite)


def _build_suite(build: Any, runner: Any, *args: Any, **keywords: Any) -> Any:
    """Narrowed here, so that only the databases that are needed get set up."""
    runner.failfast = False
    if COLLECT or (ONLY and ONLY.small):
        runner.parallel = 1
    suite = build(runner, *args, **keywords)
    narrow(suite)
    if hasattr(suite, "subsuites"):
        suite.runner_class = partial(_worker_runner, suite.runner_class)
    return suite


def _worker_runner(runner_class: Any, **options: Any) -> Any:
    runner = runner_class(**options)
    run, make_result = runner.run, runner.resultclass

    def run_observed(suite: Any) -> Any:
        tests = list(cases(suite))
        runner.resultclass = lambda: observed(_portable(make_result()), tests)
        result = run(suite)
        check_runner()
        return result

    runner.run = run_observed
    return runner


def _portable(result: Any) -> Any:
    """Django ends the whole run at a failure that it cannot pickle, so it is given plain text."""

    def as_text(add: Any, test: Any, error: Any) -> None:
        add(test, (AssertionError, AssertionError(describe(error)), None))

    add_failure = partial(as_text, result.addFailure)
    for name in ("addError", "addFailure", "addExpectedFailure"):
        setattr(result, name, partial(as_text, getattr(result, name)))
    result.addSubTest = lambda test, subtest, error: error and add_failure(test, error)
    return result
