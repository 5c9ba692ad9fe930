"""Methods, fields and parameters. Where a receiver is not plain, these start ty."""

import pytest

from shippies.errors import Rejected
from tests.lsp.refactoring import check_marked, renamed

TARIFF = {"tariff.py": "class Tariff:\n    def §(self):\n        return 1\n"}
PULSE = {"pulse.py": "class Pulse:\n    def rate(self):\n        return 60\nX = Pulse().rate()\n"}
IMPORTS = "from tariff import Tariff\nfrom pulse import Pulse\n"

METHOD = {
    "overrides": "class Night(Tariff):\n    def §(self):\n"
    "        return super().§() + Tariff.§(self)\n",
    "a mixin that overrides": "class Mixin:\n    def §(self): ...\n"
    "class Both(Mixin, Tariff): ...\n",
    "a mixin that calls": "class Mixin:\n    def f(self): self.§()\n"
    "class Both(Mixin, Tariff): ...\n",
    "annotations": "def f(t: 'Tariff | None', p: Pulse):\n    return t.§(), p.rate()\n",
    "fields": "class A:\n    def __init__(self): self.t = Tariff()\n    def f(self): self.t.§()\n",
    "results": "def make(): return Tariff()\nX = make().§()\n",
    "fixtures": "import pytest\n@pytest.fixture\ndef t(): yield Tariff()\ndef test_it(t): t.§()\n",
    "patches": 'A = patch("tariff.Tariff.§"), patch.object(Tariff, "§")\n'
    'B = patch("pulse.Pulse.rate")\n',
    "what only a server knows": "def f(ts: list[Tariff], ps: dict[str, Pulse]):\n"
    "    return '🚢', [t.§() for t in ts], ps['a'].rate()\n",
    "an unknown receiver": "def f(thing):\n    return thing.¿()\n",
    "a receiver whose other attributes tell": "class Beat:\n    beats_left = 1\n"
    "    def rate(self): ...\ndef f(thing):\n    return thing.beats_left, thing.rate()\n",
    "but not those in another branch": "class Beat:\n    beats_left = 1\n    def rate(self): ...\n"
    "def f(thing, on):\n    if on:\n        return thing.¿()\n    return thing.beats_left\n",
    "a decorator that makes an instance": "@Tariff\ndef f(): ...\nX = f.§()\n",
    "either class": "def f(thing: Tariff | Pulse):\n    return thing.¿()\n",
    "a call that cannot be its own": "def f(thing):\n    return thing.rate(1, 2)\n",
    "a protocol that it satisfies": "from typing import Protocol\nclass Rated(Protocol):\n"
    "    def ¿(self): ...\ndef f(r: Rated):\n    return r.¿()\n",
}


@pytest.mark.parametrize("use", METHOD.values(), ids=METHOD)
def test_a_method_is_told_from_its_namesake(use):
    check_marked(TARIFF | PULSE | {"use.py": IMPORTS + use}, "tariff.Tariff.rate", "price")


def test_a_name_that_nothing_else_defines_needs_no_types():
    uses = {"use.py": "def f(thing):\n    return thing.§()\n", "page.html": "{{ t.§ }} a_rate\n"}
    check_marked(TARIFF | uses, "tariff.Tariff.day_rate", "price")


def test_a_name_that_a_library_defines_is_not_proved_by_elimination():
    check_marked(
        TARIFF | {"use.py": "def f(x):\n    x.¿()\n    [].pop()\n"}, "tariff.Tariff.pop", "take"
    )


def test_a_guess_takes_the_namesakes_that_share_its_callers():
    use = "class Flat:\n    def §(self): ...\ndef f(thing):\n    return thing.§()\nX = f(Flat())\n"
    result = check_marked(
        TARIFF | PULSE | {"use.py": use}, "tariff.Tariff.rate", "price", guess=True
    )
    assert result.places == ["use.py:2", "use.py:4"]


def test_a_name_that_is_put_together_is_a_finding():
    code = "class V:\n    def on_a(self): ...\n    def f(self, k): getattr(self, 'on_' + k)()\n"
    assert renamed({"v.py": code}, "v.V.on_a", "at_a").places == ["v.py:3"]


def test_a_private_name_is_renamed_where_it_is_mangled():
    code = "class A:\n    def {0}(self): self.{0}()\nclass B(A):\n"
    code += "    def __x(self): ...\nA()._A{0}()\n"
    assert renamed({"a.py": code.format("__x")}, "a.A.__x", "__y")["a.py"] == code.format("__y")


