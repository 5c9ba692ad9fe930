"""What a command may see and reach, apart from how that is enforced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Isolation = Literal["bubblewrap", "landlock", "none"]
Trust = Literal["user", "model", "agent"]

TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
SYSTEM = tuple(
    map(
        Path,
        [
            *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt"),
            *("/sys", "/snap", "/nix/store", "/gnu/store", "/run/current-system"),
            *("/etc/resolv.conf", "/var/cache/fontconfig", "/var/lib/ca-certificates"),
            *("/home/linuxbrew/.linuxbrew",),
        ],
    )
)
"""All of the machine that code from a model or an agent can read, besides the toolchain."""


@dataclass(frozen=True)
class Access:
    trust: Trust
    network: bool | tuple[str, ...] | None = None
    """All of it, none, or these `host:port` and socket paths. None is the trust's default."""

    @property
    def online(self) -> bool:
        return self.trust != "model" if self.network is None else self.network is True

    @property
    def services(self) -> tuple[str, ...]:
        return self.network if isinstance(self.network, tuple) else ()

    @property
    def sockets(self) -> list[Path]:
        return [Path(service) for service in self.services if service.startswith("/")]

    @property
    def addresses(self) -> list[tuple[str, int]]:
        pairs = (s.rpartition(":") for s in self.services if not s.startswith("/"))
        return [(host.strip("[]"), int(port)) for host, _, port in pairs]

    @property
    def reaches_sockets(self) -> bool:
        """Whether the machine's unix sockets are open to it. Some, like Docker's, are a way out."""
        return self.online and (self.trust == "user" or self.network is True)


@dataclass(frozen=True)
class View:
    """The files that one lease's commands see. The rule for the deepest path wins."""

    access: Access
    folder: Path
    """The workspace, on our side."""
    root: Path
    """The checkout, which the workspace stands in for."""
    private: Path
    """A folder that lasts as long as the lease, and holds its `tmp`, `home` and `scratch`."""
    hidden: Sequence[Path]
    readable: Sequence[Path]
    writable: Sequence[Path]
    cached: Sequence[Path]
    """Writes to these go to a layer that is thrown away."""
    borrowed: Mapping[str, Path]
    """Read-only files and folders, by their path in the workspace."""
    layered: Mapping[str, Path]
    """Like `borrowed`, with a layer as in `cached`."""

    @property
    def tmp(self) -> Path:
        return self.private / "tmp"

    @property
    def home(self) -> Path:
        return self.private / "home"

    @property
    def scratch(self) -> Path:
        return self.private / "scratch"

    @property
    def system(self) -> Sequence[Path]:
        return (Path("/"),) if self.access.trust == "user" else SYSTEM
