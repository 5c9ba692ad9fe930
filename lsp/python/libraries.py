"""Whether a library that the project imports has an attribute of some name.

Only the standard library is ever imported to find out. Other libraries are read as text.
"""

import importlib
import os
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from lsp.environment import interpreter
from lsp.python.project import Project

IMPORT = re.compile(rb"\n[ \t]*(?:import|from) +(\w+)")
STANDARD = Path(sysconfig.get_path("stdlib"))
EVERYWHERE = ("builtins", "io", "re", "datetime", "collections", "pathlib", "types")
"""Any program may be handed their objects."""
PROGRAMS = ("antigravity", "this", "idlelib", "turtledemo", "__main__")
"""Importing these does something."""


class Libraries:
    def __init__(self, project: Project, root: Path) -> None:
        self.project, self.root = project, root
        self._contents: dict[str, list[bytes]] = {}
        self._answers: dict[tuple[str, str, bool], bool] = {}

    def define(self, name: str, *, called: bool) -> bool:
        """With `called`, only methods count."""
        return any(self.has(library, name, called=called) for library in self._imported)

    def inherits(self, base: str, name: str) -> bool | None:
        """Whether a library's class has `name`. None if only something in that library has."""
        module, _, cls = base.rpartition(".")
        if found := getattr(_standard(module), cls, None):
            return hasattr(found, name)
        return None if self.has(base.partition(".")[0], name, called=False) else False

    def is_missing(self, library: str) -> bool:
        return library not in sys.stdlib_module_names and not self._read(library)

    def has(self, library: str, name: str, *, called: bool) -> bool:
        key = library, name, called
        if key not in self._answers:
            self._answers[key] = _compiled_in(library, name) or self._written_in(*key)
        return self._answers[key]

    def _written_in(self, library: str, name: str, called: bool) -> bool:
        word = re.escape(name.encode())
        forms = [rb" def %s\(" % word, rb"\0%s\0" % word]
        forms += [] if called else [rb"self\.%s\b[^=\n(]*=" % word, rb"\n    %s(:| =)" % word]
        likely = (content for content in self._read(library) if name.encode() in content)
        return any(re.search(form, content) for content in likely for form in forms)

    def _read(self, library: str) -> list[bytes]:
        if library not in self._contents:
            self._contents[library] = [path.read_bytes() for path in self._files(library)]
        return self._contents[library]

    def _files(self, library: str) -> Iterator[Path]:
        for home in [STANDARD] if library in sys.stdlib_module_names else self._sites:
            for name in (library, f"_{library}"):
                yield from filter(Path.is_file, [home / f"{name}.py"])
                for folder, inner, files in os.walk(home / name):
                    inner[:] = [f for f in inner if f not in ("tests", "test", "__pycache__")]
                    yield from (
                        Path(folder, f) for f in files if f.endswith((".py", ".pyi", ".so"))
                    )

    @cached_property
    def _sites(self) -> list[Path]:
        return [p for p in interpreter(self.root).paths if p.name.endswith("-packages")]

    @cached_property
    def _imported(self) -> list[str]:
        layout, sources = self.project.layout, self.project.code.values()
        found = {name for data in sources for name in IMPORT.findall(b"\n" + data)}
        names = (name.decode() for name in sorted(found))
        return list(dict.fromkeys([*EVERYWHERE, *(n for n in names if not layout.find(n))]))


def _standard(module: str) -> object:
    parts = module.split(".")
    if parts[0] not in sys.stdlib_module_names or not {*parts}.isdisjoint(PROGRAMS):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return importlib.import_module(module)
        except ImportError:
            return None


def _compiled_in(library: str, name: str) -> bool:
    """Standard classes that are written in C have no text to read."""
    for module in (library, f"_{library}"):
        if module in EVERYWHERE or not any(
            (STANDARD / f).exists() for f in (module, f"{module}.py")
        ):
            members = getattr(_standard(module), "__dict__", {}).values()
            if any(isinstance(member, type) and hasattr(member, name) for member in members):
                return True
    return False
