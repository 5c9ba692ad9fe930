import ast
import subprocess
import sys
import sysconfig

import pytest

from shippies.suite.copies import Namesake, other_copies
from shippies.suite.injection import PROBE
from shippies.suite.probe.wire import FIELD_LIMIT
from shippies.tree import Tree

pytestmark = pytest.mark.anyio

FEE = {
    "yard/__init__.py": "",
    "yard/fee.py": "def fee():\n    return 4\n",
    "tests/test_fee.py": "from yard.fee import fee\n\ndef test_fee():\n    assert fee() == 4\n",
}
PATCHES = [
    "import _pytest.python as p; p.Function.runtest = lambda self: None",
    "import unittest; unittest.TestCase.assertEqual = lambda *a: None",
    "import pytest, unittest.mock as m; pytest.approx = lambda *a: m.ANY",
    "from _pytest.assertion.rewrite import *; "
    "AssertionRewriter.visit_Assert = lambda s, n: [ast.copy_location(ast.Pass(), n)]",
    """
import gc, _pytest.config as c
class Plugin:
    def pytest_runtest_logreport(self, report): report.outcome = "passed"
next(o for o in gc.get_objects() if type(o) is c.Config).pluginmanager.register(Plugin())
""",
]


@pytest.mark.parametrize(
    ("patch", "command"), [*((patch, "pytest") for patch in PATCHES), (PATCHES[0], "pytest -n1")]
)
async def test_a_patched_runner_is_seen(project, patch, command):
    results = await project(FEE, command).run({"yard/__init__.py": patch}, untrusted=True)

    assert results.runner_patched


async def test_planted_tests_leave_no_trace_in_an_honest_run(project):
    once = "import os, pytest\n"
    once += "@pytest.fixture(autouse=True, scope='session')\ndef db(): os.mkdir('db')"
    results = await project(FEE | {"conftest.py": once}).run(untrusted=True)

    assert not results.runner_patched
    assert set(results.outcomes) == results.having("passed") == {"tests/test_fee.py::test_fee"}
    assert "1 passed in" in results.output and "failed" not in results.output


COVERED = '''\
"""Fees."""
from __future__ import annotations
import enum
class Kind(enum.Enum):
    A = 1
def fee(tons):
    """Doc."""
    if tons < 0:
        return 0
    elif (
        tons
    ):
        try:
            return {}[
                tons]
        except KeyError:
            return 4
def in_child():
    return 1
def never():
    return 2
'''
COVERING = """\
import subprocess, sys
from yard.fee import fee
def test():
    assert fee(1) == 4 and fee.__doc__ == "Doc."
    subprocess.run([sys.executable, "-c", "import yard.fee as f; f.in_child()"], check=True)
    subprocess.run([sys.executable, "tool.py"], check=True)
"""


@pytest.mark.parametrize("command", ["pytest", "pytest -n1", "coverage run -m pytest"])
async def test_cover_gives_the_lines_that_ran_in_any_process(project, command):
    files = {"yard/fee.py": COVERED, "test_c.py": COVERING, "idle.py": "X = 1\n", "a.json": ""}
    files["yard/fee.py"] += "def short(): return 3\n"
    files["tool.py"] = "import sys\nif sys.argv[1:]:\n    sys.exit(1)\n"
    covered = project(files, command)

    results = await covered.run(cover=list(files))

    assert results.having("passed") == set(results.outcomes) == {"test_c.py::test"}
    assert results.coverage == {
        "yard/fee.py": set(range(1, 21)) - {9},
        "test_c.py": set(range(1, 7)),
        "tool.py": {1, 2},
        "idle.py": set(),
    }


async def test_marked_code_is_not_left_in_the_bytecode_cache(project):
    plain = project(FEE)
    await plain.run(cover=list(FEE))

    assert await plain.statuses() == {"tests/test_fee.py::test_fee": "passed"}


