import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Absent, Rejected
from shippies.plan.types import Move
from shippies.tree import LINK, File, Tree
from tests.lsp.refactoring import carry_out_on

YARD = {
    "yard/__init__.py": "",
    "yard/rates.py": "VAT = 19\n",
    "yard/dock.py": "NAME = 'north'\n",
    "yard/bill.py": "from .rates import VAT\n\n\ndef gross(n):\n    return n + VAT\n",
}
DEEPER = "yard.money.bill"


@pytest.mark.parametrize(
    ("to", "before", "after"),
    [
        (
            DEEPER,
            "from yard.bill import gross  # why\n",
            "from yard.money.bill import gross  # why\n",
        ),
        (DEEPER, "import yard.bill  # noqa\n", "import yard.money.bill  # noqa\n"),
        (
            "yard.fee",
            "from yard.bill import gross\nfrom yard.bill import VAT\n",
            "from yard.fee import gross\nfrom yard.fee import VAT\n",
        ),
        (DEEPER, "import os, yard.bill as b\n", "import os, yard.money.bill as b\n"),
        (
            DEEPER,
            "import yard.bill\nyard.bill.gross\n",
            "import yard.money.bill\nyard.money.bill.gross\n",
        ),
        (DEEPER, "import yard as y\ny.bill.gross\n", "import yard as y\ny.money.bill.gross\n"),
        (DEEPER, "from yard.bill import *\n", "from yard.money.bill import *\n"),
        (
            DEEPER,
            "from yard import bill as b, dock  # noqa: F401\n",
            "from yard.money import bill as b  # noqa: F401\nfrom yard import dock  # noqa: F401\n",
        ),
        (
            DEEPER,
            "from yard import (\n    dock,\n    bill,  # why\n    rates,\n)\n",
            "from yard import (\n    dock,\n    rates,\n)\nfrom yard.money import bill  # why\n",
        ),
        (
            DEEPER,
            "from yard.bill import (gross,\n                       VAT)\n",
            "from yard.money.bill import (gross,\n                             VAT)\n",
        ),
        (
            DEEPER,
            "if 1: from yard import dock, bill\n",
            "if 1: from yard import dock; from yard.money import bill\n",
        ),
        (
            DEEPER,
            "def f():\r\n\tfrom yard import dock, bill\r\n",
            "def f():\r\n\tfrom yard import dock\r\n\tfrom yard.money import bill\r\n",
        ),
        (
            DEEPER,
            '"""\n>>> from yard import dock, bill\n"""\n',
            '"""\n>>> from yard import dock\n>>> from yard.money import bill\n"""\n',
        ),
        ("yard.fee", "from yard import bill\nbill.gross\n", "from yard import fee\nfee.gross\n"),
        (
            "yard.fee",
            "from yard import bill\ndef f(fee):\n    return bill.gross(fee)\n",
            "from yard import fee as bill\ndef f(fee):\n    return bill.gross(fee)\n",
        ),
        (
            "yard.fee",
            "from yard import bill\ndef f(bill, x):\n    return bill, x.bill  # bill\n",
            "from yard import fee\ndef f(bill, x):\n    return bill, x.bill  # bill\n",
        ),
        (
            "yard.fee",
            "import yard.bill as bill\nbill.gross\n",
            "import yard.bill as bill\nbill.gross\n".replace("yard.bill", "yard.fee"),
        ),
        ("yard.fee", "import yard.bill\nx: 'yard.bill.T'\n", "import yard.fee\nx: 'yard.fee.T'\n"),
        ("fee", "from yard import bill\nbill.gross\n", "import fee\nfee.gross\n"),
        ("port.fee", "import yard.bill\nyard.bill.gross\n", "import port.fee\nport.fee.gross\n"),
        (
            "port.fee",
            "import yard.bill\nyard.bill.gross, yard.__doc__\n",
            "import port.fee\nimport yard\nport.fee.gross, yard.__doc__\n",
        ),
    ],
)
def test_an_import_keeps_its_style(moved, to, before, after):
    result = moved(YARD | {"app/use.py": before}, module="yard.bill", to=to)

    assert result["app/use.py"] == after
    assert not result.findings


