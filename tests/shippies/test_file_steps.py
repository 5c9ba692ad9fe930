import pytest

from shippies.errors import Rejected
from shippies.plan.types import Create, Delete, Edit
from shippies.steps.files import create, delete, edit
from shippies.tree import EXECUTABLE, LINK, File, Tree

LINKS = {"to.py": b"app/a.py", "lib": b"app", "out": b"../x", "abs": b"/x", "loop": b"loop"}
TREE = Tree.of({"image": b"N\0", "odd.txt": b"N\xff"}).after(
    {"app/a.py": File(b"N = 1\n", EXECUTABLE)} | {p: File(to, LINK) for p, to in LINKS.items()}
)


@pytest.mark.parametrize("path", ["app/a.py", "./app/a.py", "to.py", "lib/a.py"])
def test_an_edit_reaches_the_real_file_and_keeps_its_mode(path):
    change = edit(Edit(file=path, find="1", replace="2"), TREE)
    assert change.edits == {"app/a.py": File(b"N = 2\n", EXECUTABLE)}


@pytest.mark.parametrize("path", ["out", "abs", "loop", "app", "nope", "image", "odd.txt", "../a"])
def test_an_edit_of_anything_but_a_text_file_is_rejected(path):
    with pytest.raises(Rejected, match=path):
        edit(Edit(file=path, find="N", replace="M"), TREE)


@pytest.mark.parametrize("path", ["app/a.py", "to.py", "app", "app/a.py/b", "out/b", ".git/x"])
def test_create_overwrites_nothing_and_stays_inside(path):
    with pytest.raises(Rejected, match=path):
        create(Create(file=path, content=""), TREE)


def test_create_follows_a_linked_folder_and_delete_removes_only_the_link():
    assert create(Create(file="lib/b", content="é"), TREE).edits == {"app/b": File("é".encode())}
    assert delete(Delete(file="to.py"), TREE).edits == {"to.py": None}


@pytest.mark.parametrize(
    ("head", "encoding"),
    [("# Malmö, coding: latin-1", "latin-1"), ("", "utf-8-sig"), ("", "utf-16")],
)
def test_an_edit_keeps_the_encoding(head, encoding):
    tree = Tree.of({"m.py": f"{head}\nN = 'ö'\n".encode(encoding)})
    change = edit(Edit(file="m.py", find="'ö'", replace="'é'"), tree)
    assert change.edits["m.py"].data == f"{head}\nN = 'é'\n".encode(encoding)


def test_text_that_the_encoding_cannot_hold_is_rejected():
    with pytest.raises(Rejected, match=r"m\.py:2: '🚢'"):
        edit(Edit(file="m.py", find="N", replace="🚢"), Tree.of({"m.py": "# coding: latin-1\nN"}))


def test_a_file_is_found_however_its_accents_are_encoded():
    tree = Tree.of({"gro\u0308ße.txt": "ko\u0308ln = 1"})
    assert list(edit(Edit(file="größe.txt", find="1", replace="2"), tree).edits) == tree.paths
    with pytest.raises(Rejected, match="accents are encoded otherwise"):
        edit(Edit(file="größe.txt", find="köln", replace="bonn"), tree)
