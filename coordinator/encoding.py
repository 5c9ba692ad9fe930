"""JSON that can hold a file name which is not UTF-8, as msgspec's own cannot."""

import json

import msgspec


def to_json(value: object, indent: int | None = None) -> str:
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace").decode()
