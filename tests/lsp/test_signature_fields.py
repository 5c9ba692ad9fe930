"""`signature` on a dataclass that has no `__init__` of its own."""

import re

import pytest

from shippies.errors import Rejected
from tests.lsp.refactoring import resigned

CRATE = "from dataclasses import dataclass\n@dataclass\nclass Crate:\n    kg: int = 0\n"
ADD = {"add": "log: bool = False", "passing": "True"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_field_goes_last_and_every_construction_passes_it(newline):
    code = CRATE + (
        '    """Net."""  # tare aside\n'
        "«    log: bool = False\n»"
        "    @classmethod\n"
        "    def empty(cls): return cls(0«, log=True»)\n"
        "class Ship:\n"
        "    def __init__(self): super().__init__()\n"
        "Crate(kg=1«, log=True»)\n"
    )
    code = code.replace("\n", newline)

    result = resigned({"yard.py": re.sub("«[^»]*»", "", code)}, "yard.Crate", **ADD)

    assert result["yard.py"] == re.sub("[«»]", "", code)
    assert result.places == []


@pytest.mark.parametrize("use", ["map(Crate, [1])", "Crate.__init__(crate, 1)"])
def test_a_construction_that_cannot_be_seen_is_reported(use):
    assert resigned({"yard.py": f"{CRATE}{use}\n"}, "yard.Crate", **ADD).places == ["yard.py:5"]


@pytest.mark.parametrize(
    ("more", "keys", "reason"),
    [
        ("class Box(Crate): ...\n", ADD, "a subclass shares"),
        ("    def reset(self): self.__init__()\n", ADD, "fields alone"),
        ("", {"add": "log=False"}, "with its type"),
        ("", {"add": "kg: int = 1"}, "already has kg"),
        ("", {"add": "tags: list = []"}, "mutable"),
        ("", {"add": "log: bool", "passing": "True"}, "after a field with a default"),
        ("", {"add": "unit: Unit = None"}, "Unit is not defined"),
        ("", {"remove": "kg"}, "cannot drop"),
    ],
)
def test_a_field_that_would_break_the_class_fails_the_step(more, keys, reason):
    with pytest.raises(Rejected, match=reason):
        resigned({"yard.py": CRATE + more}, "yard.Crate", **keys)
