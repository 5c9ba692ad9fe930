"""Choosing the isolation, and starting a command under it."""

import os
import re
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import anyio

from shippies import process
from shippies.errors import Refused, Unavailable, first
from shippies.sandbox import bubblewrap, landlock, relay
from shippies.sandbox.policy import Isolation, View

STANDALONE = Path(__file__).resolve().parent / "standalone"
PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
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


async def run(
    isolation: Isolation,
    view: View,
    argv: Sequence[str],
    env: Mapping[str, str],
    stdin: str,
    timeout: float,
    watch: process.Watch | None = None,
) -> process.Finished:
    launching = _mounted(view) if isolation == "bubblewrap" else _redirected(isolation, view, env)
    async with launching as launcher:
        done = await process.run(
            [*launcher.argv, *argv],
            cwd=view.folder,
            env={**env, **launcher.env},
            stdin=stdin,
            timeout=timeout,
            pass_fds=launcher.fds,
            watch=watch,
        )
    # No step is to blame for a sandbox that could not be built.
    if done.code == 1 and re.fullmatch(r"bwrap: .*\n", done.output):
        raise Unavailable(f"The sandbox did not start. {done.output.strip()}")
    return done


@asynccontextmanager
async def _mounted(view: View) -> AsyncIterator[Launcher]:
    if view.access.online or not view.access.addresses:
        yield Launcher([*bubblewrap.command(view), "--"])
        return
    doors = relay.doors_to(view.access.addresses)
    hosts = view.private / "hosts"
    hosts.write_text(relay.hosts_file(doors))
    view = replace(view, readable=[*view.readable, STANDALONE, Path(sys.base_prefix)])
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
    if isolation == "none" and any(
        os.path.exists(p / "pyvenv.cfg") for p in view.borrowed.values()
    ):
        variables["PYTHONDONTWRITEBYTECODE"] = "1"  # It would be written in the user's environment.
    view = replace(view, borrowed={**view.borrowed, redirect.name: redirect})
    with landlock.ruleset(view) if isolation == "landlock" else nullcontext() as rules:
        capabilities = "drop" if rules and view.access.trust != "user" else "keep"
        argv = [*PYTHON, str(STANDALONE / "keeper.py"), str(rules or "-"), capabilities]
        yield Launcher(argv, [rules] if rules else [], variables)
