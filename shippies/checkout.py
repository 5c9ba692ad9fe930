"""Reading the user's checkout, as the user sees it."""

import os
import stat
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from shippies.errors import Refused, Unavailable
from shippies.git import Git, nul_separated
from shippies.scope import directory, lineage
from shippies.tree import EXECUTABLE, LINK, REGULAR, Tree


def find_root(folder: Path) -> Path:
    try:
        return Path(Git(folder).line("rev-parse", "--show-toplevel"))
    except Unavailable as error:
        raise Refused(f"{folder.resolve()} is not in a git checkout ({error}).") from None


def mode_of(path: str | Path) -> str | None:
    """The git mode of a file or link on disk. Anything else has none."""
    return _mode_and_size(path)[0]


def _mode_and_size(path: str | Path) -> tuple[str | None, int]:
    try:
        facts = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None, 0
    if stat.S_ISREG(facts.st_mode):
        return EXECUTABLE if facts.st_mode & stat.S_IXUSR else REGULAR, facts.st_size
    return LINK if stat.S_ISLNK(facts.st_mode) else None, facts.st_size


def read_file(path: str | Path, mode: str) -> bytes:
    if mode == LINK:
        return os.fsencode(os.readlink(path))
    with open(path, "rb", buffering=0) as file:
        return file.read()


def ignored_files(root: Path, paths: Sequence[str]) -> list[str]:
    """Those of `paths` that are on disk, though in no tree of ours."""
    present = [path for path in paths if mode_of(root / path)]
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
    return Git(root).fields(*listing, *present) if present else []


def would_ignore(git: Git, paths: Sequence[str], *options: str) -> list[str]:
    """Those of `paths` that the ignore rules cover, whether or not they exist."""
    # This command refuses literal pathspecs. After `./`, no name is read as a pathspec's magic.
    git = git.using(GIT_LITERAL_PATHSPECS="0")
    asked = nul_separated([f"./{path}" for path in paths])
    found = git.fields("check-ignore", *options, "-z", "--stdin", stdin=asked, ok=(0, 1))
    return [path.removeprefix("./") for path in found]


def not_checked_out(root: Path) -> list[str]:
    """The tracked files that a sparse checkout leaves out."""
    git = Git(root)
    if git.line("config", "--bool", "core.sparseCheckout", ok=(0, 1)) != "true":
        return []
    skipped = (row[2:] for row in git.fields("ls-files", "-t", "-z") if row.startswith("S "))
    return [path for path in skipped if not os.path.lexists(root / path)]


def in_other_repository(root: Path, path: str) -> bool:
    return any(os.path.exists(root / above / ".git") for above in lineage(path) if above != ".")


def working_tree(root: Path) -> Tree:
    """Tracked and untracked files, less ignored ones, submodules and nested repositories."""

    @cache
    def is_real(folder: str) -> bool:
        # The index may still list files under a folder that has since become a link.
        return folder == "." or (is_real(directory(folder)) and not os.path.islink(root / folder))

    listing, sizes = dict[str, str](), dict[str, int]()
    for name in Git(root).fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"):
        mode, size = _mode_and_size(f"{root}/{name}")
        if mode and is_real(directory(name)):
            listing[name], sizes[name] = mode, size

    def fetch(paths: Sequence[str]) -> list[bytes]:
        return [read_file(f"{root}/{path}", listing[path]) for path in paths]

    return Tree(listing, fetch, folder=root, sizes=sizes)