@pytest.mark.parametrize(
    ("code", "symbol", "to", "said"),
    [
        ("class A:\n    def x(self): ...\nclass B(A):\n    y = 1\n", "a.A.x", "y", "a.py:4"),
        ("class A:\n    y = 1\nclass B(A):\n    def x(self): ...\n", "a.B.x", "y", "a.py:2"),
        ("class A(dict):\n    def x(self): ...\n", "a.A.x", "keys", "builtins.dict.keys"),
        ("class A(dict):\n    def keys(self): ...\n", "a.A.keys", "y", "overrides builtins.dict"),
        ("class A:\n    def __len__(self): ...\n", "a.A.__len__", "y", "Python itself"),
        ("class A:\n    def x(self): ...\nA().x()\n", "a.A.x", "__x", "a.py:3"),
        ("def f(x, y): ...\n", "a.f.x", "y", "a.py:1"),
        ("y = 1\ndef f(x):\n    return x + y\n", "a.f.x", "y", "a.py:3"),
    ],
)
def test_a_clash_fails_and_says_where(code, symbol, to, said):
    with pytest.raises(Rejected, match=said):
        renamed({"a.py": code}, symbol, to)


def test_a_field_takes_its_keywords():
    code = """
        from dataclasses import dataclass, replace
        @dataclass
        class Crate:
            §: int
        @dataclass
        class Cold(Crate):
            degrees: int = 0
        X = Crate(§=3).§, Cold(§=1), replace(Crate(1), §=2), dict(kg=1), Crate(**{"§": 1})
        match X:
            case Crate(§=kg): print(kg)
        """
    check_marked({"crate.py": code}, "crate.Crate.kg", "mass")


def test_an_instance_field_leaves_the_parameter_that_fills_it():
    code = """
        class Crate:
            __slots__ = ("§",)
            def __init__(self, kg):
                self.§ = kg
        X = Crate(kg=1).§
        """
    check_marked({"crate.py": code}, "crate.Crate.kg", "mass")


def test_a_dataclass_with_its_own_constructor_keeps_that_keyword():
    code = """
        from dataclasses import dataclass
        @dataclass(init=False)
        class Crate:
            §: int
            def __init__(self, kg):
                object.__setattr__(self, "§", kg)
        @dataclass(init=False)
        class Cold(Crate): ...
        X = Cold(kg=1).§
        """
    check_marked({"crate.py": code}, "crate.Crate.kg", "mass")


def test_a_typed_dict_takes_its_keys():
    code = """
        from typing import TypedDict
        class Crate(TypedDict):
            §: int
        def double(crate: Crate) -> Crate:
            return {"§": crate["§"] + crate.get("§") + ("§" in crate)}
        A = Crate(§=1), {"kg": 1, "other": 2}
        B = {"¿": 1}
        """
    check_marked({"crate.py": code}, "crate.Crate.kg", "mass")


def test_an_enum_member_is_renamed_but_not_its_value():
    code = (
        'import enum\nclass Size(enum.Enum):\n    § = "BIG"\nX = Size.§, Size["§"], Size("BIG")\n'
    )
    check_marked({"size.py": code}, "size.Size.BIG", "LARGE")


def test_the_server_tells_instance_fields_apart():
    code = """
        class Crate:
            def __init__(self): self.§ = 1
        class Sack:
            def __init__(self): self.kg = 2
        def total(crates: list[Crate], sacks: list[Sack]):
            return crates[0].§ + sacks[0].kg
        """
    check_marked({"crate.py": code}, "crate.Crate.kg", "mass")


def test_a_property_takes_its_setter():
    code = """
        class Crate:
            @property
            def §(self): ...
            @§.setter
            def §(self, kg): ...
        Crate().§ = 1
        """
    check_marked({"crate.py": code}, "crate.Crate.kg", "mass")


def test_a_parameter_takes_its_keywords_and_its_docs():
    code = '''
        from functools import partial
        def weigh(§, *rest):
            """Weigh a crate, the `§`.

            :param §: A crate.
            """
            return lambda: §, lambda crate: crate
        def wrap(**options): return weigh(**options)
        def other(crate): ...
        crate, w = 1, weigh
        X = weigh(§=crate), wrap(§=1), partial(weigh, §=1), other(crate=1)
        class Shared:
            kw = {"¿": 1}
            def f(self): return weigh(**self.kw)
        def later():
            options = {"¿": 1}
            return weigh(**options)
        '''
    check_marked({"scale.py": code}, "scale.weigh.crate", "load")


def test_a_parameter_goes_through_overrides_and_constructors():
    code = """
        class A:
            def __init__(self, §): ...
        class B(A): ...
        class C(A):
            def __init__(self, kg): super().__init__(§=kg)
        X = A(§=1), B(§=1), C(kg=1)
        """
    check_marked({"a.py": code}, "a.A.__init__.kg", "mass")
    code = "class A:\n    def f(self, §): ...\nclass B(A):\n    def f(self, §): ...\nB().f(§=1)\n"
    check_marked({"a.py": code}, "a.A.f.kg", "mass")
