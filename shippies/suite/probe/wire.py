"""The line format between Shippies and its probe: escaped fields, joined by tabs.

Unlike JSON it needs no import that a project could shadow, mock or notice at start-up.
"""

from __future__ import annotations

from codecs import unicode_escape_decode, unicode_escape_encode

PLUGIN = "_shippies_probe.pytest_plugin"
FIELD_LIMIT = 64_000
DETAILED_FAILURES = 200


def pack(*fields: object) -> bytes:
    return b"\t".join([unicode_escape_encode(str(field))[0] for field in fields]) + b"\n"


def unpack(line: bytes) -> list[str]:
    return [unicode_escape_decode(field, "replace")[0] for field in line.split(b"\t")]
