"""Settings in, records out."""

from __future__ import annotations

import json
import os
from typing import Any

FOLDER = os.environ.get("SHIPPIES_PROBE", "")


def settings() -> Any:
    with open(os.path.join(FOLDER, "settings"), encoding="utf-8") as file:
        return json.load(file)


def tell(record: object) -> None:
    """In one write, since several processes may be telling at once."""
    with open(os.path.join(FOLDER, "records"), "ab", buffering=0) as file:
        file.write(json.dumps(record).encode() + b"\n")
