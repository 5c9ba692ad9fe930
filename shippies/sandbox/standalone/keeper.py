"""Run a command where there is no PID namespace, and end all that it started, daemons too.

    python -I -S keeper.py RULESET_FD|- SECCOMP_IN_HEX|- keep|drop COMMAND...

The first process only waits, and may be killed. The second is in a session of its own, adopts every
orphan, and outlives the first just long enough to kill them. The third becomes the command.
"""

import ctypes
import os
import select
import signal
import struct
import sys
from contextlib import suppress

SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS, LANDLOCK_RESTRICT_SELF = 36, 38, 446
SET_SECCOMP, FILTER_MODE = 22, 2
CAPABILITY_VERSION = 0x20080522
libc = ctypes.CDLL(None, use_errno=True)


def check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def become(ruleset: str, seccomp: str, capabilities: str, argv: list[str]) -> None:
    """Confine this process, and replace it with the command."""
    if ruleset != "-":
        check(libc.prctl(SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        check(libc.syscall(LANDLOCK_RESTRICT_SELF, int(ruleset), 0))
        os.close(int(ruleset))
    if seccomp != "-":
        code = ctypes.create_string_buffer(bytes.fromhex(seccomp))
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(code))
        check(libc.prctl(SET_SECCOMP, FILTER_MODE, program, 0, 0))
    if capabilities == "drop":
        check(libc.capset((ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(argv[0], argv)


def exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def wait_for(command: int, lifeline: int, wakeup: int) -> int:
    while True:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == command:
            return exit_code(status)
        if not ended:
            if lifeline in select.select([lifeline, wakeup], [], [])[0]:
                return 128 + signal.SIGKILL
            os.read(wakeup, 4096)


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as facts:
            if int(facts.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def end_all(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    with suppress(ChildProcessError, PermissionError):
        os.waitpid(-1, os.WNOHANG)
        while orphans := children():
            for orphan in orphans:
                os.kill(orphan, signal.SIGKILL)
            for orphan in orphans:
                os.waitpid(orphan, 0)


def main(ruleset: str, seccomp: str, capabilities: str, *argv: str) -> int:
    lifeline, held = os.pipe()
    if keeper := os.fork():
        return exit_code(os.waitpid(keeper, 0)[1])
    os.close(held)
    os.setsid()
    if sys.platform == "linux":
        check(libc.prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    wakeup, ring = os.pipe()
    os.set_blocking(ring, False)
    signal.set_wakeup_fd(ring)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    if not (command := os.fork()):
        os.setpgid(0, 0)
        become(ruleset, seccomp, capabilities, list(argv))
    try:
        return wait_for(command, lifeline, wakeup)
    finally:
        end_all(command)


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
