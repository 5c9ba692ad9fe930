"""Names that are bound, or spelled, in ways that no import or call shows."""

import pytest

from shippies.errors import Absent, Rejected
from tests.lsp.refactoring import check_marked, renamed

RIVAL = "class Pulse:\n    def rate(self): ...\n"
CRATE = "class Crate:\n    §: int\n"
FOLLOWED = {
    "a global that only a function binds": (
        "count",
        "def start():\n    global §\n    § = 1\ndef read():\n    return §\n",
    ),
    "a quoted type in a dict alias": ("Crate", 'class §: ...\nIndex = dict[str, "§"]\n'),
    "code that is evaluated in place": ("weigh", 'def §(): ...\neval("§()")\n'),
    "a patch of several names": ("weigh", 'def §(): ...\npatch.multiple("m", §=1)\n'),
    "a patch by keyword": ("Crate.kg", f'{CRATE}patch.object(Crate, attribute="§")\n'),
    "an enum member's name": (
        "Hue.RED",
        'from enum import Enum\nclass Hue(Enum):\n    § = "RED"\nHue.__members__["§"]\n'
        'def f(hue: Hue, other):\n    return hue.name == "§", other.name == "¿"\n',
    ),
    "a record as a dict": ("Crate.kg", f'{CRATE}asdict(Crate())["§"], Crate()._asdict()["§"]\n'),
    "a slot alone": ("Crate.kg", 'class Crate:\n    __slots__ = ("§",)\nCrate().§\n'),
    "slots in one string": ("Crate.kg", f'{CRATE}    __slots__ = "§ cm".split()\n'),
    "a validator": ("Crate.kg", f'{CRATE}    @field_validator("§")\n    def check(cls): ...\n'),
    "a dotted attrgetter": ("Crate.kg", f'{CRATE}attrgetter("§.real")\n'),
    "a class made by type": ("Crate.kg", f'{CRATE}type("Big", (Crate,), {{"§": 1}})\n'),
    "a key that the constructor reads": (
        "Crate.kg",
        'class Crate:\n    def __init__(self, **rest):\n        self.§ = rest.pop("kg")\n'
        "Crate(kg=1)\n",
    ),
    "a typed key, and not a plain one": (
        "Row.kg",
        "from typing import TypedDict\nclass Row(TypedDict):\n    §: int\ndef f(row: Row): ...\n"
        'f({"§": 1}), f(row={"§": 1})\nplain = {"kg": 1, "cm": 2}\nplain["kg"]\n'
        'def g(unknown):\n    unknown.kg\n    unknown["¿"]\n',
    ),
    "a keyword given to a partial": (
        "weigh.unit",
        "from functools import partial\ndef weigh(a, §): ...\n"
        "later = partial(weigh, 1)\nlater(§=2)\n",
    ),
    "both constructors": (
        "Crate.__init__.kg",
        "class Crate:\n    def __new__(cls, §): ...\n    def __init__(self, §): ...\nCrate(§=1)\n",
    ),
    "a context manager": (
        "Tariff.rate",
        f"{RIVAL}class Tariff:\n    def §(self): ...\n    def __enter__(self): return self\n"
        "with Tariff() as t:\n    t.§()\n",
    ),
    "a function that a class decorates": (
        "curry.rate",
        f"{RIVAL}class curry:\n    def §(self): return type(self)()\n"
        "@curry\ndef f(): ...\nf.§().§()\n",
    ),
    "a generic base held in a variable": (
        "Tariff.rate",
        "class Tariff:\n    def §(self): ...\nBase = Tariff[int]\n"
        "class Night(Base):\n    def §(self): ...\n",
    ),
    "what implements a protocol": (
        "Rated.rate",
        "from typing import Protocol\nclass Rated(Protocol):\n    def §(self): ...\n"
        "class Pulse:\n    def ¿(self): ...\n",
    ),
    "a library that is not installed": (
        "Crate.kg",
        f"import not_installed\n{CRATE}not_installed.load().¿\n",
    ),
    "a fixture, unless a test is given the value": (
        "crate",
        'import pytest\n@pytest.fixture\ndef §(): ...\n@pytest.mark.parametrize("crate", [1])\n'
        'def test_a(crate): ...\n@pytest.mark.parametrize("§", [1], indirect=True)\n'
        "def test_b(§): ...\n",
    ),
}
WEIGH = "def weigh(): ...\n"
TAKEN = {
    "by a spare keyword": ("m.f.a", {"m.py": "def f(a, **rest): ...\nf(1, new=2)\n"}, "m.py:2"),
    "by a slot": ("m.C.a", {"m.py": 'class C:\n    __slots__ = ("a", "new")\n'}, "m.py:1"),
    "by a library's star import": (
        "m.weigh",
        {"m.py": f"from library import *\n{WEIGH}new()\n"},
        "m.py:3",
    ),
    "by a package's star import": (
        "p.m.weigh",
        {
            "p/__init__.py": "from .m import *\nfrom .o import *\n",
            "p/m.py": WEIGH,
            "p/o.py": "new = 1\n",
        },
        "p/o.py:1",
    ),
}


@pytest.mark.parametrize(("symbol", "code"), FOLLOWED.values(), ids=FOLLOWED)
def test_the_name_is_followed(symbol, code):
    check_marked({"m.py": code}, f"m.{symbol}", "new")


@pytest.mark.parametrize(("symbol", "files", "place"), TAKEN.values(), ids=TAKEN)
def test_a_name_that_is_taken_fails_the_step(symbol, files, place):
    with pytest.raises(Rejected, match=place):
        renamed(files, symbol, "new")


def test_a_guess_changes_the_keyword_that_a_mock_is_asked_about():
    code = "def weigh(§): ...\ndef test(fake):\n    fake.assert_called_with(§=1)\n"
    check_marked({"m.py": code}, "m.weigh.crate", "load", guess=True)


@pytest.mark.parametrize("symbol", ["m.gone", "gone.weigh", "gone.py::weigh", "m.weigh.gone"])
def test_a_missing_symbol_is_nothing_to_change(symbol):
    with pytest.raises(Absent):
        renamed({"m.py": WEIGH}, symbol)


def test_a_file_that_does_not_parse_is_not_taken_to_lack_the_symbol():
    with pytest.raises(Rejected, match="does not parse") as failure:
        renamed({"m.py": "def weigh(:\n"}, "m.weigh")
    assert not isinstance(failure.value, Absent)
