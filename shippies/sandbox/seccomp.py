"""A seccomp filter under which only some families of socket can be made.

Landlock learnt to close each kind in a later kernel. This closes those that it leaves open.
"""

import errno
import platform
import socket
import struct
from collections.abc import Collection

MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198), "riscv64": (0xC00000F3, 198)}
"""The kernel's name for each, and the number of its `socket` call."""
IO_URING_SETUP, X32_CALLS = 425, 0x40000000
LOAD, IF_EQUAL, IF_ABOVE, RETURN = 0x20, 0x15, 0x25, 0x06
CALL, MACHINE, FAMILY, PROTOCOL = 0, 4, 16, 32
"""Offsets in the kernel's `struct seccomp_data`."""
ALLOW, DENY = 0x7FFF0000, 0x00050000 | errno.EACCES


def is_supported() -> bool:
    return platform.machine() in MACHINES


def only_sockets(families: Collection[int]) -> bytes:
    """The program, in classic BPF."""
    machine, socket_call = MACHINES[platform.machine()]
    return b"".join(
        [
            _instruction(LOAD, MACHINE),
            _unless(IF_EQUAL, machine, DENY),
            _instruction(LOAD, CALL),
            _when(IF_ABOVE, X32_CALLS - 1, DENY),
            _when(IF_EQUAL, IO_URING_SETUP, DENY),  # It makes sockets without the call.
            _unless(IF_EQUAL, socket_call, ALLOW),
            _instruction(LOAD, PROTOCOL),
            _when(IF_ABOVE, socket.IPPROTO_UDP, DENY),  # Landlock's rules miss MPTCP and SCTP.
            _instruction(LOAD, FAMILY),
            *(_when(IF_EQUAL, family, ALLOW) for family in families),
            _instruction(RETURN, DENY),
        ]
    )


def _when(test: int, value: int, answer: int) -> bytes:
    return _instruction(test, value, skip_if_false=1) + _instruction(RETURN, answer)


def _unless(test: int, value: int, answer: int) -> bytes:
    return _instruction(test, value, skip_if_true=1) + _instruction(RETURN, answer)


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
