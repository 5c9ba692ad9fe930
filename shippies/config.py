"""Settings, from the user's own config, the repository's shippies.toml and the environment.

A repository is not trusted with keys, so its file can neither name an endpoint, nor grant
anything, nor name a program that runs outside the sandbox.
"""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta
from platformdirs import user_config_path

from shippies.errors import Refused, did_you_mean
from shippies.plan.types import Count, Strict, Tier
from shippies.source import line_at
from shippies.typed import read_typed, unseen_cause

Table = dict[str, Any]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]

MAX_BYTES = 1_000_000
DEEP_KEY = re.compile(
    r"""(?<![\w\\-])(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){50}"""
)
TOO_DEEP = "this is nested too deeply."
ENDPOINT = ("base_url", "api_key_env")
SPENDING = ("max_tokens", "max_cost")
PRICES = ("input_price", "cached_price", "output_price")


class Model(Strict, frozen=True):
    """One tier. Prices are dollars for a million tokens."""

    name: str = ""
    base_url: str = ""
    api_key_env: Annotated[str, Meta(pattern=r"^([A-Za-z_][A-Za-z0-9_]*)?$")] = ""
    protocol: Literal["auto", "tools", "blocks"] = "auto"
    api: Literal["chat", "responses"] = "chat"
    cap_parameter: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    context_window: Annotated[int, Meta(ge=1024)] = 128_000
    max_output_tokens: Annotated[int, Meta(ge=16)] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    reasoning_effort: str | None = None
    timeout: Annotated[float, Meta(gt=0)] = 600
    input_price: Dollars | None = None
    cached_price: Dollars | None = None
    output_price: Dollars | None = None


class Limits(Strict, frozen=True):
    max_tokens: Count | None = None
    max_cost: Dollars | None = None
    model_calls: Count = 32
    """How many requests may be under way at once."""
    turns: Count = 30
    """How many requests one attempt of one group may make."""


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
    """Both tiers, or none."""
    limits: Limits = Limits()
    private: tuple[str, ...] = ()
    """Paths that are never sent to a model or shown to an agent."""
    review: bool = False
    """Have the fast model look over each group's diff."""
    agent: Grants = Grants()
    servers: dict[str, Server] = {}


def user_config_file() -> Path:
    return user_config_path("shippies") / "config.toml"


def load_config(root: Path) -> Config:
    own, shared = _read(user_config_file()), _read(root / "shippies.toml")
    _refuse_trusted_keys(shared, root / "shippies.toml")
    merged = own | shared
    merged["private"] = list(map(_private, own.get("private", []) + shared.get("private", [])))
    merged["limits"] = _limits(own.get("limits", {}), shared.get("limits", {}))
    merged["models"] = _tiers(own.get("models", {}), shared.get("models", {}))
    return msgspec.convert(merged, Config)


def _read(file: Path) -> Table:
    text = read_typed(file, MAX_BYTES) if file.exists() else ""
    # tomllib's memory grows with the square of a key's depth.
    if deep := DEEP_KEY.search(text):
        raise Refused(f"{file}:{line_at(text, deep.start())}: {TOO_DEEP}")
    try:
        table = tomllib.loads(text)
        msgspec.convert(table, Config)
    except msgspec.ValidationError as error:
        raise Refused(f"{file}: {_explain(str(error))}") from None
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        hint = unseen_cause(text, int(line[1])) if line else ""
        raise Refused(f"{file}: {error}.{hint}") from None
    except RecursionError:
        raise Refused(f"{file}: {TOO_DEEP}") from None
    return table


def _private(typed: str) -> str:
    """Also as .gitignore or Windows would have it, since a path that matches nothing is a leak."""
    return typed.strip().replace("\\", "/").lstrip("/")


def _explain(error: str) -> str:
    cause, _, place = error.partition(" - at ")
    place = re.sub(r"`|\$\.?|key` in ", "", place).replace("[...]", ".*")
    where = f" in {place}" if place else ""
    if word := re.search(r"unknown field `(.*)`", cause):
        sections = {"models": Model, "limits": Limits, "agent": Grants, "servers": Server}
        section = sections.get(place.split(".")[0], Config)
        known = section.__struct_fields__
        hint = did_you_mean(word[1], known) or f" The keys are {', '.join(known)}."
        return f"unknown key {word[1]!r}{where}.{hint}"
    if word := re.search(r"Invalid enum value '(.*)'", cause):
        known = _choices(place)
        hint = did_you_mean(word[1].lower(), known) or f" Choose from {', '.join(known)}."
        return f"unknown value {word[1]!r}{where}.{hint}"
    if place.endswith("api_key_env"):
        return f"{place} takes the name of an environment variable, not the key itself."
    return f"{cause}{where}."


def _choices(place: str) -> tuple[str, ...]:
    return get_args(Model.__annotations__.get(place.rpartition(".")[2], Tier))


def _refuse_trusted_keys(shared: Table, file: Path) -> None:
    reasons = {
        "agent": "it could open your files and logins to an agent",
        "servers": "it could run any program outside the sandbox",
    }
    found = [(key, reason) for key, reason in reasons.items() if key in shared]
    found += [
        (f"models.{tier}.{key}", "it could send your key and your code anywhere")
        for tier, model in shared.get("models", {}).items()
        for key in ENDPOINT
        if key in model
    ]
    for key, reason in found:
        raise Refused(
            f"{file}: a repository may not set {key}, since {reason}. "
            f"Move it to {user_config_file()}."
        )


def _limits(own: Table, shared: Table) -> Table:
    """A repository may lower the user's caps, but not raise them."""
    lower = {key: min(own[key], shared[key]) for key in SPENDING if key in own and key in shared}
    return own | shared | lower


def _tiers(own: Table, shared: Table) -> Table:
    fast, reasoning = (_tier(own.get(tier, {}), shared.get(tier, {})) for tier in get_args(Tier))
    fast, reasoning = _filled(fast, reasoning), _filled(reasoning, fast)
    return {"fast": fast, "reasoning": reasoning} if fast.get("name") else {}


def _tier(own: Table, shared: Table) -> Table:
    """A low price, or a dear model at a cheap one's price, would get round the cap on cost."""
    if "name" in own and shared.get("name", own["name"]) != own["name"]:
        own = {key: value for key, value in own.items() if key not in PRICES}
    higher = {key: max(own[key], shared[key]) for key in PRICES if key in own and key in shared}
    return own | shared | higher


def _filled(tier: Table, other: Table) -> Table:
    """A tier, completed from the environment and from the other tier."""
    if "name" not in tier and "base_url" not in tier:
        tier = other | tier
    if name := os.environ.get("SHIPPIES_MODEL", "").strip():
        # Prices and limits that were written for another model do not hold for this one.
        kept = tier if tier.get("name", name) == name else _endpoint(tier)
        tier = kept | {"name": name}
    tier = {"name": other.get("name", "")} | tier
    if "base_url" in tier:
        return tier
    if "base_url" in other:
        return _endpoint(other) | tier
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    return {"base_url": url, "api_key_env": "OPENAI_API_KEY"} | tier


def _endpoint(tier: Table) -> Table:
    return {key: tier[key] for key in ENDPOINT if key in tier}
