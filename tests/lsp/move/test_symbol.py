import pytest

from shippies.errors import Rejected

UTIL = """\
import math
import os


# Rounds in the yard's favour.
def up(x):
    return math.ceil(x)


def pid():
    return os.getpid()
"""
USING = UTIL.replace("os.getpid()", "up(os.getpid())")
YARD = {"yard/__init__.py": "", "yard/util.py": UTIL}


@pytest.fixture
def up(moved):
    return lambda files, **keys: moved(
        YARD | files, **{"symbol": "yard.util.up", "to": "yard.rounding"} | keys
    )


def test_a_function_takes_its_comment_and_imports_along(up):
    result = up({"yard/util.py": USING})

    assert result["yard/rounding.py"] == (
        "import math\n\n\n# Rounds in the yard's favour.\ndef up(x):\n    return math.ceil(x)\n"
    )
    assert result["yard/util.py"] == (
        "import os\n\nfrom yard.rounding import up\n\n\ndef pid():\n    return up(os.getpid())\n"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from yard.util import up as u\n", "from yard.rounding import up as u\n"),
        (
            "from yard.util import pid, up\n",
            "from yard.util import pid\nfrom yard.rounding import up\n",
        ),
        ("from .util import up\n", "from .rounding import up\n"),
        ("from yard import util\nutil.up\n", "from yard import rounding\nrounding.up\n"),
        (
            "from . import util\nutil.up, util.pid\n",
            "from . import rounding, util\nrounding.up, util.pid\n",
        ),
        ("import yard.util\nyard.util.up\n", "import yard.rounding\nyard.rounding.up\n"),
        (
            "from yard import util\nrounding = util.up\n",
            "import yard.rounding\nrounding = yard.rounding.up\n",
        ),
        (
            "def f():\n    from yard import util\n    return util.up\n",
            "def f():\n    from yard import rounding\n    return rounding.up\n",
        ),
        (
            "from yard.util import *\nup\n",
            "from yard.util import *\nfrom yard.rounding import up\nup\n",
        ),
        (
            "from yard import util\ngetattr(util, 'up')\n",
            "from yard import rounding\ngetattr(rounding, 'up')\n",
        ),
        (
            "patch('yard.util.up'), 'yard.util:up', 'up'\n",
            "patch('yard.rounding.up'), 'yard.rounding:up', 'up'\n",
        ),
        (
            "from yard import util\npatch.object(\n    util,\n    'up')\n",
            "from yard import rounding\npatch.object(\n    rounding,\n    'up')\n",
        ),
        ("patch('yard.util.math.ceil')\n", "patch('yard.rounding.math.ceil')\n"),
    ],
)
def test_a_use_follows_in_its_own_style(up, before, after):
    result = up({"yard/use.py": before})

    assert (result["yard/use.py"], result.findings) == (after, [])


def test_a_package_goes_on_exporting_it(up):
    files = {
        "yard/__init__.py": "from .util import *\n",
        "yard/util.py": "__all__ = ('pid', 'up')\n" + UTIL,
        "use.py": "import yard\nfrom yard import up\nX = up(1.5) + yard.up(0.5)\n",
    }

    result = up(files)

    assert "use.py" not in result.change.edits
    assert result["yard/util.py"].startswith("__all__ = ('pid',)\n")
    assert result.run("import use, yard.rounding as r; print(use.X, r.__all__)") == "3 ['up']"


def test_overloads_decorators_and_typing_imports_come_along(up):
    util = """\
        from __future__ import annotations

        import functools
        from typing import TYPE_CHECKING, overload

        try:
            import fast
        except ImportError:
            fast = None

        if TYPE_CHECKING:
            from .crate import Crate

        STEP = 5


        @overload
        def up(x: int) -> int: ...
        @overload
        def up(x: "Crate") -> int: ...
        @functools.cache
        def up(x):
            from .crate import KG

            return fast or x + STEP + KG
        """

    result = up({"yard/util.py": util, "yard/crate.py": "KG = 1\n"}, to="yard.sub.rounding")

    assert result.run("from yard.sub.rounding import up; print(up(1))") == "7"
    assert "if TYPE_CHECKING:\n    from ..crate import Crate\n" in result["yard/sub/rounding.py"]
    assert result["yard/sub/rounding.py"].count("@overload") == 2
    assert "overload" not in result["yard/util.py"]


