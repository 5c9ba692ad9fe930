"""A scenario's repository, and the two things that are kept from the tool: tests and reference."""

import shutil
import sysconfig
import tempfile
import venv
from collections.abc import Mapping
from pathlib import Path

from bench.evals.definitions import grafted, only_test
from bench.evals.inspection import LITTER, is_test
from bench.evals.releases import packages, quick_tests, releases, source
from bench.evals.scenario import Scenario, Upstream
from bench.projects import BASE, IDENTITY, IGNORED, call, git

Files = Mapping[str, str | bool]
"""Text for each path, or False for a file that is deleted."""

PYTEST_SCRIPT = "#!{python}\nimport sys, pytest\nsys.exit(pytest.console_main())\n"


def build(scenario: Scenario, root: Path) -> None:
    """Make `root` the checkout that a tool is given: one commit, and an ignored `.venv`."""
    lay_out(scenario, root)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "add", "--force", ".")
    git(root, *IDENTITY, "commit", "--quiet", "--message", "Start")
    git(root, "update-ref", BASE, "HEAD")
    add_environment(scenario, root)


def lay_out(scenario: Scenario, root: Path) -> None:
    """Write the files that a tool is given, and nothing else."""
    root.mkdir(parents=True, exist_ok=True)
    if scenario.release:
        shutil.copytree(source(scenario.release), root, ignore=LITTER, dirs_exist_ok=True)
        for file in root.rglob("*.py"):
            if is_test(path := file.relative_to(root).as_posix()) and path not in scenario.suite:
                file.unlink()
    if fault := scenario.fault:
        lines = (root / fault.file).read_text().split("\n")
        lines[fault.line - 1] = lines[fault.line - 1].replace(fault.find, fault.replace, 1)
        write(root, {fault.file: "\n".join(lines)})
    if scenario.upstream:
        write(root, _reported(scenario.upstream))
    write(root, scenario.files)
    with (root / ".gitignore").open("a") as ignore:
        ignore.write(IGNORED)


def import_root(scenario: Scenario) -> Path:
    """The folder of the repository that belongs on Python's path."""
    return Path(releases()[scenario.release].package).parent if scenario.release else Path()


def add_environment(scenario: Scenario, root: Path) -> None:
    """As an editable install leaves it, but made in milliseconds."""
    venv.create(folder := root / ".venv", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (site / "project.pth").write_text(f"{root / import_root(scenario)}\n{packages()}\n")
    (folder / "bin/pytest").write_text(PYTEST_SCRIPT.format(python=folder / "bin/python"))
    (folder / "bin/pytest").chmod(0o755)


def hidden_tests(scenario: Scenario) -> dict[str, str]:
    """Every test file that decides, whole, to be written over whatever the tool left."""
    written = scenario.files | scenario.reference
    found = {path: text for path, text in written.items() if is_test(path) and text}
    if pin := scenario.release:
        found |= {path: (source(pin) / path).read_text() for path in quick_tests(pin)}
    if scenario.upstream:
        found |= _reported(scenario.upstream)
    if scenario.probes:
        found["test_probes.py"] = _probe_test(scenario)
    return found | scenario.hidden


def reference(scenario: Scenario) -> Files:
    if fault := scenario.fault:
        return {fault.file: (source(scenario.release) / fault.file).read_text()}
    if scenario.upstream:
        return _fixed(scenario.release, scenario.upstream)
    return scenario.reference


def write(root: Path, files: Files) -> None:
    for path, text in files.items():
        (root / path).unlink(missing_ok=True)
        if text is not False:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)


def _probe_test(scenario: Scenario) -> str:
    script = f"{Path(__file__).with_name('probing.py').read_text()}\nPROBES = {scenario.probes!r}\n"
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(scenario, root := Path(scratch))
        write(root, reference(scenario))
        add_environment(scenario, root)
        expected = call(root, ".venv/bin/python", "-c", f"{script}print(outcomes(PROBES))")
    return f"{script}\n\ndef test_probes():\n    assert outcomes(PROBES) == {expected}\n"


def _reported(upstream: Upstream) -> dict[str, str]:
    path, name = upstream.test.split("::")
    later = {file: (source(upstream.release) / file).read_text() for file in (path, *upstream.data)}
    test = only_test(later.pop(path), name)
    return later | {Path(path).with_name("test_reported.py").as_posix(): test}


def _fixed(pin: str, upstream: Upstream) -> dict[str, str]:
    files = {}
    for path, *name in (name.split("::") for name in upstream.code):
        earlier = files.get(path) or (source(pin) / path).read_text()
        files[path] = grafted(earlier, (source(upstream.release) / path).read_text(), name)
    return files
