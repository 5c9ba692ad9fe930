import subprocess
import sys

import pytest

from shippies.errors import Rejected
from shippies.tree import File
from tests.lsp.refactoring import SCALE, renamed

CRATE = """\
class Crate:
\tLIMIT = 9

\tdef __init__(self, kg=1):
\t\tself.kg = kg

\tdef lift(self, by):
\t\treturn self.kg + by

\t@classmethod
\tdef make(cls):
\t\treturn cls(2)

\t@staticmethod
\tdef unit():
\t\treturn "kg"
"""
FIELDS = """\
from dataclasses import dataclass

@dataclass
class Crate:
    kg: int = 1

@dataclass
class Box(Crate):
    lid: bool = True
"""
HOOK = (
    'def weigh(n):\n    return n * 2\n\n\ndef __getattr__(key):\n    """Doc."""\n    return key\n'
)


@pytest.mark.parametrize(
    ("files", "symbol", "old_use"),
    [
        (SCALE, "yard.scale.weigh", "from yard.scale import weigh; assert weigh(2) == 4"),
        (
            SCALE | {"yard/__init__.py": "from .scale import *"},
            "yard.scale.weigh",
            "import yard; yard.weigh",
        ),
        ({"m.py": HOOK}, "m.weigh", "import m; assert (m.weigh(2), m.x) == (4, 'x')"),
        (
            SCALE,
            "yard.scale.weigh.crate",
            "from yard.scale import weigh; assert weigh(crate=2) == 4",
        ),
        ({"m.py": CRATE}, "m.Crate", "import m; assert m.Crate is m.fresh"),
        ({"m.py": CRATE}, "m.Crate.lift", "import m; assert m.Crate().lift(2) == 3"),
        ({"m.py": CRATE}, "m.Crate.lift.by", "import m; assert m.Crate().lift(by=2) == 3"),
        ({"m.py": CRATE}, "m.Crate.make", "import m; assert m.Crate.make().kg == 2"),
        ({"m.py": CRATE}, "m.Crate.unit", "import m; assert m.Crate.unit() == 'kg'"),
        ({"m.py": CRATE}, "m.Crate.kg", "import m; c = m.Crate(); c.kg += 1; assert c.fresh == 2"),
        ({"m.py": FIELDS}, "m.Crate.kg", "import m; assert m.Crate(kg=2).fresh == m.Box(kg=2).kg"),
    ],
)
def test_the_old_name_still_works_and_warns_its_user(files, symbol, old_use, tmp_path):
    for path, text in renamed(files, symbol, "fresh", shim=True).files.items():
        File(text.encode()).write(tmp_path / path)

    done = subprocess.run(
        [sys.executable, "-Sc", old_use], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("<string>:1: DeprecationWarning"), done.stderr


def test_a_shim_that_could_not_warn_is_refused():
    with pytest.raises(Rejected, match=r"m\.py:2"):
        renamed({"m.py": CRATE}, "m.Crate.LIMIT", "MOST", shim=True)
