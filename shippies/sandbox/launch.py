"""Choosing the isolation, and starting a command under it."""

import os
import re
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import anyio

from shippies import process
from shippies.errors import Refused, Unavailable, first
from shippies.sandbox import bubblewrap, landlock, relay, seccomp
from shippies.sandbox.landlock import WITH_SCOPES
from shippies.sandbox.policy import Isolation, View

STANDALONE = Path(__file__).resolve().parent / "standalone"
PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
KEEPER = (*PYTHON, str(STANDALONE / "keeper.py"))
PRIVILEGE = (
    *("--unshare-user-try", "--uid", "0", "--gid", "0", "--cap-add", "CAP_SETFCAP"),
    *("--cap-add", "CAP_NET_ADMIN", "--cap-add", "CAP_NET_BIND_SERVICE"),
)
"""Over the private network only, and given up again before the command starts."""
CHOICE = "SHIPPIES_ISOLATION"


@dataclass(frozen=True)
class Launcher:
    """What goes before a command, and what it inherits."""

    argv: Sequence[str]
    fds: Sequence[int] = ()
    env: Mapping[str, str] = field(default_factory=dict)


def fault(isolation: Isolation) -> str | None:
    """Why this machine cannot give that isolation, if it cannot."""
    if isolation == "landlock" and landlock.version() < landlock.LEAST_VERSION:
        return "Landlock needs Linux 6.2 or later, with the module enabled"
    if isolation == "landlock" and not seccomp.is_supported():
        return f"Landlock is used only on {', '.join(seccomp.MACHINES)}"
    return bubblewrap.fault() if isolation == "bubblewrap" else None


def choose_isolation() -> Isolation:
    """The strongest that works here, or the one that SHIPPIES_ISOLATION names."""
    known: tuple[Isolation, ...] = get_args(Isolation)
    if not (wanted := os.environ.get(CHOICE)):
        return next(isolation for isolation in known if not fault(isolation))
    for isolation in known:
        if isolation == wanted:
            if cause := fault(isolation):
                raise Refused(f"{CHOICE} is {wanted}, but {cause}.")
            return isolation
    raise Refused(f"{CHOICE} is {wanted!r}. It must be one of {', '.join(known)}.")


def launcher(
    isolation: Isolation, view: View, env: Mapping[str, str]
) -> AbstractAsyncContextManager[Launcher]:
    """It must stay open for as long as the command runs."""
    return _mounted(view) if isolation == "bubblewrap" else _redirected(isolation, view, env)


async def run(
    isolation: Isolation,
    view: View,
    argv: Sequence[str],
    env: Mapping[str, str],
    stdin: str,
    timeout: float,
    watch: process.Watch | None = None,
) -> process.Finished:
    async with launcher(isolation, view, env) as start:
        done = await process.run(
            [*start.argv, *argv],
            cwd=view.folder,
            env={**env, **start.env},
            stdin=stdin,
            timeout=timeout,
            pass_fds=start.fds,
            watch=watch,
        )
    # No step is to blame for a sandbox that could not be built.
    if done.code == 1 and re.fullmatch(r"bwrap: .*\n", done.output):
        raise Unavailable(f"The sandbox did not start. {done.output.strip()}")
    return done


@asynccontextmanager
async def _mounted(view: View) -> AsyncIterator[Launcher]:
    access = view.access
    with_python = replace(view, readable=[*view.readable, STANDALONE, Path(sys.base_prefix)])
    if access.addresses:
        async with _relayed(with_python) as relayed:
            yield relayed
    elif access.online and not access.reaches_sockets and landlock.version() >= WITH_SCOPES:
        # With the machine's network come its abstract sockets, which no mount can hide.
        with landlock.closing_off(scopes=landlock.ABSTRACT_SOCKETS) as rules:
            argv = [*bubblewrap.command(with_python), "--", *KEEPER, str(rules), "-", "keep"]
            yield Launcher(argv, [rules])
    else:
        yield Launcher([*bubblewrap.command(view), "--"])


@asynccontextmanager
async def _relayed(view: View) -> AsyncIterator[Launcher]:
    doors = relay.doors_to(view.access.addresses)
    hosts = view.private / "hosts"
    hosts.write_text(relay.hosts_file(doors))
    argv = bubblewrap.command(view, hosts)
    if any(door.needs_privilege for door in doors):
        argv += PRIVILEGE
    ours, theirs = socket.socketpair()
    places = ",".join(f"{door.address} {door.port}" for door in doors)
    argv += ["--", *PYTHON, str(STANDALONE / "doorway.py"), str(theirs.fileno()), places]
    argv += [str(os.getuid()), str(os.getgid())]
    try:
        with ours, theirs:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(relay.serve, ours, doors)
                yield Launcher(argv, [theirs.fileno()])
                tasks.cancel_scope.cancel()
    except* Unavailable as errors:
        raise first(errors) from None


@asynccontextmanager
async def _redirected(
    isolation: Isolation, view: View, env: Mapping[str, str]
) -> AsyncIterator[Launcher]:
    redirect = STANDALONE / "redirect"
    variables = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(redirect), env.get("PYTHONPATH")])),
        "SHIPPIES_CHECKOUT": str(view.root),
        "SHIPPIES_WORKSPACE": str(view.folder),
    }
    has_venv = any(os.path.exists(path / "pyvenv.cfg") for path in view.borrowed.values())
    if isolation == "none" and has_venv:
        variables["PYTHONDONTWRITEBYTECODE"] = "1"  # It would be written in the user's environment.
    if isolation == "none":
        yield Launcher([*KEEPER, "-", "-", "keep"], env=variables)
        return
    access, sockets = view.access, "-"
    if access.trust != "user" and not access.reaches_sockets:
        sockets = seccomp.only_sockets(landlock.socket_families(access)).hex()
    with landlock.ruleset(replace(view, borrowed={**view.borrowed, "redirect": redirect})) as rules:
        capabilities = "keep" if access.trust == "user" else "drop"
        yield Launcher([*KEEPER, str(rules), sockets, capabilities], [rules], variables)
