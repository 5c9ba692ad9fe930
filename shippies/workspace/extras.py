"""What a lease holds besides its commit, and whether each part is copied, borrowed or linked."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from shippies.scope import folders_of, lineage
from shippies.workspace.survey import Original, Survey, is_cache

PACKAGES = ".shippies/node_modules"
"""Where in a `node_modules` made of links the real one is."""


@dataclass(frozen=True)
class Extras:
    """Every key is a path in the workspace."""

    copies: Mapping[str, Original] = field(default_factory=dict)
    folders: Collection[str] = ()
    links: Mapping[str, Path] = field(default_factory=dict)
    borrowed: Mapping[str, Path] = field(default_factory=dict)
    layered: Mapping[str, Path] = field(default_factory=dict)


def arrange(
    found: Survey, made: Collection[str], can_layer: Callable[[Path], bool], mounts: bool
) -> Extras:
    """`made` are the commit's own changes, which win over whatever is in their way."""
    files, occupied = set(made), folders_of(made)

    def is_free(path: str) -> bool:
        return path not in occupied and files.isdisjoint(lineage(path))

    def parts(at: str, source: Path) -> Iterator[tuple[str, Path]]:
        if is_free(at):
            yield at, source
        elif at in occupied and source.is_dir():
            for child in source.iterdir():
                if not child.is_symlink():
                    yield from parts(f"{at}/{child.name}", child)

    links, borrowed, layered = dict[str, Path](), dict[str, Path](), dict[str, Path]()
    for whole in (found.large | found.environments).items():
        for at, source in parts(*whole):
            is_node = Path(at).name == "node_modules"
            if at in found.environments and not is_node:
                borrowed[at] = source
            elif can_layer(source):
                layered[at] = source
            elif is_node:
                borrowed[f"{at}/{PACKAGES}"] = source
                links |= _package_links(at, source, Path(PACKAGES))
            elif not is_cache(source):  # A cache is better empty than read-only.
                borrowed[at] = source
    copies = {path: file for path, file in found.ignored.items() if is_free(path)}
    folders = [folder for folder in found.folders if is_free(folder)]
    if not mounts:
        links |= borrowed
    return Extras(copies, folders, links, borrowed, layered)


def _package_links(at: str, folder: Path, real: Path) -> dict[str, Path]:
    """A `node_modules` made of links, in which tools can make their cache folders.

    A link is copied as it is, so that one to a package of the monorepo leads into the workspace.
    """
    links: dict[str, Path] = {}
    for entry in folder.iterdir():
        path = f"{at}/{entry.name}"
        if entry.is_symlink():
            links[path] = entry.readlink()
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            links |= _package_links(path, entry, ".." / real / entry.name)
        elif not entry.name.startswith((".cache", ".vite", ".tmp", ".shippies")):
            links[path] = real / entry.name
    return links
