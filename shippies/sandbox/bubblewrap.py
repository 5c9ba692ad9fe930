"""A view as bubblewrap's arguments. Only layers need more than version 0.8."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from shippies.sandbox.policy import TEMPORARY, View
from shippies.sandbox.toolchain import links_to

NAMESPACES = ("--die-with-parent", "--unshare-pid", "--unshare-ipc")
TRIAL = (*NAMESPACES, "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")


@dataclass(frozen=True)
class Mount:
    kind: Literal["ro-bind", "bind", "layer", "tmpfs", "symlink", "dev", "proc"]
    target: Path
    source: Path | None = None

    @property
    def shows_host(self) -> bool:
        return self.source == self.target


def program() -> str:
    return shutil.which("bwrap") or "bwrap"


def fault(*options: str) -> str | None:
    """Why bubblewrap cannot run here, if it cannot."""
    try:
        done = subprocess.run([program(), *TRIAL, *options, "true"], capture_output=True)
    except OSError:
        return "bubblewrap is not installed"
    return done.stderr.decode(errors="replace").strip() if done.returncode else None


def can_layer(source: Path, state: Path) -> bool:
    """It depends on bubblewrap's version, on the kernel and on both file systems."""
    with tempfile.TemporaryDirectory(dir=state) as folder:
        return fault(*_layer(source, source, Path(folder))) is None


def command(view: View, hosts: Path | None = None) -> list[str]:
    """`hosts` stands in for /etc/hosts."""
    extra = [Mount("ro-bind", Path("/etc/hosts").resolve(), hosts)] if hosts else []
    argv = [program(), *NAMESPACES, "--chdir", str(view.root)]
    if not view.access.online:
        argv.append("--unshare-net")
    if view.access.trust != "user":
        argv += ["--cap-drop", "ALL"]
    for number, mount in enumerate(_mounts(view, extra)):
        if mount.kind == "layer" and mount.source:
            name = f"{number}-{mount.target.name}"
            argv += _layer(mount.source, mount.target, view.private / "layers" / name)
            continue
        # A socket or a PATH entry may be gone by the time that bubblewrap looks for it.
        option = f"--{mount.kind}-try" if mount.shows_host else f"--{mount.kind}"
        argv += [option, *([str(mount.source)] if mount.source else []), str(mount.target)]
    return argv


def _layer(source: Path, target: Path, folder: Path) -> list[str]:
    upper, work = folder / "upper", folder / "work"
    upper.mkdir(parents=True, exist_ok=True)
    work.mkdir(exist_ok=True)
    return ["--overlay-src", str(source), "--overlay", str(upper), str(work), str(target)]


def _mounts(view: View, extra: Iterable[Mount]) -> list[Mount]:
    """Parents first, and without those that would change nothing."""
    around = [mount for mount in _around(view) if not mount.target.is_relative_to(view.root)]
    own = [Mount("bind", view.root, view.folder)]
    own += [Mount("ro-bind", view.root / at, path) for at, path in view.borrowed.items()]
    own += [Mount("layer", view.root / at, path) for at, path in view.layered.items()]
    own += _shown("bind", [view.home, view.scratch])
    wanted = {mount.target: mount for mount in (*around, *own, *extra)}
    kept: dict[Path, Mount] = {}
    for target in sorted(wanted, key=lambda path: len(path.parts)):
        if _matters(wanted[target], _above(target, kept)):
            kept[target] = wanted[target]
    if not view.access.reaches_sockets:
        named = [path.resolve() for path in view.access.sockets]
        for path in _host_sockets():
            above = _above(path, kept)
            if above and above.shows_host and not any(map(path.is_relative_to, named)):
                kept[path] = Mount("ro-bind", path, Path(os.devnull))
    return list(kept.values())


def _above(path: Path, mounts: dict[Path, Mount]) -> Mount | None:
    return next((mounts[parent] for parent in path.parents if parent in mounts), None)


def _matters(mount: Mount, above: Mount | None) -> bool:
    visible = above is not None and above.shows_host
    if mount.kind == "tmpfs":
        return visible
    if mount.kind == "symlink" or mount.shows_host:
        return not visible or mount.kind in ("bind", "layer")
    return True


def _around(view: View) -> Iterator[Mount]:
    """Of two mounts for one path, the later wins."""
    yield from _shown("ro-bind", [*view.system, *view.readable])
    yield from _shown("layer", view.cached)
    yield from (Mount("tmpfs", path) for path in view.hidden if path.is_dir())
    yield from _shown("bind", view.writable)
    yield from _shown("ro-bind", view.access.sockets)
    if view.access.reaches_sockets:
        sockets = [
            path for path in _host_sockets() if not any(map(path.is_relative_to, view.hidden))
        ]
        yield from _shown("ro-bind", [*sockets, Path("/var/run")])
    yield Mount("dev", Path("/dev"))
    yield Mount("proc", Path("/proc"))
    yield from (Mount("bind", path.resolve(), view.tmp) for path in TEMPORARY if path.is_dir())


def _shown(kind: Literal["ro-bind", "bind", "layer"], paths: Iterable[Path]) -> Iterator[Mount]:
    for path in filter(os.path.exists, paths):
        real, links = links_to(path)
        yield from (Mount("symlink", link, link.readlink()) for link in links)
        yield Mount(kind, real, real)


def _host_sockets() -> list[Path]:
    """The unix sockets that are bound on this machine. A read-only mount does not close them."""
    with suppress(OSError), open("/proc/net/unix", errors="surrogateescape") as table:
        names = {line.rstrip("\n").split(maxsplit=7)[-1] for line in table}
        paths = (Path(name) for name in names if name.startswith("/") and os.path.exists(name))
        return sorted(path.resolve() for path in paths if path.is_socket())
    return []