def test_relative_imports_in_the_module_and_to_it_stay_relative(moved):
    files = {
        "yard/hub.py": "from . import bill\nfrom .bill import gross\n",
        "yard/sub/deep.py": "from ..bill import gross\n",
    }

    result = moved(YARD | files, module="yard.bill", to=DEEPER)

    assert result["yard/money/bill.py"].startswith("from ..rates import VAT\n")
    assert result["yard/hub.py"] == "from .money import bill\nfrom .money.bill import gross\n"
    assert result["yard/sub/deep.py"] == "from ..money.bill import gross\n"
    assert result["yard/money/__init__.py"] == ""
    assert result.change.moves == {"yard/bill.py": "yard/money/bill.py"}
    assert result.change.renames == {"yard.bill": DEEPER}


def test_a_relative_import_cannot_cross_to_another_top_level_package(moved):
    result = moved(
        YARD | {"yard/hub.py": "from .bill import gross\n"}, module="yard.bill", to="port.bill"
    )

    assert result["yard/hub.py"] == "from port.bill import gross\n"
    assert result["port/bill.py"].startswith("from yard.rates import VAT\n")


def test_a_namesake_in_another_package_stays(moved):
    files = {
        "yard/sub/__init__.py": "",
        "yard/sub/bill.py": "",
        "yard/sub/use.py": "from .bill import x\nfrom . import bill\n",
    }

    assert "yard/sub/use.py" not in moved(YARD | files, module="yard.bill", to=DEEPER).change.edits


def test_a_function_that_shares_its_modules_name_stays(moved):
    files = {
        "yard/__init__.py": "from .stow import stow\n__all__ = ['stow']\n",
        "yard/stow.py": "def stow(): ...\n",
        "use.py": (
            "from yard import stow\n"
            "A = patch('yard.stow'), patch('yard.stow.stow'), import_module('yard.stow')\n"
        ),
    }

    result = moved(files, module="yard.stow", to="yard.pack")

    assert result["yard/__init__.py"] == "from .pack import stow\n__all__ = ['stow']\n"
    assert result["use.py"] == (
        "from yard import stow\n"
        "A = patch('yard.stow'), patch('yard.pack.stow'), import_module('yard.pack')\n"
    )


def test_a_module_is_followed_through_those_that_re_export_it(moved):
    files = {
        "yard/__init__.py": "from . import bill\n__all__ = ['bill']\n",
        "hub.py": "from yard import bill\n",
        "use.py": (
            "import hub\n"
            "from hub import bill\n"
            "from yard import *\n"
            "X = hub.bill.gross(1) + bill.gross(1)\n"
            "P = 'hub.bill.gross'\n"
        ),
    }

    result = moved(YARD | files, module="yard.bill", to="yard.money.fee")

    assert "bill" not in result["use.py"] + result["hub.py"] + result["yard/__init__.py"]
    assert result.run("import use; print(use.X, use.P)") == "40 hub.fee.gross"


def test_a_submodule_that_a_star_import_passes_on_is_followed(moved):
    files = {
        "nx/__init__.py": "from nx.algo import *\n",
        "nx/algo/__init__.py": "from nx.algo.dag import *\nN = dag.ONE\n",
        "nx/algo/dag.py": "ONE = 1\n",
        "use.py": "import nx as n\nX = n.dag.ONE + n.N\n",
    }

    result = moved(files, module="nx.algo.dag", to="nx.algo.order.dag")

    assert result["use.py"] == "import nx as n\nX = n.algo.order.dag.ONE + n.N\n"
    assert result.run("import use; print(use.X)") == "2"


def test_a_submodule_in_all_that_leaves_is_imported_by_those_who_use_it(moved):
    files = {
        "yard/__init__.py": "__all__ = ['bill', 'dock']\n",
        "use.py": "from yard import *\nX = bill.gross(1)\n",
    }

    result = moved(YARD | files, module="yard.bill", to=DEEPER)

    assert result["yard/__init__.py"] == "__all__ = ['dock']\n"
    assert result.run("import use; print(use.X)") == "20"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import geo\ngeo.LAT\n", "from yard import maps\nmaps.LAT\n"),
        ("import geo\nmaps = geo.LAT\n", "from yard import maps as geo\nmaps = geo.LAT\n"),
        ("import geo.lat\ngeo.lat.LAT\n", "import yard.maps.lat\nyard.maps.lat.LAT\n"),
        (
            "import geo\nimport geo.lat\ngeo.LAT\n",
            "import yard.maps\nimport yard.maps.lat\nyard.maps.LAT\n",
        ),
        ("from geo import lat\n", "from yard.maps import lat\n"),
        (
            "import_module('geo'), 'geo.lat.LAT', 'geo.json'\n",
            "import_module('yard.maps'), 'yard.maps.lat.LAT', 'geo.json'\n",
        ),
    ],
)
def test_a_top_level_package_moves_into_another(moved, before, after):
    files = {
        "geo/__init__.py": "from .lat import LAT\n",
        "geo/lat.py": "LAT = 55\n",
        "use.py": before,
    }

    assert moved(YARD | files, module="geo", to="yard.maps")["use.py"] == after


