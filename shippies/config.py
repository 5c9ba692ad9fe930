"""Settings, from the user's own config, the repository's shippies.toml and the environment.

A repository is not trusted with keys, so its file can neither name an endpoint, nor grant
anything, nor name a program that runs outside the sandbox.
"""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec
from platformdirs import user_config_path

from shippies.errors import Refused
from shippies.plan.types import Strict, Tier


class Model(Strict, frozen=True):
    """One tier. Prices are dollars for a million tokens."""

    name: str = ""
    base_url: str = ""
    api_key_env: str = "OPENAI_API_KEY"
    protocol: Literal["auto", "tools", "blocks"] = "auto"
    input_price: float = 0
    output_price: float = 0


class Limits(Strict, frozen=True):
    max_tokens: int | None = None
    max_cost: float | None = None


class Grants(Strict, frozen=True):
    """What an `agent` command may see beyond its workspace."""

    env: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()


class Server(Strict, frozen=True):
    """A language server."""

    command: tuple[str, ...]
    extensions: tuple[str, ...]
    options: dict[str, Any] = {}


class Config(Strict, frozen=True):
    models: dict[Tier, Model] = {}
    limits: Limits = Limits()
    private: tuple[str, ...] = ()
    """Paths that are never sent to a model or shown to an agent."""
    agent: Grants = Grants()
    servers: dict[str, Server] = {}


def user_config_file() -> Path:
    return user_config_path("shippies") / "config.toml"


def load_config(root: Path) -> Config:
    """The user's own settings. (The repository's file and the environment are not read yet.)"""
    file = user_config_file()
    try:
        text = file.read_text(encoding="utf-8-sig") if os.path.exists(file) else ""
        return msgspec.convert(tomllib.loads(text), Config)
    except (ValueError, msgspec.ValidationError) as error:
        raise Refused(f"{file}: {error}") from None
