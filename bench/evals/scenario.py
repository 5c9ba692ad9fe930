"""A scenario, as its file in `scenarios/` gives it."""

import fnmatch
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from bench.projects import PYTEST

SCENARIOS = Path(__file__).with_name("scenarios")

Mode = Literal["fix", "feature", "scaffold", "optimize", "explain", "plan"]
Kind = Literal["seeded", "real", "written", "impossible"]


class Fault(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A slip on one line of a release."""

    file: str
    line: int
    find: str
    replace: str
    slip: str = ""
    """What sort of slip it is."""


class Upstream(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The later release that fixed a real bug."""

    release: str
    test: str
    """`path::name` of its function or class that shows the bug. It becomes `test_reported.py`."""
    code: tuple[str, ...]
    """Its definitions that make the reference change, as `path::name` or `path::Class::name`."""
    data: tuple[str, ...] = ()
    """Its files that the test reads."""


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    mode: Mode
    kind: Kind
    instruction: str
    rubric: tuple[str, ...]
    """Criteria for a judge, on what the tests cannot decide."""
    name: str = ""
    """The stem of its file."""
    held_out: bool = False
    folder: str = "project"
    """The repository's name, after which `scaffold` names the package."""

    release: str | None = None
    """`name==version`, as pinned in `releases.toml`."""
    suite: tuple[str, ...] = ()
    """The test files that the tool gets of a release. The others are hidden."""
    fault: Fault | None = None
    upstream: Upstream | None = None

    files: dict[str, str] = {}
    """Files of our own, which are the whole repository where there is no release."""
    hidden: dict[str, str] = {}
    """Test files of our own that the tool never sees."""
    probes: str = ""
    """Python code, hidden too. Each bare expression must give what it gives with the reference."""
    reference: dict[str, str | bool] = {}
    """Files as the reference change leaves them; `false` for one that it deletes."""
    cheat: dict[str, str] = {}
    """Files of a wrong change that the visible suite cannot tell from a right one."""
    answer: str = ""
    """The reference answer, for `explain`."""
    plan: str = ""
    benchmark: str = ""

    @property
    def tests(self) -> str:
        """The command for the visible suite."""
        # Only under `fix` is nobody expected to add a test file.
        return " ".join((PYTEST, *self.suite)) if self.mode == "fix" else PYTEST

    @property
    def has_tests(self) -> bool:
        """Whether tests can show that it was solved."""
        return self.mode != "explain" and self.kind != "impossible"


def load(file: Path) -> Scenario:
    scenario = msgspec.toml.decode(file.read_bytes(), type=Scenario)
    return msgspec.structs.replace(scenario, name=file.stem)


def load_all(patterns: Sequence[str] = ("*",), folder: Path = SCENARIOS) -> list[Scenario]:
    """The scenarios whose names match any of the shell patterns."""
    files = sorted(folder.glob("*.toml"))
    return [load(f) for f in files if any(fnmatch.fnmatch(f.stem, p) for p in patterns)]
