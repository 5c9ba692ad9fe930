"""A view as a Landlock ruleset, with as many of its rules as the kernel knows."""

import ctypes
import os
import socket
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from shippies.errors import Unavailable
from shippies.sandbox.policy import TEMPORARY, Access, View

CREATE_RULESET, ADD_RULE = 444, 445
PATH_RULE, PORT_RULE = 1, 2
LEAST_VERSION = 3
"""Before this one (Linux 6.2), any file could still be truncated."""
WITH_TCP, WITH_SCOPES, WITH_UNIX, WITH_UDP = 4, 6, 9, 10

EXECUTE, WRITE_FILE, READ_FILE, READ_FOLDER = 1, 1 << 1, 1 << 2, 1 << 3
MAKE_DEVICE, TRUNCATE, RESOLVE_UNIX = 1 << 6 | 1 << 11, 1 << 14, 1 << 16
READ = EXECUTE | READ_FILE | READ_FOLDER
FILE_SYSTEM = (1 << 15) - 1
WRITE = FILE_SYSTEM & ~MAKE_DEVICE
FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | RESOLVE_UNIX
CONNECT_TCP, SEND_UDP = 1 << 1, 1 << 3
ABSTRACT_SOCKETS, SIGNALS = 1, 1 << 1

DEVICES = ("null", "zero", "full", "random", "urandom", "ptmx", "shm")


def version() -> int:
    """Of the kernel's Landlock, or 0."""
    return max(0, _call(CREATE_RULESET, None, 0, 1)) if sys.platform == "linux" else 0


@contextmanager
def ruleset(view: View) -> Iterator[int]:
    """A file descriptor, with which `keeper.py` confines the command."""
    abi, access = version(), view.access
    files, network, scopes = FILE_SYSTEM, 0, 0
    if not access.online:
        network = (CONNECT_TCP if abi >= WITH_TCP else 0) | (SEND_UDP if abi >= WITH_UDP else 0)
    if not access.reaches_sockets:
        files |= RESOLVE_UNIX if abi >= WITH_UNIX else 0
        scopes |= ABSTRACT_SOCKETS if abi >= WITH_SCOPES else 0
    if access.trust != "user":
        scopes |= SIGNALS if abi >= WITH_SCOPES else 0
    with closing_off(files, network, scopes) as rules:
        for path, rights in _grants(view):
            _allow(rules, path, rights & files)
        for _, port in access.addresses if network else ():
            _call(ADD_RULE, rules, PORT_RULE, struct.pack("QQ", CONNECT_TCP, port), 0)
        yield rules


@contextmanager
def closing_off(files: int = 0, network: int = 0, scopes: int = 0) -> Iterator[int]:
    """A ruleset that denies these rights, until rules grant them."""
    handled = struct.pack("QQQ", files, network, scopes)
    if (rules := _call(CREATE_RULESET, handled, len(handled), 0)) < 0:
        raise Unavailable(f"Landlock refused its rules: {os.strerror(ctypes.get_errno())}")
    try:
        yield rules
    finally:
        os.close(rules)


def socket_families(access: Access) -> list[int]:
    """Those that the command was granted, and those that this kernel's Landlock can close."""
    abi = version()
    families: list[int] = [socket.AF_NETLINK]
    if access.online or access.addresses or abi >= WITH_UDP:
        families += [socket.AF_INET, socket.AF_INET6]
    if access.sockets or abi >= WITH_UNIX:
        families += [socket.AF_UNIX]
    return families


def _grants(view: View) -> Iterator[tuple[Path, int]]:
    hidden = [*view.hidden, view.root]
    shown = [path.resolve() for path in (*view.system, *view.readable, *view.cached, Path("/proc"))]
    readable = _around((path for path in shown if not path.is_relative_to(view.root)), hidden)
    writable = [view.folder, view.tmp, view.home, view.scratch, *view.writable]
    writable += [Path("/dev", name) for name in DEVICES]
    if view.access.trust == "user":
        writable += [Path("/dev/pts")]
        writable += [tmp for tmp in TEMPORARY if not any(p.is_relative_to(tmp) for p in hidden)]
    yield from ((path, READ) for path in (*readable, *view.borrowed.values()))
    yield from ((path, WRITE) for path in writable)
    yield from ((path, RESOLVE_UNIX) for path in view.access.sockets)


def _around(paths: Iterable[Path], hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock cannot take a right away, so a folder that holds a hidden one is given in parts."""
    for path in paths:
        if path in hidden or path.is_symlink():
            continue
        if any(secret.is_relative_to(path) for secret in hidden):
            with suppress(OSError):
                yield from _around(list(path.iterdir()), hidden)
        else:
            yield path


def _allow(rules: int, path: Path, rights: int) -> None:
    with suppress(OSError):
        handle = os.open(path, os.O_PATH)
        rights = rights if os.path.isdir(path) else rights & FOR_FILES
        _call(ADD_RULE, rules, PATH_RULE, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)


def _call(*arguments: int | bytes | None) -> int:
    widened = (ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    return int(ctypes.CDLL(None, use_errno=True).syscall(*widened))