def test_a_package_takes_its_data_and_stubs_along(moved):
    files = {
        "yard/geo/__init__.py": (
            "from .lat import LAT\nfrom ..rates import VAT\nfrom .. import _built\n"
        ),
        "yard/geo/lat.py": "LAT = 55\n",
        "yard/geo/lat.pyi": "from ..dock import NAME\n",
        "yard/geo/data/map.png": b"\x89\x00",
        "stubs/yard/geo/__init__.pyi": "LAT: int\n",
    }

    result = moved(YARD | files, module="yard.geo", to="yard.world.maps")

    assert [path for path in result.tree.paths if "geo" in path] == []
    assert (
        result["yard/world/maps/__init__.py"]
        == "from .lat import LAT\nfrom ...rates import VAT\nfrom ... import _built\n"
    )
    assert result["yard/world/maps/lat.pyi"] == "from ...dock import NAME\n"
    assert result.tree.read("yard/world/maps/data/map.png") == b"\x89\x00"
    assert "stubs/yard/world/maps/__init__.pyi" in result.tree


def test_a_module_can_become_a_part_of_a_package_of_its_own_name(moved):
    result = moved(
        YARD | {"use.py": "import yard.bill\nX = yard.bill.gross(1)\n"},
        module="yard.bill",
        to="yard.bill.core",
    )

    assert result.run("import use; print(use.X)") == "20"
    assert result["yard/bill/__init__.py"] == ""


def test_a_module_moves_between_source_roots_of_a_namespace(moved):
    files = {
        "a/pyproject.toml": "",
        "b/pyproject.toml": "",
        "a/src/acme/scale.py": "from .units import KG\n",
        "a/src/acme/units.py": "KG = 1\n",
        "b/src/acme/money/__init__.py": "",
        "b/src/acme/money/bill.py": "from acme.scale import KG\n",
    }

    far = moved(files, module="acme.scale", to="acme.money.scale")
    near = moved(files, module="acme.scale", to="acme.tools.scale")

    assert far["b/src/acme/money/scale.py"] == "from acme.units import KG\n"
    assert far["b/src/acme/money/bill.py"] == "from acme.money.scale import KG\n"
    assert sorted(p for p in near.tree.paths if "tools" in p) == ["a/src/acme/tools/scale.py"]


def test_bytes_that_are_not_edited_stay(moved):
    files = {
        "use.py": b"\xef\xbb\xbfX = '\xc3\xa9'; import yard.bill\r\n",
        "old.py": b"# coding: latin-1\n# \xe9\nimport yard.bill",
    }

    tree = moved(YARD | files, module="yard.bill", to="yard.fee").tree

    assert [tree.read(path) for path in files] == [
        data.replace(b"bill", b"fee") for data in files.values()
    ]


@pytest.mark.parametrize(
    ("files", "keys", "message"),
    [
        ({}, {"module": "yard.bil"}, "Did you mean 'yard.bill'"),
        ({}, {"to": "yard.dock"}, "yard/dock.py exists already"),
        ({}, {"to": "yard.bill"}, "there already"),
        ({}, {"to": "yard.dock.bill"}, "yard/dock.py is no package"),
        ({}, {"to": "../etc"}, "not a module's dotted name"),
        ({}, {"to": "yard.class"}, "not a module's dotted name"),
        ({}, {"to": "json"}, "standard library"),
        ({"yard/money": "x"}, {}, "yard/money is in the way"),
        (
            {"yard/__init__.py": "\nmoney = 1\n"},
            {},
            "yard/__init__.py:2: yard.money is already taken",
        ),
        (
            {"use.py": "import yard.bill\ndef f(port):\n    yard.bill.x\n"},
            {"to": "port.bill"},
            "use.py:3",
        ),
        ({"lib/src/yard/bill.py": ""}, {}, "Name one of them by its path"),
        (
            {
                "yard/money/__init__.py": "from yard.report import R\n",
                "yard/report.py": "from yard.bill import gross\nR = 1\n",
            },
            {},
            "import cycle: yard/report.py:1 -> yard/money/__init__.py:1",
        ),
    ],
)
def test_a_move_that_cannot_be_right_fails_and_says_where(moved, files, keys, message):
    with pytest.raises(Rejected, match=message):
        moved(YARD | files, **{"module": "yard.bill", "to": DEEPER} | keys)


