"""Inputs like the recorded ones, and values as text that is equal when they are."""

from __future__ import annotations

import inspect
import random
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

SHORT = 24
MOST_ITEMS = 100_000
ADDRESS = re.compile(r" at 0x[0-9a-f]+")
SLICED = (list, tuple, str, bytes, range)


def size_of(value: object) -> int:
    if type(value) is int:
        return value
    return len(value) if isinstance(value, (*SLICED, dict, set, frozenset)) else 0


def cut(value: Any, size: int) -> Any:
    """The start of a value that has a size."""
    if type(value) is int:
        return size
    if isinstance(value, SLICED):
        return value[:size]
    items = value.items() if isinstance(value, dict) else value
    return next(k for k in (dict, set, frozenset) if isinstance(value, k))(islice(items, size))


def variants(value: Any) -> list[Any]:
    """Values of the same kind: empty, short, out of order, with repeats."""
    if type(value) is bool:
        return [not value]
    if type(value) is int:
        return [small for small in (0, 1, 2, 3, 7, 10, SHORT + 1) if small < value] or [value + 1]
    if type(value) is float:
        return [0.0, value / 3]
    if type(value) not in (*SLICED, dict, set, frozenset):
        return []
    found = [cut(value, size) for size in (0, 1, 2, 3, SHORT)]
    if isinstance(value, SLICED):
        items = list(value[:SHORT])
        build: Any = {str: "".join, range: list}.get(type(value), type(value))
        mixed = random.Random(0).choices(items, k=SHORT) if items else []
        found += map(build, (items[::-1], items + items, mixed))
    if isinstance(value, str):
        found += [f" {value[:SHORT].swapcase()} ", f"{value[:SHORT]}é\n"]
    return found


def described(value: Any, reshaped: Collection[str], within: tuple[int, ...] = ()) -> str:
    """The private attributes of `reshaped` classes are left out. An iterator is used up."""
    if isinstance(value, float):
        return f"{value + 0.0:.11e}"  # Adding in another order changes the last digits.
    if value is None or isinstance(value, (int, str, bytes, range)):
        return hex(value) if type(value) is int and value.bit_length() > 4096 else repr(value)
    if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value):
        return str(value.__name__)
    if id(value) in within:
        return "..."

    def of(part: object) -> str:
        return described(part, reshaped, (*within, id(value)))

    kind = "iterator" if isinstance(value, Iterator) else type(value).__name__
    if isinstance(value, (set, frozenset)):
        parts = sorted(map(of, value))
    elif isinstance(value, Mapping):
        parts = [f"{of(key)}: {of(item)}" for key, item in value.items()]
    elif isinstance(value, (list, tuple, deque, Iterator)):
        parts = [of(item) for item in islice(value, MOST_ITEMS)]
    elif hasattr(value, "tolist"):  # An array's own text leaves its middle out.
        parts = [of(value.tolist())]
    elif fields := _fields(value):
        shown = (name for name in sorted(fields) if kind not in reshaped or name[0] != "_")
        parts = [f"{name}={of(fields[name])}" for name in shown]
    else:
        return ADDRESS.sub("", repr(value))
    return f"[{', '.join(parts)}]" if kind == "list" else f"{kind}({', '.join(parts)})"


def _fields(value: object) -> dict[str, Any]:
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
    held = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return {**held, **getattr(value, "__dict__", {})}
