"""Whether a checkout holds the refactor that was asked for. Every tool is judged by this alone."""

import itertools
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from bench.projects import Project, git
from bench.refactors.draw import RENAMES, Case, definitions, modules_of

SUITE_SECONDS = 120
STAMPS = itertools.count(1_000_000_000)


@dataclass
class Judge:
    project: Project
    root: Path
    passes: dict[str, int] = field(default_factory=dict)
    """How many tests pass on each tree, so that tools which agree cost one run."""

    def __post_init__(self) -> None:
        self.expected = self.passed()
        if not self.expected:
            raise SystemExit(f"The suite of {self.project.name} is not green to begin with.")

    def outcome(self, case: Case) -> str:
        if not self.is_done(case):
            return "not done"
        return "delivered" if self.passed() == self.expected else "broken"

    def is_done(self, case: Case) -> bool:
        """The old name is no longer defined, and the new one is."""
        old = case.subject.name
        parent, _, name = old.rpartition(".")
        new = f"{parent}.{case.to}" if case.subject.kind in RENAMES else case.to
        new += f".{name}" if case.subject.kind == "symbol" else ""
        try:
            names = {
                definition.name
                for module, path in modules_of(self.project, self.root).items()
                if old.startswith(module) or new.startswith(module)
                for definition in definitions(module, path, (self.root / path).read_text())
            }
        except SyntaxError:
            return False
        return new in names and old not in names

    def passed(self) -> int:
        """How many tests pass, or 0 if the suite is red."""
        git(self.root, "add", "--all")
        tree = git(self.root, "write-tree")
        if tree not in self.passes:
            self.passes[tree] = self.run_suite()
        return self.passes[tree]

    def run_suite(self) -> int:
        # Python trusts a .pyc whose source has the same size and second.
        for path in git(self.root, "diff", "--cached", "--name-only", "--diff-filter=d").split():
            os.utime(self.root / path, (next(STAMPS),) * 2)
        command = [*self.project.tests.split(), "--exitfirst", "--tb=no"]
        try:
            done = subprocess.run(
                command, cwd=self.root, capture_output=True, text=True, timeout=SUITE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return 0
        count = re.search(r"(\d+) passed", done.stdout)
        return int(count[1]) if count and not done.returncode else 0
