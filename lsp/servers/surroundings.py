"""Where a language server works: a copy of the tree, and a sandbox around it."""

import os
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from lsp.servers.connection import Launch
from shippies.sandbox import Access, toolchain
from shippies.sandbox.launch import choose_isolation, launcher
from shippies.sandbox.policy import View
from shippies.scope import directory
from shippies.store import state_home
from shippies.tree import LINK, File, Tree
from shippies.workspace.surroundings import in_home, link_into_home

PACKAGE_NAME = re.compile(rb'"name"\s*:\s*"((?:@\w[\w.-]*/)?\w[\w.-]*)"')
TOOLCHAINS = ("NODE_PATH", "GOROOT", "GOMODCACHE", "RUSTUP_HOME")
"""The variables that name folders with no secret in them."""


def copy(tree: Tree, paths: Sequence[str], root: Path, folder: Path) -> list[Path]:
    """Gives the `node_modules` of the checkout `root` into which the copy has links."""
    folder.mkdir()
    packages = {}
    for path, data in tree.scan(path for path in paths if tree.mode(path) != LINK):
        File(data).write(folder / path)
        if Path(path).name == "package.json":
            packages[directory(path)] = data
    installed = [root / package / "node_modules" for package in packages]
    installed = [modules for modules in installed if modules.is_dir()]
    for modules in installed:
        if not (link := folder / modules.relative_to(root)).exists():
            _mirror(modules, link, root, folder)
    # A monorepo's packages import each other by name, installed or not.
    for package, data in packages.items():
        if name := PACKAGE_NAME.search(data):
            link = folder / "node_modules" / name[1].decode()
            if not (link.parent.is_symlink() or os.path.lexists(link)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(folder / package)
    return installed


def _mirror(installed: Path, link: Path, root: Path, folder: Path) -> None:
    """Link each installed package. One that is a link into the checkout leads into the copy."""
    link.mkdir()
    for entry in installed.iterdir():
        target = entry.resolve()
        if entry.name.startswith("@") and not entry.is_symlink():
            _mirror(entry, link / entry.name, root, folder)
        elif target.is_relative_to(root) and "node_modules" not in target.relative_to(root).parts:
            (link / entry.name).symlink_to(folder / target.relative_to(root))
        elif not entry.name.startswith("."):
            (link / entry.name).symlink_to(target)


@asynccontextmanager
async def confined(launch: Launch, root: Path, installed: list[Path]) -> AsyncIterator[Launch]:
    """As for a model's code: a server runs what it finds in the tree, which a model may write."""
    tools = in_home((*toolchain.TOOLS, *toolchain.CACHES))
    named = [Path(launch.env[name]) for name in TOOLCHAINS if name in launch.env]
    programs = toolchain.installations(map(Path, os.get_exec_path(launch.env)))
    view = View(
        Access("model"),
        folder=launch.folder,
        root=launch.folder,
        private=launch.folder.parent,
        hidden=[*toolchain.homes(), state_home(), root.resolve()],
        readable=[*programs, *tools, *installed, *(p for p in named if not toolchain.is_broad(p))],
        writable=[],
        cached=[],
        borrowed={},
        layered={},
    )
    for folder in (view.tmp, view.home, view.scratch):
        folder.mkdir()
    link_into_home(view, tools)
    env = {**launch.env, "HOME": str(view.home), "TMPDIR": str(view.scratch)}
    env.pop("GOCACHE", None)
    program, *arguments = launch.command
    command = (shutil.which(program) or program, *arguments)
    async with launcher(choose_isolation(), view, env) as start:
        yield replace(launch, command=command, env=env, sandbox=start.argv, fds=start.fds)
