"""Carrying connections from a private network to the services that a plan names."""

import ipaddress
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import anyio
from anyio.abc import SocketListener, SocketStream

LOOPBACK = ("127.0.0.1", "::1")


@dataclass(frozen=True)
class Door:
    """A service, and the address at which a command finds it."""

    host: str
    port: int
    address: str

    @property
    def needs_privilege(self) -> bool:
        return self.port < 1024 or not ipaddress.ip_address(self.address).is_loopback


def doors_to(services: Sequence[tuple[str, int]]) -> list[Door]:
    hosts = list(dict.fromkeys(host for host, _ in services))
    doors = {
        (address, port): Door(host, port, address)
        for host, port in services
        for address in _addresses(host, hosts.index(host))
    }
    return list(doors.values())


def _addresses(host: str, number: int) -> Sequence[str]:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return LOOPBACK if host == "localhost" else [f"127.77.0.{number + 1}"]
    return LOOPBACK[:1] if address.is_unspecified else [str(address)]


def hosts_file(doors: Sequence[Door]) -> str:
    names = [f"{door.address} {door.host}\n" for door in doors if door.address != door.host]
    return "".join([f"127.0.0.1 localhost {socket.gethostname()}\n", "::1 localhost\n", *names])


async def serve(channel: socket.socket, doors: Sequence[Door]) -> None:
    """Take the listening sockets that `doorway.py` sends, and relay until cancelled."""
    await anyio.wait_readable(channel)
    by_address = {(door.address, door.port): door for door in doors}
    listeners = [socket.socket(fileno=fd) for fd in socket.recv_fds(channel, 1, len(doors))[1]]
    try:
        async with anyio.create_task_group() as tasks:
            for raw in listeners:
                door, listener = (
                    by_address[raw.getsockname()[:2]],
                    await SocketListener.from_socket(raw),
                )
                tasks.start_soon(listener.serve, partial(_relay, door))
    finally:
        for raw in listeners:
            raw.close()


async def _relay(door: Door, inside: SocketStream) -> None:
    # A service that is down is for the test to notice: its connection is closed.
    with suppress(OSError):
        async with (
            inside,
            await anyio.connect_tcp(door.host, door.port) as outside,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(_copy, inside, outside, tasks.cancel_scope)
            tasks.start_soon(_copy, outside, inside, tasks.cancel_scope)


async def _copy(source: SocketStream, sink: SocketStream, connection: anyio.CancelScope) -> None:
    try:
        async for data in source:
            await sink.send(data)
        await sink.send_eof()
    except (OSError, anyio.BrokenResourceError):
        connection.cancel()
