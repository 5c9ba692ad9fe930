"""The git remote through which commits and logs travel, under refs of our own."""

import os
import re
import threading
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from coordinator.journal import Run
from shippies.errors import Refused, Unavailable
from shippies.git import Git, nul_separated
from shippies.store import SIGNATURE, Store

BASE = "base"
LOGIN = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@", re.IGNORECASE)
NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "force"}
"""git runs apart from the terminal, so it would wait for an answer for ever."""
NO_STALLS = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "120"}
MOST_NAMED, MOST_DELETED = 5, 500
CONNECTIONS = threading.Semaphore(8)
"""By default an SSH server starts to drop logins when ten are under way."""
PAUSES = (1, 4)
"""Seconds before each further try. A push that had arrived after all is then up to date."""


def locate(root: Path, given: str) -> str:
    """The URL or absolute path that `--remote` means. It may name a remote of the checkout."""
    named = Git(root).line("config", "--get", f"remote.{given}.url", ok=(0, 1, 2))
    url = named or given
    if LOGIN.match(url):
        raise Refused(
            "The remote's URL holds a login, which would be stored with the run. "
            "Give the URL without it, and log in through a git credential helper or SSH."
        )
    if ":" in url.partition("/")[0] and not url.startswith("-"):
        return url
    path = ((root if named else Path.cwd()) / url).resolve()
    if not path.exists():
        raise Refused(f"--remote {given} is no URL, no folder and no remote of this checkout.")
    return str(path)


def remote_id(run: Run) -> str:
    """A run's own id is unique in its checkout only."""
    return f"{run.id}-{int(run.state.created * 1000):x}"


def require_public(store: Store, base: str) -> None:
    """A base holds the working tree as it is, so it may hold what git would never push."""
    paths = list(store.tree(base).paths)
    _refuse(set(paths) - set(Git(store.root).fields("ls-files", "-z")), "are untracked")
    require_unfiltered(store, paths)


def require_unfiltered(store: Store, paths: list[str]) -> None:
    ask = ("check-attr", "-z", "--stdin", "filter")
    fields = Git(store.root).fields(*ask, stdin=nul_separated(paths))
    filters = dict(zip(fields[::3], fields[2::3], strict=True))
    filtered = [path for path, name in filters.items() if name not in ("unspecified", "unset")]
    _refuse(filtered, "would bypass their git filter")


def _refuse(paths: Collection[str], cause: str) -> None:
    if paths:
        names = ", ".join(sorted(paths)[:MOST_NAMED]) + ", …" * (len(paths) > MOST_NAMED)
        raise Refused(
            f"Workers get the whole tree through the remote, but these files {cause}: {names}. "
            "Track or ignore what is untracked, or pass --push-all to push them as they are."
        )


class Remote:
    """One run's refs. Each job has one, on a commit whose only file is the job's log.

    That commit's other parents are the commits that the log names, so they travel with it.
    """

    def __init__(self, store: Store, url: str, run: str) -> None:
        self._store, self._url, self._prefix = store, url, f"refs/shippies/{run}/"
        # Unlike the store's own git, this one reads the user's settings, which hold their logins.
        self._git = Git(store.folder).using(GIT_DIR=store.folder / "git", **NO_PROMPTS, **NO_STALLS)
        self._kept: set[str] = set()
        self._keeping = threading.Lock()

    def tips(self, name: str = "*") -> dict[str, str]:
        rows = os.fsdecode(self._call("ls-remote", self._url, self._prefix + name)).splitlines()
        return {ref.removeprefix(self._prefix): tip for tip, ref in map(str.split, rows)}

    def push(self, name: str, commit: str, old: str = "") -> None:
        """It fails unless the ref is at `old`, which stops a worker that has been replaced."""
        ref = self._prefix + name
        lease = f"--force-with-lease={ref}:{old}"
        self._call("push", "--quiet", "--no-signed", lease, self._url, f"{commit}:{ref}")

    def fetch(self, *names: str) -> None:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--stdin")
        refs = "".join(f"{self._prefix}{name}\n" for name in names)
        self._call("fetch", *options, self._url, stdin=refs.encode())

    def delete(self, names: Collection[str]) -> None:
        refs = [f":{self._prefix}{name}" for name in self.tips() if name in names]
        for start in range(0, len(refs), MOST_DELETED):
            some = refs[start : start + MOST_DELETED]
            self._call("push", "--quiet", "--no-signed", self._url, *some)

    def keep(self, commits: Collection[str]) -> None:
        """git fetches again all that no local ref reaches. Pruning drops these refs."""
        with self._keeping:
            for commit in set(commits) - self._kept:
                self._store.git("update-ref", f"refs/keep/{commit}", commit)
                self._kept.add(commit)

    def write(self, name: str, old: str, lines: Sequence[bytes], commits: Sequence[str]) -> str:
        """Replace a job's log, and return the new tip."""
        first, *others = dict.fromkeys(filter(None, [old, *commits]))
        parents = "".join([f"from {first}\n", *(f"merge {other}\n" for other in others)])
        log = b"\n".join(lines)
        head = f"commit refs/new\nmark :1\ncommitter {SIGNATURE}\ndata 0\n{parents}deleteall\n"
        body = b"M 100644 inline log\ndata %d\n%s\n" % (len(log), log)
        stream = head.encode() + body + b"\nget-mark :1\nreset refs/new\n\n"
        tip = self._store.git.line("fast-import", "--quiet", stdin=stream)
        self.push(name, tip, old)
        return tip

    def read(self, tip: str) -> list[bytes]:
        return self._store.git("cat-file", "blob", f"{tip}:log").split(b"\n")

    def _call(self, *args: str, stdin: bytes = b"") -> bytes:
        pauses = list(PAUSES)
        while True:
            try:
                with CONNECTIONS:
                    return self._git(*args, stdin=stdin)
            except Unavailable as error:
                if not pauses or "(stale info)" in str(error):
                    raise Unavailable(f"The remote {self._url} cannot be used: {error}") from None
            time.sleep(pauses.pop(0))
