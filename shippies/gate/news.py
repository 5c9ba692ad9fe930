"""What the gate tells those who watch."""

from msgspec import Struct


class Tested(Struct, frozen=True, tag=True):
    """News of one run of the tests."""

    number: int
    purpose: str
    whole: bool
    done: int = 0
    total: int = 0
    failed: int = 0
    finished: bool = False
