"""A `.git` of the workspace's own, so that git works there and never touches the user's.

It has no remote, hook or setting of theirs. Tests get the checkout's history, read-only. An agent
gets one commit that holds what it can see, since history may hold what it must not.
"""

import os
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from shippies.git import Git, nul_separated
from shippies.store import Store
from shippies.workspace.slot import remove

OBJECTS = ".git/borrowed"
CONFIG = """\
[core]
repositoryformatversion = {version}
[user]
name = Shippies
email = shippies@localhost
[gc]
auto = 0
"""


@dataclass(frozen=True)
class Repository:
    objects: Path
    files: Mapping[str, bytes]
    commits: bool
    """Whether the edits are committed, or only staged."""

    def install(
        self, folder: Path, edited: Collection[str], foreign: Collection[str], *, link: bool
    ) -> None:
        """`link` is for where the objects cannot be mounted."""
        for name in ("refs", "objects/info", "info"):
            (folder / ".git" / name).mkdir(parents=True)
        for name, data in self.files.items():
            (folder / ".git" / name).write_bytes(data)
        # A rule such as `.venv/` does not match a link to a folder.
        with (folder / ".git/info/exclude").open("ab") as rules:
            rules.writelines(os.fsencode(f"\n/{path}") for path in foreign)
        if edited:
            git = Git(folder).without_config()
            git = git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{self.objects}"')
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            # It fails for a path in a submodule. The workspace is right all the same.
            git(*update, stdin=nul_separated(list(edited)), ok=(0, 128))
            if self.commits:
                # `git commit` would first read every file.
                tree = git.line("write-tree")
                head = git("commit-tree", "-p", "HEAD", "-m", "Earlier steps", tree)
                (folder / ".git/packed-refs").write_bytes(head.strip() + b" refs/heads/main\n")
        (folder / ".git/objects/info/alternates").write_text("../borrowed\n")
        if link:
            (folder / OBJECTS).symlink_to(self.objects)


def common_folder(root: Path) -> Path:
    """The user's `.git`. For a linked worktree it is in another checkout."""
    return (root / Git(root).line("rev-parse", "--git-common-dir")).resolve()


def with_history(root: Path, common: Path) -> Repository:
    git = Git(root)
    head = git.line("symbolic-ref", "-q", "HEAD", ok=(0, 1))
    kinds = ("refs/heads", "refs/tags", "refs/remotes")
    sha256 = git.line("rev-parse", "--show-object-format") == "sha256"
    extension = "[extensions]\nobjectformat = sha256\n" if sha256 else ""
    files = {
        "HEAD": os.fsencode(f"ref: {head}\n") if head else git("rev-parse", "HEAD"),
        "config": (CONFIG.format(version=int(sha256)) + extension).encode(),
        "packed-refs": git("for-each-ref", "--format=%(objectname) %(refname)", *kinds),
        **_index(git, "update-index", "-z", "--index-info", stdin=git("ls-files", "-sz")),
    }
    for name in ("shallow", "info/exclude"):
        if (common / name).exists():
            files[name] = (common / name).read_bytes()
    return Repository(common / "objects", files, commits=False)


def without_history(store: Store, commit: str, pool: Path) -> Repository:
    tree = store.git.line("rev-parse", f"{commit}^{{tree}}")
    head = store.root_commit(tree, "Base\n").encode()
    objects = pool / tree
    with store.lock("objects"):
        if not objects.exists():
            draft = pool / "draft"
            remove(draft)
            (draft / "pack").mkdir(parents=True)
            store.git("pack-objects", "-q", "--revs", "--window=0", f"{draft}/pack/p", stdin=head)
            draft.rename(objects)
        os.utime(objects)
    files = {"HEAD": b"ref: refs/heads/main\n", "config": CONFIG.format(version=0).encode()}
    files["packed-refs"] = head + b" refs/heads/main\n"
    return Repository(objects, files | _index(store.git, "read-tree", tree), commits=True)


def _index(git: Git, *args: str, stdin: bytes = b"") -> dict[str, bytes]:
    """The index that this command builds from nothing."""
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        git.using(GIT_INDEX_FILE=index)("-c", "core.splitIndex=false", *args, stdin=stdin)
        return {"index": index.read_bytes()} if index.exists() else {}
