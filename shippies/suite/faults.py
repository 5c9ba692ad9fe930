"""Whether a command's run can be believed as a whole, and if not, why."""

import re
from collections.abc import Sequence

from shippies.plan.types import Tests
from shippies.suite.part import Fault, Part

NO_TESTS = "no tests were collected"
NO_RUNNER = re.compile(
    r"^.*(?:No module named '?pytest'?$|pytest: "
    r"(?:command not found|not found|No such file)).*",
    re.MULTILINE,
)
LOST_PROBE = re.compile(r"No module named '_shippies_probe'")
CANNOT_EXECUTE = (126, 127)
PYTEST_NO_TESTS = 5


def fault_of(part: Part, parts: Sequence[Part], tests: Tests) -> Fault | None:
    """`parts` are all those of the run."""
    fault = part.fault or _fault_alone(part, tests.timeout)
    if fault or "collect" in part.settings:
        return fault
    if tests.junit and _owes_report(part, parts):
        return Fault(f"the command wrote no JUnit report at {tests.junit}", unusable=True)
    shards = [other.told.outcomes for other in parts if other.command is part.command]
    if missed := (part.told.listed | part.told.deferred).difference(*shards):
        first = min(missed)
        return Fault(f"{len(missed)} of the collected tests never ran, the first being {first}")
    return None


def _owes_report(part: Part, parts: Sequence[Part]) -> bool:
    if part.reported is not None or part.command.plain or part.narrowed:
        return False
    if part.command.writes_report:
        return True
    # Which command should have written it is unknown, so it falls to each that could have.
    return all(other.reported is None for other in parts)


def _fault_alone(part: Part, timeout: float) -> Fault | None:
    finished, told = part.finished, part.told
    during = f" in {', '.join(told.interrupted[:3])}" if told.interrupted else ""
    if finished.code is None:
        return Fault(f"timed out after {timeout:g} s{during}")
    if told.excused and not told.failures and not told.interrupted:
        return Fault("pytest counted a failure, which no failed test explains")
    if not told.probed and not told.interrupted:
        return _fault_without_probe(part)
    if told.open_runners or told.interrupted:
        return Fault(f"the test runner crashed or exited early{during}")
    if status := next((s for s in told.statuses if s not in (0, PYTEST_NO_TESTS)), 0):
        return Fault(f"pytest ended with status {status}, which no failed test explains")
    found = told.listed or told.outcomes or told.deferred or part.reported
    if not found and "only" not in part.settings:
        return Fault(NO_TESTS, unusable=True)
    # Thresholds and later checks speak of the whole suite.
    return None if part.narrowed else _unexplained_exit(part)


def _unexplained_exit(part: Part) -> Fault | None:
    """A runner that we follow exits with 0 once its failures are recorded. Others do not."""
    if not part.finished.code or any(o.status == "failed" for o in (part.reported or {}).values()):
        return None
    return Fault(f"exited with code {part.finished.code}, which no failed test explains")


def _fault_without_probe(part: Part) -> Fault | None:
    finished, told = part.finished, part.told
    if part.reported and not told.open_runners:
        return _unexplained_exit(part)
    if part.reported == {}:
        return Fault(f"{NO_TESTS}: the JUnit report is empty", unusable=True)
    if LOST_PROBE.search(finished.output):
        return _no_start(
            "the command replaces PYTHONPATH, or has Python ignore it. Add to it instead, as in "
            "PYTHONPATH=src:$PYTHONPATH, or use pytest's `pythonpath` setting"
        )
    if missing := NO_RUNNER.search(finished.output):
        return _no_start(missing[0])
    broke = told.open_runners or any(told.statuses) or (finished.code and part.command.names_pytest)
    if broke or part.command.plain or part.command.probed or finished.code in CANNOT_EXECUTE:
        return _no_start(_last_error(finished.output))
    return Fault(f"exited with code {finished.code}") if finished.code else None


def _no_start(cause: str) -> Fault:
    return Fault(f"the test runner does not start: {cause}", unusable=True)


def _last_error(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"error|not found", line, re.IGNORECASE)]
    return errors[-1].removeprefix("E ").strip() if errors else "it ended without running a test"
