"""What one run of the tests showed."""

from typing import Literal

from msgspec import Struct

Status = Literal["passed", "failed", "skipped", "collected"]

WHOLE = "(the test command)"
"""How the id starts that stands for a command as a whole.

It has an outcome where the command gives no per-test results, and fails for a crash, a time-out
or an exit code that no failed test explains.
"""
TIMED_OUT = "timed out"
"""How the message of a time-out starts."""


def file_of(test: str) -> str:
    return test.partition("::")[0]


class Outcome(Struct, frozen=True, omit_defaults=True):
    status: Status
    """An expected failure counts as skipped. `collected` is a test that was listed, not run."""
    message: str = ""
    """The reason for a skip, or one line on a failure."""
    detail: str = ""
    """A failure's traceback and output."""
    files: tuple[str, ...] = ()
    """The repository's files in a failure's traceback, innermost last."""


class Results(Struct, frozen=True, omit_defaults=True):
    outcomes: dict[str, Outcome]
    """By test id. A file that cannot be collected, or is skipped whole, has its path as its id."""
    whole: bool = True
    """Whether every test was run, as happens anyway with a command that cannot select tests."""
    seconds: float = 0
    output: str = ""
    """The end of what the commands printed."""
    unusable: str = ""
    """Why a command showed nothing about any test: its runner did not start, or found none."""
    loaded_elsewhere: dict[str, str] = {}
    """Watched files for which the tests loaded another copy, and where that copy is."""
    runner_patched: bool = False
    """A planted failing test was not reported as failing."""
    coverage: dict[str, frozenset[int]] | None = None
    """The lines of the statements that ran, in each Python file that was asked for.

    A compound statement counts with its header alone. `None` where that cannot be seen.
    """
    each_test: tuple[dict[str, set[int]], ...] = ()
    """The same for each test by itself, if that was asked for. Imports are no test's."""

    def having(self, status: Status) -> set[str]:
        return {test for test, outcome in self.outcomes.items() if outcome.status == status}

    @property
    def per_test(self) -> bool:
        return any(not test.startswith(WHOLE) for test in self.outcomes)
