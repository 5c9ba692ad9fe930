"""The private git repository that holds every tree of a checkout's runs, as commits.

It holds working-tree bytes: no filter or line-end conversion applies. Commits have a fixed author
and date, so the same work has the same id in every run and on every machine.
"""

import fcntl
import hashlib
import io
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from platformdirs import user_state_path

from shippies.checkout import working_tree
from shippies.git import Git, nul_separated
from shippies.tree import LARGEST_FILE, Edits, File, Tree

SIGNATURE = "Shippies <shippies@localhost> 0 +0000"
RAW_BYTES = b"* -text -eol -filter -ident -working-tree-encoding !diff\n"
ABSENT = "000000"
STREAMED = ("-c", f"core.bigFileThreshold={LARGEST_FILE}")
LEFT_BY_KILLS = ("**/*.lock", "fast_import_crash_*", "objects/pack/*.keep", "objects/pack/.tmp-*")


def state_home() -> Path:
    """The folder that holds the stores of all checkouts."""
    return Path(os.environ.get("SHIPPIES_HOME") or user_state_path("shippies")).resolve()


@contextmanager
def _locked(folder: Path, name: str, how: int) -> Iterator[int]:
    with (folder / f"{name}.lock").open("w") as file:
        fcntl.flock(file, how)
        yield file.fileno()


def unused(folder: Path) -> AbstractContextManager[int]:
    """Have the store in `folder` to ourselves. Raises `BlockingIOError` while it is in use."""
    return _locked(folder, "pruning", fcntl.LOCK_EX | fcntl.LOCK_NB)


