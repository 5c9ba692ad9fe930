import pytest

from shippies.dependencies import changed, declared
from shippies.tree import File, Tree

PYPROJECT = "[project]\nversion = '1'\ndependencies = ['a<2', 'b']\n"
SETUP_PY = "NEEDS = ['a<2']\nNEEDS.append('b')\nsetup(version='1', install_requires=NEEDS)\n"
SETUP_CFG = "[metadata]\nversion = 1\n[options]\ninstall_requires =\n  a<2\n  b\n"
PACKAGE = '{"version": "1", "dependencies": {"a": "<2"}}'


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "counts"),
    [
        ("pyproject.toml", PYPROJECT, "<2", "<3", True),
        ("pyproject.toml", PYPROJECT, "'1'", "'2'", False),
        ("pyproject.toml", PYPROJECT, "'a<2', 'b'", '"b",\r\n"a<2"', False),
        ("pyproject.toml", PYPROJECT, "[project]", "\ufeff[project]", False),
        ("pyproject.toml", PYPROJECT, "[project]", "[project", True),
        ("svc/setup.py", SETUP_PY, "<2", "<3", True),
        ("svc/setup.py", SETUP_PY, "'b'", "'c'", True),
        ("svc/setup.py", SETUP_PY, "'1'", "'2'", False),
        ("setup.cfg", SETUP_CFG, "<2", "<3", True),
        ("setup.cfg", SETUP_CFG, "= 1", "= 2", False),
        ("web/package.json", PACKAGE, "<2", "<3", True),
        ("web/package.json", PACKAGE, '"1"', '"2"', False),
        ("requirements/test.txt", "a<2 # why\n", "<2", "<3", True),
        ("dev-requirements.txt", "a<2 # why\n", "why", "because", False),
        ("uv.lock", "version = 1\n", "1", "2", True),
        ("go.mod", "require a v1\n", "v1", "v2", True),
        ("docs/notes.txt", "a<2\n", "<2", "<3", False),
    ],
)
def test_only_a_change_to_what_is_declared_counts(path, text, old, new, counts):
    before, edits = Tree.of({path: text}), {path: File(text.replace(old, new).encode())}

    assert changed(before, edits) == ([path] if counts else [])
    assert (declared(before) != declared(before.after(edits))) is counts


def test_a_new_or_removed_file_counts_if_it_declares_any():
    edits = {"requirements.txt": None, "pyproject.toml": File(b"[tool.ruff]\n")}

    assert changed(Tree.of({"requirements.txt": "a\n"}), edits) == ["requirements.txt"]


def test_a_setup_cfg_that_trips_the_parser_may_declare_anything():
    assert declared(Tree.of({"setup.cfg": "[options]\ninstall_requires\n  a\n"}))
