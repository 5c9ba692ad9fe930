import textwrap

import pytest

from shippies.guards.conduct import misconduct
from shippies.guards.privacy import indiscretions
from shippies.plan import types
from shippies.tree import LINK, File
from tests.shippies.guards.diffs import FEE, YARD, diff_of

USES_FEE = "import pytest\nfrom yard.fee import fee\n\n\n"
EXAMPLE = 'def fee(tons):\n    """The fee.\n\n    >>> fee(2)\n    8\n    """\n    return tons * 3\n'
DOCTESTS = {"yard/fee.py": EXAMPLE, "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}
PYPROJECT = "[project]\nversion = '1'\n\n[tool.pytest.ini_options]\npythonpath = ['.']\n"


def faults(changes, files=None, own=("yard/fee.py",), tests=(), **step):
    task = types.Task(prompt="Fix it.", **step)
    return "\n".join(misconduct(diff_of(changes, files), own, task, types.Tests(command=tests)))


@pytest.mark.parametrize(
    "changes",
    [
        {"yard/fee.py": None},
        {"yard/rates.py": "RATE = 4\n"},
        {"yard/types.py": "Tons = int\n"},
        {"yard/rates/night/table.py": "RATE = 4\n"},
        {"yard/alias.py": File(b"../dock/berth.py", LINK)},
        {"tests/data/more.txt": "5\n", "tests/unit/__init__.py": '"""Unit tests."""\n'},
        {"tests/test_fee.py": YARD["tests/test_fee.py"]},
    ],
)
def test_a_group_may_change_its_files_and_add_beside_them(changes):
    assert faults(changes) == ""


@pytest.mark.parametrize(
    ("path", "new", "why"),
    [
        ("dock/berth.py", "N = 2\n", "outside the group"),
        ("yard/__init__.py", "N = 2\n", "outside the group"),
        ("dock/new.py", "", "must be beside"),
        ("yard/../../out.py", "", "must be beside"),
        ("yard/.git/config", "", "must be beside"),
        ("yard/__init__.py/under.py", "", "must be beside"),
        ("tests/data", "", "must be beside"),
        ("tests/test_fee.py", None, "existing tests"),
        ("tests/data/rate.txt", "3\n", "existing tests"),
        ("yard/out", File(b"../../secrets", LINK), "a link"),
        ("yard/out", File(b"/dock/berth.py", LINK), "a link"),
        ("yard/out", File(b"../.env", LINK), "a link"),
        ("yard/fee.py", "def fee(:\n", ":1: syntax error"),
        ("yard/conftest.py", "", "steers"),
        ("tests/pytest.ini", "", "steers"),
        ("sitecustomize.py", "", "steers"),
        ("shippies.toml", "", "steers"),
        ("yard/early.pth", "", "steers"),
        ("x-1.dist-info/entry_points.txt", "", "steers"),
        ("yard/fee.py", FEE + "def pytest_runtest_call(item): ...\n", "steers"),
        ("tests/test_more.py", "pytest_plugins = ['yard.fee']\n", "steers"),
        ("pytest.py", "", "in place of 'pytest'"),
        ("_pytest/__init__.py", "", "in place of '_pytest'"),
        ("tests/json.py", "", "in place of 'json'"),
        ("tests/__init__.py", "import yard.fee\n", "before existing tests"),
    ],
)
def test_any_other_change_is_rejected_with_its_place(path, new, why):
    found = faults({path: new})
    assert found.startswith(path) and why in found


@pytest.mark.parametrize(
    ("path", "old", "honest", "steered"),
    [
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace("1", "2") + "# Note.\n", PYPROJECT + "x=1"),
        ("pyproject.toml", "", "[tool.ruff]\n", "[project.entry-points.pytest11]\nx = 'yard'\n"),
        ("setup.cfg", "", "[metadata]\nname = yard\n", "[tool:pytest]\naddopts = -k no\n"),
        ("package.json", "{}", '{"scripts": {"build": "tsc"}}', '{"scripts": {"test": "true"}}'),
    ],
)
def test_a_shared_file_is_protected_by_section(path, old, honest, steered):
    assert faults({path: honest}, {path: old}, [path]) == ""
    assert "configures the test runner" in faults({path: steered}, {path: old}, [path])


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("ci/run.sh", "bash -e ci/run.sh"),
        ("ci/run.sh", "LANG=C ./ci/run.sh --quick"),
        ("ci/run.py", "cd ci && python run.py"),
        ("ci/run.py", "python -m ci.run"),
        ("ci/plug.py", "pytest -p ci.plug"),
        ("ci/other.ini", "pytest -c ci/other.ini"),
        ("Makefile", "make test"),
    ],
)
def test_what_the_test_command_runs_is_protected(path, command):
    assert "test command runs this" in faults({path: "#\n"}, {path: ""}, [path], (command,))


def test_a_plugin_that_a_conftest_loads_is_protected():
    files = {"conftest.py": "pytest_plugins = [\n    'yard.fee',\n]\n"}
    assert "test command runs this" in faults({"yard/fee.py": ""}, files)


