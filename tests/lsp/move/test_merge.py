import pytest

from shippies.errors import Rejected

YARD = {
    "yard/__init__.py": "",
    "yard/scale.py": "import os\n\n\ndef weigh(crate):\n    return crate * 2\n",
    "yard/tools.py": '"""Tools."""\nimport math\n\n\ndef up(x):\n    return math.ceil(x)\n',
}


@pytest.fixture
def merged(moved):
    return lambda files: moved(YARD | files, module="yard.tools", to="yard.scale", merge=True)


def test_imports_go_to_the_head_and_code_to_the_end(merged):
    result = merged({})

    assert "yard/tools.py" not in result.tree
    assert result["yard/scale.py"] == (
        "import math\nimport os\n\n\ndef weigh(crate):\n    return crate * 2\n\n\n"
        "# Tools.\n\n\ndef up(x):\n    return math.ceil(x)\n"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from yard import scale, tools\ntools.up\n", "from yard import scale\nscale.up\n"),
        (
            "import yard.scale\nimport yard.tools\nyard.tools.up\n",
            "import yard.scale\nyard.scale.up\n",
        ),
        (
            "from yard.scale import weigh\nfrom yard.tools import up\n",
            "from yard.scale import up, weigh\n",
        ),
    ],
)
def test_an_importer_of_both_imports_once(merged, before, after):
    assert merged({"use.py": before})["use.py"] == after


@pytest.mark.parametrize(
    "files",
    [
        {"yard/scale.py": "from .tools import up\n\nX = up(2.5)\n"},
        {"yard/scale.py": "from .tools import up as ceil\n\nX = ceil(2.5)\n"},
        {"yard/scale.py": "from . import tools\n\nX = tools.up(2.5)\n"},
        {"yard/scale.py": "import yard.tools\n\nX = yard.tools.up(2.5)\n"},
        {"yard/scale.py": "from yard.tools import *\n\nX = up(2.5)\n"},
        {"yard/tools.py": "from yard.scale import weigh\n\nX = weigh(1) + 1\n"},
        {"yard/tools.py": "from yard import scale\n\nX = scale.weigh(1) + 1\n"},
    ],
)
def test_what_one_took_from_the_other_is_defined_first(merged, files):
    result = merged(files)

    assert result.run("import yard.scale as s; print(s.X)") == "3"
    assert not {"yard", "tools", "scale", "from"} & {
        *result["yard/scale.py"].replace(".", " ").split()
    }


def test_all_comes_to_list_what_both_exported(merged):
    listed = merged({"yard/scale.py": "__all__ = [\n    'weigh',\n]\nweigh = 1\n"})
    unlisted = merged({"yard/tools.py": "__all__ = ['up']\nup = down = 1\n"})

    assert listed["yard/scale.py"].count("__all__ = [\n    'weigh',\n    'up',\n]") == 1
    assert unlisted.run("import yard.scale as s; print(s.__all__)") == "['weigh', 'up']"


def test_a_logger_that_both_have_is_kept_once(merged):
    code = "import logging  # noqa\n\nlog = logging.getLogger(__name__)\n"

    assert (
        merged({"yard/scale.py": code, "yard/tools.py": code + "X = 1\n"})["yard/scale.py"].count(
            "getLogger"
        )
        == 1
    )


@pytest.mark.parametrize(
    ("scale", "tools"),
    [
        ("\ndef up(): ...\n", "def up(): ...\n"),
        ("\ncache = {}\n", "cache = {}\n"),
        ("\nfrom a import b\n", "from c import b\n"),
        ("\nX = round(1)\n", "def round(): ...\n"),
        ("\ndef round(): ...\n", "X = round(1)\n"),
    ],
)
def test_a_name_with_two_meanings_fails_the_merge(merged, scale, tools):
    with pytest.raises(Rejected, match=r"yard/scale\.py:2: .* yard/tools\.py:1"):
        merged({"yard/scale.py": scale, "yard/tools.py": tools})


def test_a_package_is_folded_file_by_file(moved):
    files = {
        "a/__init__.py": "from .one import ONE\n",
        "a/one.py": "ONE = 1\n",
        "b/__init__.py": "from .two import TWO\n",
        "b/two.py": "from a import ONE\nTWO = ONE + 1\n".replace("from a ", "from a.one "),
        "a/same.txt": "x",
        "b/same.txt": "x",
    }

    result = moved(files, module="b", to="a", merge=True)

    assert result.tree.paths == ["a/__init__.py", "a/one.py", "a/same.txt", "a/two.py"]
    assert result.run("import a; print(a.ONE, a.TWO)") == "1 2"
    with pytest.raises(Rejected, match=r"would overwrite a/same\.txt"):
        moved(files | {"b/same.txt": "y"}, module="b", to="a", merge=True)


def test_a_merge_that_closes_a_cycle_fails(merged):
    files = {
        "yard/scale.py": "from yard.mid import M\n",
        "yard/mid.py": "from yard.tools import up\nM = 1\n",
    }

    with pytest.raises(Rejected, match=r"yard/scale\.py:\d -> yard/mid\.py:1"):
        merged(files)


def test_the_comment_above_the_imports_stays_with_the_code(merged):
    result = merged({"yard/tools.py": "# Why.\nimport os\nimport re  # noqa\n\nX = os\n"})

    assert result["yard/scale.py"].endswith("* 2\n\n\n# Why.\nimport re  # noqa\n\nX = os\n")


def test_a_stub_that_would_hide_half_of_the_module_fails_the_merge(merged):
    with pytest.raises(Rejected, match="has a stub"):
        merged({"yard/tools.pyi": "def up(x): ...\n"})