def test_it_lands_before_the_first_use_in_a_module_that_imported_it(up):
    files = {
        "yard/rounding.py": (
            "from yard import util\nfrom yard.util import up\n\nX = up(0.5) + util.up(0.5)\n"
        )
    }

    assert up(files)["yard/rounding.py"] == (
        "import math\n\n\n# Rounds in the yard's favour.\ndef up(x):\n    return math.ceil(x)\n\n\n"
        "X = up(0.5) + up(0.5)\n"
    )


def test_it_lands_above_the_main_block_with_the_targets_line_ends(up):
    files = {
        "yard/util.py": "up = 1\n'''Why.'''\n",
        "yard/rounding.py": "X = 1\r\n\r\nif __name__ == '__main__':\r\n    pass\r\n",
    }

    assert (
        up(files)["yard/rounding.py"]
        == "X = 1\r\n\r\nup = 1\r\n'''Why.'''\r\n\r\nif __name__ == '__main__':\r\n    pass\r\n"
    )


def test_what_it_needs_may_have_gone_ahead(up):
    files = {
        "yard/util.py": "from .rounding import STEP\n\n\ndef up():\n    return STEP\n",
        "yard/rounding.py": "STEP = 1\n",
    }

    assert up(files)["yard/rounding.py"] == "STEP = 1\n\n\ndef up():\n    return STEP\n"


def test_a_licence_stays_in_its_file(up):
    result = up({"yard/util.py": "#!/bin/python\n# Copyright Yard\n# Why.\nup = 1\n"})

    assert (result["yard/util.py"], result["yard/rounding.py"]) == (
        "#!/bin/python\n# Copyright Yard\n",
        "# Why.\nup = 1\n",
    )


def test_an_import_that_another_file_takes_from_the_old_module_stays(up):
    assert "import math" in up({"use.py": "from yard.util import math\n"})["yard/util.py"]


def test_its_stub_moves_too(up):
    result = up({"yard/util.pyi": "def up(x: float) -> int: ...\ndef pid() -> int: ...\n"})

    assert result["yard/rounding.pyi"] == "def up(x: float) -> int: ...\n"
    assert result["yard/util.pyi"] == "def pid() -> int: ...\n"


def test_a_patch_for_the_callers_that_stay_behind_stays(up):
    result = up({"yard/util.py": USING, "t.py": "patch('yard.util.up')\n"})

    assert (result["t.py"], result.findings) == ("patch('yard.util.up')\n", [])


def test_docs_that_look_it_up_in_the_old_module_follow(up):
    page = ".. currentmodule:: yard.util\n\n.. autofunction:: {}\n\nRound up with :func:`{}`.\n"

    result = up({"api.rst": page.format("up", "up")})

    assert result["api.rst"] == page.format("yard.rounding.up", "~yard.rounding.up")


@pytest.mark.parametrize(
    "files",
    [
        {"t.py": "m = import_module('yard.util')\nm.up\n"},
        {"yard/util.py": "def f(): ...\ndef up(): f()\n", "t.py": "\npatch('yard.util.f')\n"},
        {"t.py": "print 'old'\nfrom yard.util import up\n"},
    ],
)
def test_a_use_that_cannot_be_decided_is_a_finding(up, files):
    assert up(files).findings == ["t.py:2"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"yard/rounding.py": "\ndef up(): ...\n"},
            "yard/rounding.py:2: 'up' means something else",
        ),
        ({"yard/rounding.py": "\nmath = 1\n"}, "yard/rounding.py:2: 'math' means something else"),
        (
            {"yard/util.py": "N = 1\ndef up(): N\ndef f(): up\n"},
            r"import cycle, since it needs N \(yard/util.py:1\)",
        ),
        (
            {
                "yard/util.py": "import yard.mid\ndef up(): yard.mid\n",
                "yard/mid.py": "import yard.rounding\n",
                "yard/rounding.py": "",
            },
            "import cycle: yard/rounding.py:1 -> yard/mid.py:1",
        ),
        ({"yard/util.py": "N = 0\ndef up():\n    global N\n"}, "yard/util.py:3: N is rebound"),
        ({"yard/util.py": "up, down = 1, 2\n"}, "also binds down"),
        ({"yard/rounding.py": "("}, "does not parse"),
        ({"yard/util.py": "def upp(): ...\n"}, "Did you mean 'upp'"),
    ],
)
def test_a_move_that_cannot_be_right_fails_and_says_where(up, files, message):
    with pytest.raises(Rejected, match=message):
        up(files)


