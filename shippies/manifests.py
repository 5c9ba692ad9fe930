"""A project's own settings files, whether TOML, JSON or INI, as values by dotted key."""

import configparser
import json
import tomllib
from collections.abc import Iterator
from typing import Any

from shippies.source import text_of


def read_manifest(path: str, data: bytes) -> dict[str, Any]:
    """A table has a key too, beside those of what it holds. `ValueError` if it cannot be read."""
    if path.endswith((".ini", ".cfg")):
        return dict(_flattened(_sections(text_of(data))))
    return dict(_flattened((json if path.endswith(".json") else tomllib).loads(text_of(data))))


def _sections(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    # configparser trips over an indented line below a key that has no value.
    except (configparser.Error, AttributeError) as error:
        raise ValueError(error) from None
    return {section: dict(parser[section]) for section in parser.sections()}


def _flattened(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(table, dict):
        for key, value in table.items():
            yield f"{prefix}{key}", value
            yield from _flattened(value, f"{prefix}{key}.")
