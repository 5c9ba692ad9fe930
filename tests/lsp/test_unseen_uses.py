"""Uses that no ordinary import or call shows are changed, reported, or fail the step."""

import pytest

from shippies.errors import Rejected
from tests.lsp.refactoring import SCALE, check_marked, renamed, resigned

WEIGH = {"yard/__init__.py": "", "yard/scale.py": "def §(crate): ...\n"}
FUNCTION_USES = {
    "a script beside it": {"yard/run.py": "from scale import §\n§(1)\n"},
    "a script that imports the module": {"yard/run.py": "import scale\nscale.§(1)\n"},
    "a script that imports everything": {"yard/run.py": "from scale import *\n§(1)\n"},
    "a star import of the same function": {
        "use.py": "from yard.scale import §\nfrom yard.scale import *\n§(1)\n"
    },
    "a timed statement": {
        "use.py": "import timeit\ntimeit.timeit('§(1)', setup='from yard.scale import §')\n"
    },
    "a statement timed in a namespace": {
        "use.py": """
            import timeit
            from yard.scale import §
            timeit.timeit('¿(1)', globals=globals())
            """
    },
    "a getter of a class's namesake": {
        "use.py": "class Ship:\n    weigh = 1\nget = attrgetter('weigh')\n"
    },
    "a template": {"page.html": "<p>weigh</p>\n{{ scale.¿ }}\n{{ ¿(1) }}\n"},
    "a template's own variable": {"page.html": "{{ weigh }}\n", "ci.yml": "a: ${{ env.weigh }}\n"},
}


@pytest.mark.parametrize("files", FUNCTION_USES.values(), ids=FUNCTION_USES)
def test_a_function_is_followed_or_reported(files):
    check_marked(WEIGH | files, "yard.scale.weigh", "measure")


def test_a_wrapper_of_a_library_is_not_taken_for_the_library():
    files = {
        "yard/__init__.py": "",
        "yard/scale.py": "import scale\ndef §(): ...\n",
        "yard/run.py": "from scale import weigh\nweigh()\n",
    }
    check_marked(files, "yard.scale.weigh", "measure")


@pytest.mark.parametrize("symbol", ["yard.scale.weigh", "other.weigh"])
def test_a_star_import_that_replaces_a_namesake_is_reported(symbol):
    files = SCALE | {
        "other.py": "def weigh(): ...\n",
        "use.py": "from other import weigh\nfrom yard.scale import *\nweigh(1)\n",
    }

    result = renamed(files, symbol)

    assert result.places == ["use.py:2", "use.py:3"]
    assert result["use.py"].endswith("\nweigh(1)\n")


def test_a_mock_is_configured_under_the_new_name():
    files = {
        "yard.py": "class Crate:\n    def §(self): ...\n",
        "test_yard.py": "from unittest.mock import Mock\nMock(**{'§.return_value': 1})\n",
    }
    check_marked(files, "yard.Crate.weigh_all", "measure")


@pytest.mark.parametrize(
    "code",
    [
        "Crate().mass = 1",
        "setattr(Crate(), 'mass', 1)",
        "def fill(crate): crate.mass = crate.net_kg",
    ],
)
def test_a_name_that_is_set_from_outside_the_class_is_taken(code):
    with pytest.raises(Rejected, match=r"yard\.py:3: mass is already set"):
        renamed({"yard.py": f"class Crate:\n    net_kg = 1\n{code}\n"}, "yard.Crate.net_kg", "mass")


def test_a_name_that_is_set_on_something_else_is_free():
    code = "class Crate:\n    § = 1\nclass Ship: ...\nShip().mass = Crate().§\n"
    check_marked({"yard.py": code}, "yard.Crate.net_kg", "mass")


def without_dry_run(decorator, call=""):
    files = {"yard.py": f"@{decorator}\ndef ship(dry_run=False): ...\n{call}\n"}
    return resigned(files, "yard.ship", remove="dry_run")


@pytest.mark.parametrize(
    "decorator",
    ["option('-n', '--dry-run')", "option('--dry-run/--wet')", "route('/a/<int:dry_run>')"],
)
def test_a_parameter_that_a_decorator_names_cannot_be_removed(decorator):
    with pytest.raises(Rejected, match=r"yard\.py:1: this decorator passes dry_run"):
        without_dry_run(decorator)


@pytest.mark.parametrize(
    ("decorator", "call", "places"),
    [("common_options", "", ["yard.py:2"]), ("logged", "ship(True)", []), ("cache", "", [])],
)
def test_a_decorator_may_pass_what_no_call_does(decorator, call, places):
    assert without_dry_run(decorator, call).places == places