def test_a_lazy_import_stays_lazy_and_makes_no_cycle(moved):
    files = {
        "yard/money/__init__.py": "from yard.hub import run\n",
        "yard/hub.py": "def run():\n    from yard import bill\n    return bill.gross(1)\n",
    }

    assert (
        moved(YARD | files, module="yard.bill", to=DEEPER).run(
            "import yard.hub as h; print(h.run())"
        )
        == "20"
    )


def test_a_shim_keeps_the_old_module_working_with_a_warning(moved):
    result = moved(YARD, module="yard.bill", to=DEEPER, shim=True)

    script = (
        "import warnings\n"
        "with warnings.catch_warnings(record=True) as w:\n"
        " warnings.simplefilter('always')\n"
        " from yard.bill import gross\n"
        "print(gross(1), w[0].category.__name__)"
    )
    assert result.run(script) == "20 DeprecationWarning"


NAMES = st.sampled_from(["yard", "port", "bill", "fee", "money"])
USES = [
    "import yard.bill\n{0}X.append(yard.bill.gross)",
    "import yard.bill as fee\n{0}X.append(fee.gross)",
    "from yard import bill, dock\n{0}X.append(bill.gross)",
    "from yard import dock, bill as money\n{0}X.append(money.gross)",
    "from yard.bill import gross\n{0}X.append(gross)",
    "import yard.bill, yard.dock\n{0}X.append(yard.dock.NAME and yard.bill.gross)",
    "import importlib\n{0}X.append(importlib.import_module('yard.bill').gross)",
]


@given(
    st.lists(NAMES, min_size=1, max_size=3),
    st.lists(st.sampled_from(USES), min_size=1, max_size=3),
    st.booleans(),
)
def test_a_move_either_fails_or_keeps_what_the_code_means(moved, parts, uses, lazy):
    margin = "    " * lazy
    body = "".join(f"{margin}{use.format(margin)}\n" for use in uses)
    code = f"X = []\ndef f():\n{body}f()\n" if lazy else f"X = []\n{body}"
    try:
        result = moved(YARD | {"use.py": code}, module="yard.bill", to=".".join(parts))
    except Rejected:
        return

    assert result.run("import use; print([f(1) for f in use.X])") == str([20] * len(uses))


def test_a_package_may_delete_the_variable_that_its_submodule_gave_it(moved):
    files = {"yard/__init__.py": "from .bill import gross\n\ndel bill\n"}

    for to in ("yard.fee", "yard.money.fee"):
        assert (
            moved(YARD | files, module="yard.bill", to=to).run("import yard; print(yard.gross(1))")
            == "20"
        )


def test_a_cycle_through_a_package_counts_only_if_an_import_would_fail(moved):
    files = {
        "yard/geo/__init__.py": "from .far import FAR\n",
        "yard/geo/far.py": "from .lat import LAT\nFAR = LAT\n",
        "yard/geo/lat.py": "LAT = 55\n",
    }
    eager = {"yard/__init__.py": "from . import geo\n"}

    result = moved(YARD | files | eager, module="yard.geo.far", to="yard.far")

    assert result.run("from yard.far import FAR; print(FAR)") == "55"
    with pytest.raises(Rejected, match=r"yard/far\.py:1 -> yard/geo/__init__\.py:1"):
        moved(YARD | files, module="yard.geo.far", to="yard.far")


def test_links_to_and_from_a_moved_package_still_lead_there():
    links = {
        "yard/geo/up": b"../../LICENSE",
        "yard/geo/out": b"../../../far",
        "map": b"yard/geo/a.py",
    }
    tree = Tree.of(YARD | {"yard/geo/a.py": ""}).after(
        {p: File(to, LINK) for p, to in links.items()}
    )

    edits = carry_out_on(Move(module="yard.geo", to="yard.world.geo"), tree).edits

    assert edits["yard/world/geo/up"] == File(b"../../../LICENSE", LINK)
    assert edits["yard/world/geo/out"] == File(b"../../../../far", LINK)
    assert edits["map"] == File(b"yard/world/geo/a.py", LINK)


def test_a_module_that_is_not_there_is_nothing_to_change(moved):
    with pytest.raises(Absent):
        moved(YARD, module="yard.gone", to=DEEPER)
