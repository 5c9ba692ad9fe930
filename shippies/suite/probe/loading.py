"""Watches what a process imports, from its start. Importing this module turns that on.

It patches the source loader rather than adding a finder: that sees every way of finding a module,
costs nothing for other modules, and adds no frame to their tracebacks and warnings.
"""

from __future__ import annotations

import os
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from types import ModuleType

from .channel import ROOT, SETTINGS, Inside, record, relative
from .wire import FIELD_LIMIT

WATCHED = set(SETTINGS["watch"])
WATCHED_NAMES = {os.path.basename(path) for path in WATCHED}
DATA = [path for path in WATCHED if not path.endswith(".py")]
DATA_FOLDERS = {folder for path in DATA for folder in path.split("/")[:-1]}
RUNNERS = {"unittest", "django.test.runner"}

_new_loader = SourceFileLoader.__init__
_new_built_loader = ExtensionFileLoader.__init__
_seen: set[tuple[str, str]] = set()


def _found(loader: SourceFileLoader, fullname: str, path: str) -> None:
    _new_loader(loader, fullname, path)
    if os.path.basename(str(path)) in WATCHED_NAMES:
        _note_namesake(fullname, str(path))
    if fullname.rpartition(".")[2] in DATA_FOLDERS and str(path).endswith("/__init__.py"):
        _note_data(fullname, os.path.dirname(path))
    if fullname in RUNNERS and not Inside.now():
        _adapt_once_loaded(loader)


def _found_built(loader: ExtensionFileLoader, fullname: str, path: str) -> None:
    """Cython and mypyc leave a build that Python prefers to its source, however stale."""
    _new_built_loader(loader, fullname, path)
    tail = "/" + fullname.replace(".", "/")
    for watched in WATCHED:
        if f"/{watched}".endswith((f"{tail}.py", f"{tail}.pyx")):
            source = ROOT + watched
            if not os.path.exists(source) or os.path.getmtime(path) < os.path.getmtime(source):
                record("namesake", watched, fullname, relative(path), "(compiled)")


def _note_namesake(module: str, path: str) -> None:
    tail = "/" + module.replace(".", "/") + ("/__init__.py" if "/__init__." in path else ".py")
    for watched in WATCHED:
        if f"/{watched}".endswith(tail):
            _compare(watched, module, path)


def _note_data(package: str, folder: str) -> None:
    """A package reads its data from beside its modules, wherever those were loaded from."""
    for watched in DATA:
        parts, depth = watched.split("/"), package.count(".") + 1
        for start in range(len(parts) - depth):
            ours = os.path.join(ROOT, *parts[: start + depth], "__init__.py")
            if ".".join(parts[start : start + depth]) == package and os.path.exists(ours):
                module = ".".join(part.replace(".", "_") for part in parts[start:])
                _compare(watched, module, os.path.join(folder, *parts[start + depth :]))


def _compare(watched: str, module: str, path: str) -> None:
    """An equal copy does no harm. `pip install .` in the test command makes one."""
    place = relative(path)
    if place in WATCHED or (watched, place) in _seen:
        return
    _seen.add((watched, place))
    theirs = _bytes_of(path)
    if theirs is not None and theirs != _bytes_of(ROOT + watched):
        record("namesake", watched, module, place, theirs[:FIELD_LIMIT].decode("latin-1"))


def _bytes_of(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def _adapt_once_loaded(loader: SourceFileLoader) -> None:
    def load_and_adapt(module: ModuleType) -> None:
        del loader.exec_module
        loader.exec_module(module)
        if loader.name == "unittest":
            from .unittest_adapter import adapt
        else:
            from .django_adapter import adapt
        adapt(module)

    loader.exec_module = load_and_adapt  # type: ignore[method-assign]


SourceFileLoader.__init__ = _found  # type: ignore[assignment]
ExtensionFileLoader.__init__ = _found_built  # type: ignore[assignment]
if SETTINGS["cover"]:
    __import__(f"{__package__}.lines")
