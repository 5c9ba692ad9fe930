"""Inside a private network, listen where each service would be, and hand the sockets out.

python -I -S doorway.py CHANNEL_FD 'ADDRESS PORT,...' UID GID COMMAND...
"""

import fcntl
import ipaddress
import os
import socket
import struct
import sys

SET_INTERFACE_ADDRESS, NEW_USER_NAMESPACE = 0x8916, 0x10000000


def listen(number: int, host: str, port: int) -> socket.socket:
    address = ipaddress.ip_address(host)
    listener = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    if not address.is_loopback:
        if address.version == 4:
            request = struct.pack("16sH2x4s16x", b"lo:%d" % number, socket.AF_INET, address.packed)
        else:
            request = struct.pack("16sIi", address.packed, 128, socket.if_nametoindex("lo"))
        fcntl.ioctl(listener, SET_INTERFACE_ADDRESS, request)
    listener.bind((host, port))
    listener.listen(socket.SOMAXCONN)
    return listener


def main(channel: str, addresses: str, uid: str, gid: str, *argv: str) -> None:
    listeners = []
    for number, (host, port) in enumerate(map(str.split, addresses.split(","))):
        try:
            listeners.append(listen(number, host, int(port)))
        except OSError as error:
            if host != "::1":  # Many containers have no IPv6.
                sys.exit(
                    f"tests.network: {host}:{port} cannot be relayed into the sandbox ({error}). "
                    "Name the service by a host name, and by a port above 1023."
                )
    with socket.socket(fileno=int(channel)) as outside:
        socket.send_fds(outside, [b"."], [listener.fileno() for listener in listeners])

    sys.path.append(os.path.dirname(__file__))
    keeper = __import__("keeper")
    if os.getuid() != int(uid):  # We were made the namespace's root, to set its network up.
        keeper.check(keeper.libc.unshare(NEW_USER_NAMESPACE))
        maps = {"setgroups": "deny", "uid_map": f"{uid} 0 1", "gid_map": f"{gid} 0 1"}
        for name, line in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(line)
    keeper.become("-", "-", "drop", list(argv))


if __name__ == "__main__":
    main(*sys.argv[1:])
