"""What can be told of a test command from its text, and from its earlier runs."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from shippies.results import WHOLE
from shippies.suite.probe.selection import Selection

DEFAULT = '"$SHIPPIES_PYTHON" -m pytest'
LAUNCH = r"(?:(?:\w+=\S*|env|exec|time|nice|timeout \S+|(?:uv|poetry|pdm|pipenv) run) )*(?:\S*/)?"
PYTHON = r"(?:python[\d.]*|pypy[\d.]*|\$SHIPPIES_PYTHON)(?: -[WX] \S+| -[bBuOsP]+| -[WX]\S+)*"
PYTEST = re.compile(rf"{LAUNCH}(?:pytest|py\.test|{PYTHON} -m pytest)(?: |$)")
UNITTEST = re.compile(rf"{LAUNCH}{PYTHON} -m unittest(?: |$)")
TRIVIAL = re.compile(r"(?:cd|export|set|unset|source|\.|mkdir|echo|true|cat|tee|head|tail)(?: |$)")


def _parts(text: str) -> list[str] | None:
    """The simple commands that do real work. `None` where the shell could run others."""
    if "`" in text or "$(" in text:
        return None
    lexer = shlex.shlex(text.replace("\\\n", " "), posix=True, punctuation_chars="|&;()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        return None
    marked = ["\0" if not word.strip("|&;()\n") else re.sub(r"\s", "_", word) for word in words]
    parts = [part.strip() for part in " ".join(marked).replace("> \0 ", ">").split("\0")]
    return [part for part in parts if part and not TRIVIAL.match(part)]


def only_starts(text: str, *runners: re.Pattern[str]) -> bool:
    """Whether the command does nothing of weight but start these runners."""
    parts = _parts(text)
    return bool(parts) and all(any(r.match(part) for r in runners) for part in parts or ())


@dataclass(eq=False)
class Command:
    """One of `tests.command`, and what its runs have shown."""

    text: str
    id: str
    """Of the outcome that stands for the command as a whole."""
    has_run: bool = False
    probed: bool = False
    """A runner that we follow reported from inside it."""
    mostly_probed: bool = False
    """And it spent little time outside such runners."""
    writes_report: bool = False
    drops_path: bool = False
    """It replaces PYTHONPATH somewhere that we cannot see."""
    holds: set[str] = field(default_factory=set)
    """The files, or the JUnit ids, that its whole runs reported."""

    @property
    def plain(self) -> bool:
        return only_starts(self.text, PYTEST, UNITTEST)

    @property
    def names_pytest(self) -> bool:
        """As a command of its own, where the probe would see it start."""
        return any(map(PYTEST.match, _parts(self.text) or ()))

    @property
    def selects(self) -> bool:
        """Whether listing its tests surely runs no whole suite."""
        return self.plain or self.mostly_probed

    @property
    def opaque(self) -> bool:
        """Known to start no runner that we follow."""
        return self.has_run and not self.probed and not self.plain

    def may_hold(self, wanted: Selection) -> bool:
        return any(map(wanted.reaches, self.holds))


def commands_of(texts: Sequence[str]) -> list[Command]:
    if len(texts) <= 1:
        return [Command(texts[0] if texts else DEFAULT, WHOLE)]
    return [
        Command(text, f"{WHOLE} {number}: {' '.join(text.split())[:60]}")
        for number, text in enumerate(texts, 1)
    ]


def can_list(commands: Sequence[Command]) -> bool:
    """Whether every test that has an id can be listed without being run."""
    rest = [command for command in commands if not command.selects]
    return len(rest) < len(commands) and all(c.has_run and not c.holds for c in rest)


def needed(commands: Sequence[Command], only: Collection[str]) -> list[Command]:
    """The commands that may have something to say about these tests."""
    if not any(command.probed or command.plain for command in commands):
        return list(commands)
    tests = [test for test in only if not test.startswith(WHOLE)]
    wanted = Selection(tests)
    new = wanted.paths.difference(*(command.holds for command in commands))
    return [
        command
        for command in commands
        if command.id in only
        or command.may_hold(wanted)
        or (tests and not command.has_run)
        or (new and (command.probed or command.plain or command.holds))
    ]