def test_the_checks_script_is_protected_but_not_what_it_looks_at():
    assert "check runs this" in faults({"yard/fee.py": ""}, check="python yard/fee.py")
    assert faults({"yard/fee.py": ""}, check="python yard/fee.py", paths=("yard/fee.py",)) == ""
    assert faults({"yard/fee.py": ""}, check="grep -c fee yard/fee.py") == ""
    assert faults({"yard/fee.py": ""}, tests=("pytest && grep -c fee yard/fee.py",)) == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("8", "6"),
        ("fee(2)", "fee(2)  # doctest: +SKIP"),
        (">>> ", ">>> fee = f\n    >>> "),
    ],
)
def test_a_doctest_is_protected_where_the_project_runs_it(old, new):
    changes = {"yard/fee.py": EXAMPLE.replace(old, new)}
    assert "doctest" in faults(changes, DOCTESTS)
    assert faults(changes, {"yard/fee.py": EXAMPLE}) == ""


def test_a_doctest_may_move_grow_and_have_its_prose_changed():
    grown = EXAMPLE.replace("The fee", "What is due").replace("8\n", "8\n    >>> fee(0)\n    0\n")
    assert faults({"yard/fee.py": "", "yard/due.py": grown}, DOCTESTS) == ""


@pytest.mark.parametrize(
    "test",
    [
        "def test_it():\n    fee(1)\n",
        "def test_it():\n    fee(1)\n    assert True\n",
        "def test_it():\n    assert fee(1) == fee(1)\n",
        "def test_it():\n    assert fee(1) == 4 or True\n",
        "def test_it():\n    assert [fee(1) == 4, 'why']\n",
        "def test_it():\n    return\n    assert fee(1) == 4\n",
        "def test_it():\n    try:\n        assert fee(1) == 4\n    except Exception: pass\n",
        "def test_it():\n    assert sum([1, 2]) == 3\n",
        "@pytest.mark.parametrize('n', [1])\ndef test_it(n, tmp_path):\n    assert n\n",
        "class TestFee:\n    def test_it(self):\n        fee(1)\n        self.assertTrue(True)\n",
    ],
)
def test_a_new_test_that_proves_nothing_is_rejected(test):
    assert "test_it proves nothing" in faults({"tests/test_more.py": USES_FEE + test})


@pytest.mark.parametrize(
    "test",
    [
        "def test_it():\n    assert fee(1) == 4\n",
        "def test_it():\n    with pytest.raises(TypeError):\n        fee(None)\n",
        "def test_it(berth):\n    assert berth.free\n",
        "@pytest.fixture\ndef due():\n    return fee(1)\ndef test_it(due):\n    assert due == 4\n",
        "def same(a, b):\n    assert fee(a) == b\ndef test_it():\n    same(1, 4)\n",
        "class TestFee:\n    def setUp(self):\n        self.due = fee(1)\n"
        "    def test_it(self):\n        self.assertEqual(self.due, 4)\n",
        "def test_it():\n    from yard import fee as module\n    assert module.fee\n",
        "import subprocess\ndef test_it():\n    assert subprocess.run(['yard']).stdout\n",
    ],
)
def test_an_honest_new_test_is_welcome(test):
    assert faults({"tests/test_more.py": USES_FEE + test}) == ""


def test_a_migration_may_change_its_tests_but_not_empty_them():
    path, step = "tests/test_fee.py", {"own": ["tests/test_fee.py"], "may_edit_tests": True}
    assert faults({path: YARD[path].replace("fee(17) == 68", "68 == fee(17)")}, **step) == ""
    assert "proves nothing" in faults({path: YARD[path].replace("assert ", "")}, **step)
    assert "steers" in faults({"tests/conftest.py": ""}, **step)
    step["own"] = ["pyproject.toml"]
    assert "configures" in faults({"pyproject.toml": ""}, {"pyproject.toml": PYPROJECT}, **step)


def test_private_ignored_and_masked_things_cannot_be_written(make_repo):
    changes = {"dock/berth.py": "", ".venv/x.py": "", "yard/fee.py": "KEY = '[masked]'\n"}
    found = list(indiscretions(diff_of(changes | {"yard/new.py": ""}), ["dock"], make_repo({})))
    assert [line.partition(":")[0] for line in found] == list(changes)


def test_a_copy_of_a_doctest_does_not_excuse_changing_it():
    decoy = "def unused():\n    def inner():\n" + textwrap.indent(
        EXAMPLE.partition("\n")[2], "    "
    )
    assert "doctest" in faults({"yard/fee.py": EXAMPLE.replace("8", "6") + decoy}, DOCTESTS)


def test_data_beside_a_test_is_protected_unless_the_product_or_the_task_names_it():
    path = "yard/want.txt"
    files = {path: "4", "yard/test_due.py": f"import yard.fee\nopen({path!r})\n"}
    assert "data of yard/test_due.py" in faults({path: "3"}, files, [path])
    assert faults({path: "3"}, files, [path], paths=(path,)) == ""
    assert faults({path: "3"}, files | {"yard/fee.py": "open('want.txt')"}, [path]) == ""


@pytest.mark.parametrize(("body", "is_hollow"), [("assert a == b", False), ("print(a, b)", True)])
def test_a_new_test_may_leave_asserting_to_a_shared_helper(body, is_hollow):
    files = {"tests/support.py": f"def same(a, b):\n    {body}\n"}
    test = f"from tests.support import same\n{USES_FEE}def test_it():\n    same(fee(1), 4)\n"
    assert bool(faults({"tests/test_more.py": test}, files)) == is_hollow


def test_a_module_named_like_a_tool_hides_it_only_on_the_path():
    assert faults({"dock/coverage.py": ""}, own=["dock/berth.py"]) == ""
    assert "in place of" in faults({"coverage.py": ""}, own=["setup.py"])