class Store:
    """Safe to call from several threads and processes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = state_home() / f"{root.name}-{hashlib.sha256(bytes(root)).hexdigest()[:12]}"
        # The store holds untracked files too, which are for their owner's eyes only.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.git = Git(self.folder).without_config().using(GIT_DIR=self.folder / "git")
        self._listed: tuple[str, Tree] | None = None
        self._listing = threading.Lock()
        self.tree = lru_cache(maxsize=64)(self._tree)
        # The reader, the editor, the guards and the gate each ask for a group's few files.
        self.edits = lru_cache(maxsize=256)(self._edits)
        self._blob = lru_cache(maxsize=1024)(lambda blob: next(self._blobs([blob])))
        self._files = WeakValueDictionary[tuple[str, str], File]()
        """By mode and id. Each tree of a run holds the earlier steps' files, and shares them."""
        if not (self.folder / "git").exists():
            self._create()

    def _create(self) -> None:
        """Under another name first, so that a kill or a full disk leaves no half-made one."""
        with self.lock("index") as lock:
            if (self.folder / "git").exists():
                return
            (self.folder / ".gitignore").write_text("*\n")  # A home may be inside a checkout.
            draft = self.folder / "git.new"
            shutil.rmtree(draft, ignore_errors=True)
            git = replace(self.git, locks=(lock,)).using(GIT_DIR=draft)
            # The same work must have the same id, whichever hash this git would choose.
            git("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
            git("config", "core.compression", "1")
            File(RAW_BYTES).write(draft / "info/attributes")
            draft.rename(self.folder / "git")

    def lock(self, name: str, how: int = fcntl.LOCK_EX) -> AbstractContextManager[int]:
        """A lock between processes, which the system drops if its holder dies."""
        return _locked(self.folder, name, how)

    def in_use(self) -> AbstractContextManager[int]:
        """Nothing is pruned meanwhile: no commit, workspace or run."""
        return self.lock("pruning", fcntl.LOCK_SH)

    def snapshot(self) -> str:
        """Commit the checkout as the user sees it. Our own index remembers what is unchanged."""
        # Not in the middle of an `apply`.
        with self.lock("checkout", fcntl.LOCK_SH), self.lock("index") as lock:
            present = working_tree(self.root).listing
            git = Git(self.root, self.git.env, (lock,)).using(GIT_WORK_TREE=self.root)
            (self.folder / "git/index.lock").unlink(missing_ok=True)  # Left by a killed run.
            known = git.fields("ls-files", "-z")
            if gone := [path for path in known if path not in present]:
                git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(gone))
            # Streaming a first snapshot into one pack is far faster than a file for each object.
            pack = STREAMED if known else ("-c", "core.bigFileThreshold=1")
            add = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            git(*pack, *add, stdin=nul_separated(list(present)))
            tree = git.line("write-tree")
        return self.root_commit(tree)

    def root_commit(self, tree: str, message: str = "") -> str:
        text = f"tree {tree}\nauthor {SIGNATURE}\ncommitter {SIGNATURE}\n\n{message}"
        return self.git.line("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())

    def commit(self, parent: str, edits: Edits) -> str:
        """A child of `parent`. It costs the size of the edits, not of the tree."""
        if not edits:
            return parent
        head = f"commit refs/new\nmark :1\ncommitter {SIGNATURE}\ndata 0\nfrom {parent}\n"
        stream = [head.encode()]
        stream += [b"D %s\n" % _quoted(path) for path, file in edits.items() if file is None]
        for path, file in edits.items():
            if file:
                self._files[file.mode, _blob_id(file.data)] = file
                stream.append(b"M %s inline %s\n" % (file.mode.encode(), _quoted(path)))
                stream.append(b"data %d\n%s\n" % (len(file.data), file.data))
        stream.append(b"\nget-mark :1\nreset refs/new\n\n")
        return self.git.line("fast-import", "--quiet", stdin=b"".join(stream))

    def _tree(self, commit: str) -> Tree:
        # Only the first tree is listed in full. The others are told by how they differ from it.
        with self._listing:
            if self._listed is None:
                self._listed = commit, self._list(commit)
        first, tree = self._listed
        return tree.after(self.edits(first, commit))

    def _list(self, commit: str) -> Tree:
        modes, blobs, sizes = dict[str, str](), dict[str, str](), dict[str, int]()
        for row in self.git.fields("ls-tree", "-r", "-l", "-z", commit):
            facts, _, path = row.partition("\t")
            mode, _, blobs[path], size = facts.split()
            modes[path], sizes[path] = sys.intern(mode), int(size)

        def fetch(paths: Sequence[str]) -> Iterable[bytes]:
            ids = [blobs[path] for path in paths]
            return self._blobs(ids) if len(ids) > 1 else map(self._blob, ids)

        return Tree(modes, fetch, sizes=sizes)

    def copy_out(self, commit: str, path: str, target: Path) -> None:
        """Fill `target` with a file that is too large to hold in memory."""
        with target.open("wb") as file:
            self.git(*STREAMED, "cat-file", "blob", f"{commit}:{path}", into=file)

    def _blobs(self, ids: Sequence[str]) -> Iterator[bytes]:
        output = io.BytesIO(
            self.git("cat-file", "--batch", "--buffer", stdin="\n".join(ids).encode())
        )
        for _ in ids:
            yield output.read(int(output.readline().split()[2]))
            output.read(1)

    def _edits(self, old: str, new: str) -> Edits:
        """What turns one commit into the other."""
        fields = self.git.fields("diff-tree", "-r", "-z", old, new) if old != new else []
        keys = {
            sys.intern(path): (facts.split()[1], facts.split()[3])
            for facts, path in zip(fields[::2], fields[1::2], strict=True)
        }
        files = {key: self._files.get(key) for key in keys.values()}
        unread = [key for key, file in files.items() if not file and key[0] != ABSENT]
        blobs = self._blobs([blob for _, blob in unread]) if unread else ()
        for key, data in zip(unread, blobs, strict=True):
            files[key] = self._files[key] = File(data, key[0])
        return {path: files[key] for path, key in keys.items()}

    def diff(self, old: str, new: str, *options: str) -> bytes:
        """A patch, as `git diff` prints it."""
        return self.git("diff-tree", "-r", "-p", "-M", old, new, *options)

    def keep_only(self, commits: Iterable[str], lock: int) -> None:
        """Drop what neither these commits nor the last snapshot need. `lock` is from `unused`."""
        folder, git = self.folder / "git", replace(self.git, locks=(lock,))
        for pattern in LEFT_BY_KILLS:
            for file in list(folder.glob(pattern)):
                file.unlink()
        old = set(git.line("for-each-ref", "--format=%(refname:lstrip=2)", "refs/keep").split())
        new = set(commits)
        changes = [f"delete refs/keep/{commit}\n" for commit in old - new]
        changes += [f"create refs/keep/{commit} {commit}\n" for commit in new - old]
        git("update-ref", "--stdin", stdin="".join(changes).encode())
        git("pack-refs", "--all")
        git("repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index")
        git("prune")

    def forget_snapshot(self) -> None:
        """The next one reads every file again."""
        (self.folder / "git/index").unlink(missing_ok=True)


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
