"""Results from JUnit XML reports."""

import glob
import os
from pathlib import Path

from shippies.results import Outcome
from shippies.suite.junit_xml import Report
from shippies.suite.transcript import SIZE_LIMIT, add_outcome
from shippies.workspace import Workspace


def clear_reports(workspace: Workspace, pattern: str) -> None:
    """So that one from the checkout, or from an earlier command, is never taken for new."""
    for report in _reports(workspace, pattern):
        report.unlink()


def read_reports(workspace: Workspace, pattern: str, probed: bool) -> dict[str, Outcome] | None:
    """By `classname.name`, or `None` if there is no report. ValueError for an unreadable one."""
    reports = _reports(workspace, pattern)
    outcomes: dict[str, Outcome] = {}
    for report in map(_parse, reports):
        if probed and report.by_pytest:
            continue  # Already known, under better ids.
        for test, outcome in report.outcomes.items():
            add_outcome(outcomes, test, outcome)
    return outcomes if reports else None


def _reports(workspace: Workspace, pattern: str) -> list[Path]:
    """Only files that really are in the workspace: a test could leave a link to anywhere."""
    if not pattern:
        return []
    folder = workspace.folder.resolve()
    pattern = pattern.removeprefix(f"{workspace.store.root}/")
    if (folder / pattern).is_dir():
        pattern += "/**/*.xml"
    names = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)
    paths = {Path(os.path.realpath(folder / name)) for name in [pattern, *names]}
    return sorted(path for path in paths if path.is_relative_to(folder) and path.is_file())


def _parse(path: Path) -> Report:
    if path.stat().st_size > SIZE_LIMIT:
        raise ValueError(f"it is over {SIZE_LIMIT // 1_000_000} MB")
    try:
        with path.open("rb") as file:
            return Report(file)
    except OSError as error:
        raise ValueError(error) from None
