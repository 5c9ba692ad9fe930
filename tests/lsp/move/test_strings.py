import pytest

from tests.lsp.move.test_module import DEEPER, YARD

GEO = {"yard/geo/__init__.py": "", "yard/geo/lat.txt": "55\n"}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "t.py",
            "patch('yard.bill.gross'), 'yard.bill'",
            "patch('yard.money.bill.gross'), 'yard.money.bill'",
        ),
        ("t.py", "# See yard.bill.", "# See yard.money.bill."),
        (
            "t.py",
            "'from yard import bill; bill.gross'",
            "'from yard.money import bill; bill.gross'",
        ),
        ("t.py", "import_module('.bill', 'yard')", "import_module('.money.bill', 'yard')"),
        (
            "yard/t.py",
            "import_module('.bill', __package__)",
            "import_module('.money.bill', __package__)",
        ),
        ("pyproject.toml", 'x = "yard.bill:gross"', 'x = "yard.money.bill:gross"'),
        ("log.yaml", "(): ext://yard.bill.gross", "(): ext://yard.money.bill.gross"),
        ("setup.cfg", "[mypy-yard.bill.*]", "[mypy-yard.money.bill.*]"),
        (
            "Makefile",
            "\tpython -m yard.bill $(ROOT)/yard/bill.py",
            "\tpython -m yard.money.bill $(ROOT)/yard/money/bill.py",
        ),
        ("CODEOWNERS", "/yard/bill.py @ann", "/yard/money/bill.py @ann"),
        ("docs/a.rst", ".. include:: ../yard/bill.py", ".. include:: ../yard/money/bill.py"),
        ("docs/a.rst", "yard.bill\n=========\n", "yard.money.bill\n===============\n"),
        (
            "docs/a.rst",
            ":func:`~yard.bill.gross` is a bill.",
            ":func:`~yard.money.bill.gross` is a bill.",
        ),
        (
            "docs/a.rst",
            ".. currentmodule:: yard\n.. autofunction:: bill.gross\n",
            ".. currentmodule:: yard\n.. autofunction:: yard.money.bill.gross\n",
        ),
        (
            "README.md",
            "```python\nfrom yard import bill\n```\n",
            "```python\nfrom yard.money import bill\n```\n",
        ),
        ("setup.py", "setup(packages=['yard'])", "setup(packages=['yard', 'yard.money'])"),
    ],
)
def test_text_that_names_the_module_follows(moved, path, before, after):
    result = moved(YARD | {path: before}, module="yard.bill", to=DEEPER)

    assert (result[path], result.findings) == (after, [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("t.py", "'yard.bills', 'back.yard.bill', 'shipyard.bill', 'bill', x.yard.bill"),
        ("t.py", "'https://example.invalid/yard.bill', 'tests/yard/bill.py', 'yard.bill.log'"),
        ("CHANGES.rst", "Added yard.bill in yard/bill.py."),
        ("docs/index.rst", ".. toctree::\n\n   yard.bill\n"),
    ],
)
def test_text_that_only_looks_like_it_stays(moved, path, text):
    result = moved(YARD | {path: text, "docs/yard.bill.rst": ""}, module="yard.bill", to=DEEPER)

    assert (result[path], result.findings) == (text, [])


def test_paths_into_a_package_follow_but_routes_stay(moved):
    files = {
        "MANIFEST.in": "include yard/geo/*.txt\ngraft yard/geo\n",
        "yard/urls.py": "'geo/', 'yard/geo/list/', 'geo/lat.txt'",
    }

    result = moved(YARD | GEO | files, module="yard.geo", to="yard.maps")

    assert result["MANIFEST.in"] == "include yard/maps/*.txt\ngraft yard/maps\n"
    assert result["yard/urls.py"] == "'geo/', 'yard/geo/list/', 'maps/lat.txt'"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("t.py", "import yard\ngetattr(yard, 'bill')"),
        ("t.py", "from importlib import import_module\nimport_module(f'yard.{name}')"),
        ("t.py", "from importlib import import_module\nimport_module(f'{package}.bill')"),
        ("t.py", "m = import_module('yard')\nm.bill"),
        ("t.py", "print 'old'\nimport yard.bill"),
        ("yard/__init__.py", "def __getattr__(name): ...\nLAZY = ['bill']"),
        ("yard/bill.py", "from pathlib import Path\nPath(__file__).parent / 'rates.csv'"),
    ],
)
def test_a_use_that_cannot_be_decided_is_a_finding(moved, path, text):
    assert moved(YARD | {path: text}, module="yard.bill", to=DEEPER).findings == [f"{path}:2"]


def test_a_path_from_a_moved_file_is_doubted_only_if_it_leaves_the_package(moved):
    files = {"yard/geo/lat.py": "Path(__file__).parent\nPath(__file__).parents[1]\n"}

    assert moved(YARD | GEO | files, module="yard.geo", to="yard.maps").findings == []
    assert moved(YARD | GEO | files, module="yard.geo", to="yard.a.geo").findings == [
        "yard/geo/lat.py:2"
    ]


def test_a_top_level_package_is_followed_in_lists_of_modules_but_not_as_a_title(moved):
    files = {
        "setup.py": "setup(name='yard', packages=['yard'])",
        "settings.py": "INSTALLED_APPS = [\n    'a.b',\n    'yard',\n]\nWHAT = 'yard'\n",
    }

    result = moved(YARD | files, module="yard", to="port")

    assert result["setup.py"] == "setup(name='yard', packages=['port'])"
    assert result["settings.py"] == files["settings.py"].replace("yard", "port", 1)
    assert result.findings == ["settings.py:5"]


def test_a_submodule_whose_variable_is_deleted_is_still_named_by_strings(moved):
    files = {"yard/__init__.py": "from .bill import gross\ndel bill\n", "t.py": "'yard.bill'"}

    assert moved(YARD | files, module="yard.bill", to=DEEPER)["t.py"] == "'yard.money.bill'"


def test_a_package_that_makes_its_submodules_at_run_time_is_a_finding(moved):
    files = {
        "mirror/__init__.py": "install_importer()\n",
        "t.py": "import mirror\nmirror.bill\nimport mirror.a.bill\n",
    }

    assert moved(YARD | files, module="yard.bill", to=DEEPER).findings == ["t.py:2", "t.py:3"]
