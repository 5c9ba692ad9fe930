import pytest

from shippies.imports import add_imports, drop_unused_imports


@pytest.mark.parametrize(
    ("text", "wanted", "expected"),
    [
        ("import os\nimport sys\n", "import re", "import os\nimport re\nimport sys\n"),
        ("import os.path\n", "import os", "import os.path\n"),
        ("import yaml\r\n", "import re", "import re\r\n\r\nimport yaml\r\n"),
        ("from a import b, d\n", "from a import c", "from a import b, c, d\n"),
        ("from a import (\n    b,\n)\n", "from a import c", "from a import (\n    b,\n    c,\n)\n"),
        ('"""Doc."""\nx = 1\n', "import re", '"""Doc."""\n\nimport re\n\nx = 1\n'),
        ("#!/bin/python\ndef f(): 0\n", "import re", "#!/bin/python\nimport re\n\n\ndef f(): 0\n"),
        ("if T:\n    import re\n", "import re", "import re\n\nif T:\n    import re\n"),
        ("re.x\nimport re\n", "import re", "import re\n\nre.x\nimport re\n"),
    ],
)
def test_an_import_goes_where_a_person_would_put_it(text, wanted, expected):
    assert add_imports(text, [wanted]) == expected


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("import a, never_used\n", "import never_used\n"),
        ("from m import (\n    a,\n    b,\n)\n", "from m import (\n    b,\n)\n"),
        ("import b; import a\n", "import b\n"),
        ("import b\nif TYPE_CHECKING:\n    import a\n", "import b\n"),
    ],
)
def test_an_import_that_the_change_left_unused_goes(head, expected):
    assert (
        drop_unused_imports(f"{head}a()\n", f"{head}x.a(a=1)\n", "m.py") == f"{expected}x.a(a=1)\n"
    )


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("m.py", "import a  # noqa: F401\n"),
        ("m.py", "from m import a as a\n"),
        ("m.py", "import a\n__all__ = ['a']\n"),
        ("m.py", "import a\nx: 'list[a.B]'\n"),
        ("m.py", 'import a\n""">>> a.b()"""\n'),
        ("m.py", "try:\n    import a\nexcept ImportError:\n    pass\n"),
        ("p/__init__.py", "from .m import a\n"),
    ],
)
def test_an_import_with_another_purpose_stays(path, head):
    assert drop_unused_imports(f"{head}a()\n", head, path) == head


def test_a_banner_of_comment_marks_takes_no_time():
    banner = ("# " * 40 + "\n") * 3
    assert "import math\n" in add_imports(f'"""Doc."""\n{banner}X = 1\n', ["import math"])
