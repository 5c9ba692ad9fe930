"""Which protocol each model was seen to speak, kept between runs."""

import hashlib
import time
from pathlib import Path

from shippies.config import Model
from shippies.store import state_home
from subagents.model.types import Protocol

BLOCKS_LAST = 24 * 3600
"""Seconds. One odd reply must not keep a strong model from its tools for good."""


def _file(model: Model) -> Path:
    digest = hashlib.sha256(f"{model.base_url} {model.name}".encode()).hexdigest()
    return state_home() / "protocols" / digest[:16]


def recall_protocol(model: Model) -> Protocol | None:
    file = _file(model)
    kept = file.read_text() if file.exists() else ""
    if kept == "blocks" and time.time() - file.stat().st_mtime < BLOCKS_LAST:
        return "blocks"
    return "tools" if kept == "tools" else None


def keep_protocol(model: Model, protocol: Protocol) -> None:
    file = _file(model)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(protocol)
