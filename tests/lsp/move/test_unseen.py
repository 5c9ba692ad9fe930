"""What a move may break although no reference shows it."""

import pytest

SCRIPTS = {
    "yard/__init__.py": "",
    "yard/rates.py": "VAT = 2\n",
    "yard/bill.py": "import json\nfrom rates import VAT\n\n\ndef gross():\n    return VAT\n",
    "yard/run.py": "import rates\nimport bill\n\nprint(bill.gross())\n",
}
APP = {
    "shop/__init__.py": "",
    "shop/cart/__init__.py": "",
    "shop/cart/forms.py": "class Form:\n    pass\n",
    "shop/cart/models.py": "from django.db import models\nclass Item(models.Model):\n    pass\n",
}


@pytest.mark.parametrize(
    ("keys", "places"),
    [
        ({"module": "yard.bill", "to": "yard.fee"}, ["yard/run.py:2"]),
        ({"module": "yard.bill", "to": "yard.money.bill"}, ["yard/bill.py:2", "yard/run.py:2"]),
        ({"symbol": "yard.bill.gross", "to": "yard.fee"}, ["yard/run.py:2"]),
        ({"symbol": "yard.bill.gross", "to": "yard.a.fee"}, ["yard/bill.py:2", "yard/run.py:2"]),
        ({"module": "yard", "to": "dock"}, []),
    ],
)
def test_a_bare_import_of_a_sibling_that_is_parted_is_a_finding(moved, keys, places):
    assert sorted(moved(SCRIPTS, **keys).findings) == places


def test_a_script_that_leaves_the_module_beside_it_is_a_finding(moved):
    files = {"yard/__init__.py": "", "bin/rates.py": "", "bin/run.py": "import rates, yard\n"}
    assert moved(files, module="bin/run.py", to="yard.run").findings == ["bin/run.py:1"]


def test_an_installed_library_is_no_sibling(moved):
    files = {"yard/__init__.py": "", "yard/pytest.py": "", "yard/run.py": "import pytest\n"}
    assert moved(files, module="yard.pytest", to="yard.checks").findings == []


@pytest.mark.parametrize(
    ("keys", "is_relabelled"),
    [
        ({"module": "shop.cart", "to": "shop.basket"}, True),
        ({"module": "shop.cart.models", "to": "shop.till.models"}, True),
        ({"symbol": "shop.cart.models.Item", "to": "shop.till.models"}, True),
        ({"module": "shop.cart", "to": "shop.apps.cart"}, False),
        ({"module": "shop.cart.forms", "to": "shop.forms"}, False),
        ({"symbol": "shop.cart.models.Item", "to": "shop.cart.items"}, False),
    ],
)
def test_a_django_model_that_gets_another_app_label_is_a_finding(moved, keys, is_relabelled):
    assert moved(APP, **keys).findings == ["shop/cart/models.py:2"] * is_relabelled


def test_a_django_app_that_declares_its_label_may_be_renamed(moved):
    files = {**APP, "shop/cart/apps.py": 'class Config:\n    label = "cart"\n'}
    assert moved(files, module="shop.cart", to="shop.basket").findings == []


def test_a_merge_keeps_an_alias_of_the_module_that_others_take(moved):
    files = {
        "yard/__init__.py": "",
        "yard/scale.py": "def weigh():\n    return 2\n",
        "yard/tools.py": "from yard import scale as s\n\n\ndef up():\n    return s.weigh()\n",
        "use.py": "from yard.tools import s, up\n\nprint(s.weigh() + up())\n",
    }
    assert moved(files, module="yard.tools", to="yard.scale", merge=True).run("import use") == "4"


def test_a_merge_leaves_a_function_its_own_alias(moved):
    files = {
        "yard/__init__.py": "",
        "yard/tools.py": "def up():\n    return 2\n",
        "yard/scale.py": "n = 1\ndef f():\n    from yard.tools import up as n\n    return n()\n",
    }
    result = moved(files, module="yard.tools", to="yard.scale", merge=True)
    assert result.run("from yard.scale import f, n; print(f(), n)") == "2 1"


def test_a_name_leaves_an_import_that_is_continued_by_a_backslash(moved):
    files = {
        "yard/__init__.py": "",
        "yard/dock.py": "",
        "yard/bill.py": "",
        "use.py": "from yard import dock, \\\n    bill\nprint(bill.__name__)\n",
    }
    assert moved(files, module="yard.bill", to="yard.a.bill").run("import use") == "yard.a.bill"