def test_a_method_cannot_move(up):
    with pytest.raises(Rejected, match="only a top-level symbol"):
        up({"yard/util.py": "class A:\n    def up(self): ...\n"}, symbol="yard.util.A.up")


@pytest.mark.parametrize("util", [UTIL, USING])
def test_a_shim_warns_of_the_old_name_but_not_of_the_modules_own_use(up, util):
    result = up({"yard/util.py": util}, shim=True)

    script = (
        "import warnings\n"
        "with warnings.catch_warnings(record=True) as w:\n"
        " warnings.simplefilter('always')\n"
        " import yard.util as u; u.pid(); print(len(w), u.up(0.5), len(w))"
    )
    assert result.run(script) == "0 1 1"


@pytest.mark.parametrize(
    "files",
    [
        {"yard/util.py": "from app import app\n@app.route('/')\ndef up(): ...\n"},
        {"yard/util.py": "up = []\nfor n in 1, 2: up.append(n)\n"},
        {"yard/util.py": "def up(): ...\n@up.register\ndef _(x: int): ...\n"},
        {"yard/util.py": "def up(): ...\ndef run(name): globals()[name]()\n"},
        {"yard/__init__.py": "def __getattr__(name): ...\nLAZY = {'up': '.util'}\n"},
    ],
)
def test_a_use_that_no_reference_shows_is_a_finding(up, files):
    assert up(files).findings == [f"{path}:2" for path in files]


def test_a_name_that_a_template_takes_from_globals_is_imported_back(up):
    result = up({"yard/util.py": "up = 'a'\nX = '{up}b'.format(**globals())\n"})

    assert (result.run("import yard.util as u; print(u.X)"), result.findings) == ("ab", [])


def test_what_exists_only_for_type_checkers_is_imported_only_for_them(up):
    util = (
        "import typing as t\nif t.TYPE_CHECKING:\n    P = 1\ndef up(x: 'P'): return 1\nX = up(0)\n"
    )

    assert up({"yard/util.py": util}).run("import yard.util as u; print(u.X)") == "1"


def test_an_old_cycle_that_would_now_fail_fails_the_move(up):
    files = {
        "yard/util.py": "def up(): late\ndef pid(): up\nfrom yard import late\n",
        "yard/late.py": "from yard.util import pid\n",
    }

    with pytest.raises(Rejected, match=r"import cycle: .*yard/late\.py:1"):
        up(files)


def test_code_that_reads_its_package_while_loading_cannot_move_ahead_of_what_it_reads(up):
    files = {
        "yard/__init__.py": "from . import rounding\nSTEP = 1\nfrom . import util\n",
        "yard/util.py": "import yard\nup = yard.STEP\n",
        "yard/rounding.py": "",
    }

    with pytest.raises(Rejected, match=r"yard/__init__\.py:1 -> yard/rounding\.py:\d"):
        up(files)


def test_docs_that_declare_it_say_its_new_module(up):
    page = ".. module:: yard.util\n\n.. function:: up(x)\n{}\n   Rounds.\n"

    assert up({"a.rst": page.format("")})["a.rst"] == page.format("   :module: yard.rounding\n")


def test_an_alias_that_the_target_had_for_it_still_works(up):
    result = up({"yard/rounding.py": "from yard.util import up as ceil\n\nX = ceil(0.5)\n"})

    assert result.run("import yard.rounding as r; print(r.X)") == "1"


def test_it_can_move_into_the_package_that_re_exported_it(up):
    result = up(
        {"yard/__init__.py": "from .util import pid, up\n\n__all__ = ['pid', 'up']\n"}, to="yard"
    )

    assert result.run("from yard import *; print(up(0.5), up.__module__)") == "1 yard"


def test_the_statements_that_fill_it_come_along(up):
    code = "up = {}\nup['a'] = 1\nup.update(b=2)\n"

    result = up({"yard/util.py": code + "upper = []\nupper.append(1)\n"})

    assert (result["yard/rounding.py"], result.findings) == (code, [])
