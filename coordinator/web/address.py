"""Each start of the server has a new token, and an open page can still find it.

Whoever takes the port of a stopped server sees the old token, and could serve a script at that
origin. So the port is new too. On the old one the server leaves a notice, from which only a page
that holds the checkout's key, in its memory, can work out the token.
"""

import hmac
import secrets
from pathlib import Path

import msgspec
from msgspec import Struct, field

LOOPBACK = "127.0.0.1"


class Address(Struct, frozen=True):
    port: int = 0
    key: str = field(default_factory=secrets.token_hex)
    nonce: str = field(default_factory=secrets.token_hex)

    def __str__(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    @property
    def token(self) -> str:
        return self._signed("token")

    @property
    def notice(self) -> dict[str, object]:
        return {"port": self.port, "nonce": self.nonce, "proof": self._signed("proof")}

    def _signed(self, purpose: str) -> str:
        message = f"{purpose} {self.port} {self.nonce}"
        return hmac.new(self.key.encode(), message.encode(), "sha256").hexdigest()[:32]

    @classmethod
    def read(cls, file: Path) -> "Address":
        return msgspec.json.decode(file.read_bytes(), type=cls) if file.exists() else cls()

    def write(self, file: Path) -> None:
        file.with_suffix(".new").write_bytes(msgspec.json.encode(self))
        file.with_suffix(".new").replace(file)