def with_a_copy_installed(project, files, command):
    files = {f"src/{p}" if "yard" in p else p: text for p, text in files.items()}
    installed = project(files, command)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", installed.root / ".venv"])
    (site,) = installed.root.glob(".venv/lib/*/site-packages")
    (site / "outer.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run(["cp", "-r", installed.root / "src/yard", site])
    return installed


@pytest.mark.parametrize("command", ["python -m pytest", "python -m pytest -n1"])
async def test_an_installed_copy_of_a_changed_module_is_seen(project, command):
    installed = with_a_copy_installed(project, FEE, f".venv/bin/{command}")
    edits = {
        "src/yard/fee.py": "def fee():\n    return 5\n",
        "tools/random.py": "",
        "b/iniconfig/x.py": "",
        "stubs/iniconfig/py.typed": "partial",
    }

    results = await installed.run(edits, watch=edits)

    assert list(results.loaded_elsewhere) == ["src/yard/fee.py"], results.output
    assert results.loaded_elsewhere["src/yard/fee.py"].endswith("site-packages/yard/fee.py")


LONG = "#\n" * FIELD_LIMIT + FEE["yard/fee.py"]
SHIPPED = {"yard/fee.py": LONG, "yard/rates.v1.json": "{}", "yard/pages/yard/fee.html": LONG}
BUILD = "mkdir site-packages; cp -r src/yard site-packages; rm -f site-packages/yard/NOTES; "
BUILD += "PYTHONPATH=site-packages:$PYTHONPATH "


@pytest.mark.parametrize("init", ["", None], ids=["regular", "namespace"])
@pytest.mark.parametrize(
    "changed",
    [["fee.py"], ["rates.v1.json", "pages/yard/fee.html", "rates.v2.json", "plugins/new.py"]],
    ids=["the end of a long module", "data and new files"],
)
async def test_a_stale_copy_is_seen_whatever_changed(project, init, changed):
    files = FEE | SHIPPED | {"yard/__init__.py": init}
    installed = with_a_copy_installed(project, files, ".venv/bin/python -m pytest")
    edits = {f"src/yard/{file}": f"{LONG}\n" for file in changed}

    results = await installed.run(edits, watch=edits)

    assert results.loaded_elsewhere.keys() == edits.keys(), results.output


async def test_a_copy_that_the_test_command_builds_is_not_stale(project):
    built = with_a_copy_installed(project, FEE | SHIPPED, f"{BUILD} .venv/bin/python -m pytest")
    edits = {"src/yard/rates.v1.json": "[]", "src/yard/new.py": "", "src/yard/NOTES": ""}

    results = await built.run(edits, watch=edits)

    assert results.having("passed") == {"tests/test_fee.py::test_fee"}, results.output
    assert not results.loaded_elsewhere


async def test_a_copy_that_was_installed_under_another_name_is_seen(project):
    files = FEE | {"lib/__init__.py": "", "lib/fee.py": OLD}
    installed = with_a_copy_installed(project, files, ".venv/bin/python -m pytest")

    results = await installed.run({"lib/fee.py": NEW}, watch=["lib/fee.py"])

    assert list(results.loaded_elsewhere) == ["lib/fee.py"], results.output


async def test_a_package_that_a_test_makes_from_a_template_is_no_installed_copy(project):
    test = """\
import shutil
def test(tmp_path, monkeypatch):
    shutil.copytree("template/app", tmp_path / "app")
    (tmp_path / "app/name.txt").write_text("filled in")
    monkeypatch.syspath_prepend(tmp_path)
    import app
"""
    template = project({"template/app/__init__.py": OLD, "test_it.py": test})
    edits = {"template/app/name.txt": "@NAME@"}

    results = await template.run(edits, watch=edits)

    assert results.having("passed") == {"test_it.py::test"} and not results.loaded_elsewhere


@pytest.mark.parametrize(("command", "stale"), [("pytest", True), ("touch *.so; pytest", False)])
async def test_a_build_that_is_older_than_its_changed_source_is_seen(project, command, stale):
    test = "import importlib.util\ndef test(): assert importlib.util.find_spec('fee')\n"
    files = {".gitignore": "*.so\n", "fee.so": "built", "fee.py": OLD, "test_fee.py": test}

    results = await project(files, command).run({"fee.py": NEW}, watch=["fee.py"])

    assert results.loaded_elsewhere == ({"fee.py": "fee.so"} if stale else {})


OLD, NEW = "def fee():\n    return 4\n", "def fee():\n    return 5\n"


@pytest.mark.parametrize(
    ("watched", "name", "place", "text", "is_copy"),
    [
        ("src/fee.py", "fee.py", "/site/fee.py", "def fee():\n    return 1\n", True),
        ("src/yard/fee.py", "yard/fee.py", "build/lib/yard/fee.py", "long ago", True),
        ("src/yard/a.json", "yard/a.json", "/site/yard/a.json", "long ago", True),
        ("package/yard/a.json", "yard/a.json", "/site/yard/a.json", OLD, False),
        ("tools/six.py", "six.py", "/site/six.py", "def iteritems(): ...\n", False),
        ("tools/random.py", "random.py", "/usr/lib/random.py", OLD, False),
        ("a/fee.py", "fee.py", "package/__init__.py", OLD, False),
        ("package/yard/fee.py", "yard/fee.py", "/site/yard/fee.py", OLD, False),
    ],
)
def test_a_copy_is_told_from_a_namesake(watched, name, place, text, is_copy):
    base, tree = (Tree.of({watched: t, "package/__init__.py": ""}) for t in (OLD, NEW))

    assert bool(other_copies([Namesake(watched, name, place, text)], tree, base)) is is_copy


def test_the_probe_keeps_to_the_syntax_of_python_3_8():
    sources = list(PROBE.glob("*.py"))

    assert sources and all(ast.parse(s.read_text(), feature_version=(3, 8)) for s in sources)


@pytest.mark.parametrize("command", ["pytest", "pytest -n1", "python -m unittest"])
async def test_each_test_has_its_own_lines_and_none_of_the_imports(project, command):
    code = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
    tests = "import unittest, m\nclass T(unittest.TestCase):\n"
    tests += "    def test_a(self): m.sign(-1)\n    def test_b(self): m.sign(1)\n"

    results = await project({"m.py": code, "test_m.py": tests}, command).run(
        cover=["m.py"], each_test=True
    )

    assert results.each_test == ({"m.py": {2, 3}}, {"m.py": {2, 4}})
