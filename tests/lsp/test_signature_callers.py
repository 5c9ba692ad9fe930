"""Calls that do not spell the function's name, and those that cannot be seen."""

import re

import pytest

from shippies.errors import Absent, Rejected
from tests.lsp.refactoring import resigned

ADD = {"add": "log", "passing": "1"}
REMOVE = {"remove": "b"}
METHOD = "class K:\n    def f(self«, b», c): ...\n"
INIT = "class K:\n    def __init__(self«, log»): ...\n"
# What is between « and » is added or removed. A line with `# ?` is a finding.
CASES = {
    "an unbound method in a variable": ("K.f", REMOVE, f"{METHOD}g = K.f\ng(k, «1, »2)\n"),
    "an override with another order": (
        "K.f",
        REMOVE,
        f"{METHOD}class L(K):\n    def f(self, c«, b»): ...\nL().f(1«, 2»)\n",
    ),
    "an override with another name": (
        "K.f",
        REMOVE,
        f"{METHOD}class L(K):\n    def f(self«, z», c): ...\nL().f(«z=1, »c=2)\n",
    ),
    "both constructors, and the class's docstring": (
        "K",
        REMOVE,
        'class K:\n    """K.\n\n«    :param b: Unused.\n»    """\n    def __new__(cls«, b»): ...\n'
        "    def __init__(self«, b»): ...\nK(«1»)\n",
    ),
    "a partial": ("f", REMOVE, "def f(a«, b»): ...\npartial(f«, b=1»)\npartial(f, 1)  # ?\n"),
    "a decorator that passes the first argument": (
        "f",
        REMOVE,
        "@with_context\ndef f(context«, b», c): ...\nf(1«, 2»)  # ?\n",
    ),
    "the long form of super": (
        "K.f",
        ADD,
        "class K:\n    def f(self«, log»): ...\n"
        "class L(K):\n    def f(self«, log»): super(L, self).f(«log=log»)\n",
    ),
    "a class as a typed argument": ("K", ADD, f"{INIT}def make(cls: type[K]): cls(«log=1»)\n"),
    "a class in a table": ("K", ADD, f'{INIT}isinstance(x, (K, int))\nKINDS = {{"k": K}}  # ?\n'),
    "getattr": ("f", ADD, 'import m\ndef f(«log»): ...\ngetattr(m, "f")()  # ?\n'),
    "singledispatch": ("f", ADD, "def f(«log»): ...\n@f.register  # ?\ndef _(): ...\n"),
    "a special method": ("K.__call__", ADD, "class K:\n    def __call__(self«, log»): ...  # ?\n"),
    "a lambda that overrides": (
        "K.f",
        ADD,
        "class K:\n    def f(self«, log»): ...\nclass L(K):\n    f = lambda self: 1  # ?\n",
    ),
}


@pytest.mark.parametrize(("symbol", "keys", "code"), CASES.values(), ids=CASES)
def test_a_call_is_changed_or_reported(symbol, keys, code):
    long, short = re.sub("[«»]", "", code), re.sub("«[^»]*»", "", code)
    before, after = (short, long) if keys is ADD else (long, short)

    result = resigned({"m.py": before}, f"m.{symbol}", **keys)

    assert result["m.py"] == after
    lines = enumerate(before.split("\n"), 1)
    assert result.places == [f"m.py:{n}" for n, line in lines if "# ?" in line]


@pytest.mark.parametrize(
    ("symbol", "keys", "code", "says"),
    [
        ("f", ADD, 'def f(**rest): rest.get("log")', "already reads log"),
        ("f", {"add": "u: Unit = None"}, "def f(): ...", "Unit is not defined"),
        ("K.p", ADD, "class K:\n    @property\n    def p(self): ...", "is a property"),
        ("K.f", {"remove": "self"}, "class K:\n    def f(self): ...", "Python itself passes"),
        ("f", REMOVE, 'def f(b): "{b}".format(**locals())', "still uses b"),
    ],
)
def test_a_change_that_cannot_work_fails_the_step(symbol, keys, code, says):
    with pytest.raises(Rejected, match=says):
        resigned({"m.py": code}, f"m.{symbol}", **keys)


def test_a_missing_parameter_is_nothing_to_change():
    with pytest.raises(Absent):
        resigned({"m.py": "def f(a): ..."}, "m.f", **REMOVE)
