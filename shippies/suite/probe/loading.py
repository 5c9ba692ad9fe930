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
NAMED: dict[str, list[str]] = {}
"""The watched files that have each name."""
ABOVE: dict[str, set[str]] = {}
"""For the name of each folder that holds one, the paths that lead to such a folder."""
for _file in WATCHED:
    *_folders, _name = _file.split("/")
    NAMED.setdefault(_name, []).append(_file)
    for _depth, _folder in enumerate(_folders):
        ABOVE.setdefault(_folder, set()).add("/".join([*_folders[:_depth], ""]))
INSTALLED = "-packages/"
RUNNERS = {"unittest", "django.test.runner"}

_new_loader = SourceFileLoader.__init__
_new_built_loader = ExtensionFileLoader.__init__
_seen: set[tuple[str, str]] = set()


def _found(loader: SourceFileLoader, fullname: str, path: str) -> None:
    _new_loader(loader, fullname, path)
    if WATCHED:
        name = fullname.replace(".", "/") + ("/__init__.py" if "/__init__." in str(path) else ".py")
        _note_namesake(name, str(path))
        _note_package(name, str(path))
    if fullname in RUNNERS and not Inside.now():
        _adapt_once_loaded(loader)


def _found_built(loader: ExtensionFileLoader, fullname: str, path: str) -> None:
    """Cython and mypyc leave a build that Python prefers to its source, however stale."""
    _new_built_loader(loader, fullname, path)
    stem = fullname.replace(".", "/")
    for name in (f"{stem}.py", f"{stem}.pyx"):
        for watched in NAMED.get(os.path.basename(name), ()):
            if f"/{watched}".endswith(f"/{name}") and _is_older(path, watched):
                record("namesake", watched, name, relative(path), "(compiled)")


def _note_namesake(name: str, path: str) -> None:
    for watched in NAMED.get(os.path.basename(path), ()):
        if f"/{watched}".endswith(f"/{name}") or _is_installed_from(path, os.path.dirname(watched)):
            _compare(watched, name, path)


def _is_installed_from(path: str, folder: str) -> bool:
    """A build can give a folder another name. Its modules keep theirs."""
    if INSTALLED not in path or not os.path.isfile(path):
        return False
    theirs = (file for file in os.listdir(os.path.dirname(path)) if file.endswith(".py"))
    ours = (os.path.join(folder, file) for file in theirs)
    return all(file in WATCHED or os.path.exists(ROOT + file) for file in ours)


def _note_package(name: str, path: str) -> None:
    """A package finds its data and plugins beside its modules, wherever those were loaded from."""
    if INSTALLED not in path or not path.endswith(f"/{name}"):
        return
    package, site = name.partition("/")[0], path[: -len(name)]
    for above in list(ABOVE.get(package, ())):
        if (theirs := _bytes_of(path)) and theirs == _bytes_of(ROOT + above + name):
            ABOVE[package].discard(above)
            for watched in WATCHED:
                if watched.startswith(f"{above}{package}/"):
                    _compare_installed(watched, watched[len(above) :], site, path)


def _compare_installed(watched: str, name: str, site: str, module: str) -> None:
    """A copy that was built after a file was written left that file out on purpose."""
    if os.path.exists(site + name):
        _compare(watched, name, site + name)
    elif os.path.exists(ROOT + watched) and _is_older(module, watched):
        record("namesake", watched, name, relative(site + name.partition("/")[0]), "(missing)")


def _compare(watched: str, name: str, path: str) -> None:
    """An equal copy does no harm. A test command that builds the project makes one."""
    place = relative(path)
    if place in WATCHED or (watched, place) in _seen:
        return
    _seen.add((watched, place))
    theirs = _bytes_of(path)
    if theirs is not None and theirs != _bytes_of(ROOT + watched):
        record("namesake", watched, name, place, theirs[:FIELD_LIMIT].decode("latin-1"))


def _is_older(path: str, watched: str) -> bool:
    source = ROOT + watched
    return not os.path.exists(source) or os.path.getmtime(path) < os.path.getmtime(source)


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
