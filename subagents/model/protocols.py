"""Which protocol each model was seen to speak, kept between runs."""

import hashlib
from pathlib import Path

from shippies.config import Model
from shippies.store import state_home
from subagents.model.types import Protocol


def _file(model: Model) -> Path:
    digest = hashlib.sha256(f"{model.base_url} {model.name}".encode()).hexdigest()
    return state_home() / "protocols" / digest[:16]


def recall_protocol(model: Model) -> Protocol | None:
    known: dict[str, Protocol] = {"tools": "tools", "blocks": "blocks"}
    file = _file(model)
    return known.get(file.read_text()) if file.exists() else None


def keep_protocol(model: Model, protocol: Protocol) -> None:
    file = _file(model)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(protocol)
