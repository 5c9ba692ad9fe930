import pytest
from hypothesis import given
from hypothesis import strategies as st

from coordinator.review.folding import Shape, sites
from coordinator.review.patch import patches
from shippies.store import Store
from shippies.tree import EXECUTABLE, LINK, File


def shape(old, new):
    [site] = sites([f"-{line}" for line in old.split("\n")] + [f"+{new}"])
    return site.shape


def test_the_same_edit_in_other_code_has_the_same_shape():
    one = shape("self.assertEqual(len(a), 2)", "assert len(a) == 2")
    other = shape("    self.assertEqual(len(f(b, c)), g(3))", "    assert len(f(b, c)) == g(3)")
    assert one == other
    assert shape("x = total(a)", "x = price(a)") == Shape((("total", "price"),))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = total(a, b)", "x = price(b, a)"),
        ("    x = total(a)", "x = price(a)"),
        ("x = total('a b')", "x = price('a  b')"),
        ("x = total(a)\r", "x = price(a)"),
        ("x = total(a)\ny = 1", "x = price(a)"),
        ("x = 'total'", "x = 'price'"),
        ("x = 'a'  # total", "x = 'a'  # price"),
    ],
)
def test_a_site_that_does_anything_more_or_else_stands_apart(old, new):
    assert shape(old, new) != shape("x = total(a)", "x = price(a)")


def test_neighbouring_lines_are_sites_of_their_own():
    found = list(sites([" a", "-f(1)", "-f(2)", "+g(1)", "+h(2)", " b"]))
    assert [site.lines for site in found] == [(1, 3), (2, 4)]
    assert found[0].marks == {1: [(0, 1)], 3: [(0, 1)]}


@given(st.lists(st.tuples(st.sampled_from(" -+"), st.text("ab (),é\t\r😀", max_size=12))))
def test_each_changed_line_is_in_one_site_and_nothing_unmarked_differs(rows):
    lines = [sign + text for sign, text in rows]
    found = list(sites(lines))
    assert sorted(n for site in found for n in site.lines) == [
        n for n, line in enumerate(lines) if line[0] != " "
    ]
    for site in (site for site in found if site.marks):
        kept = {"-": "", "+": ""}
        for n in site.lines:
            marked = {at for start, end in site.marks[n] for at in range(start, end)}
            kept[lines[n][0]] += "".join(c for at, c in enumerate(lines[n][1:]) if at not in marked)
        assert kept["-"] == kept["+"]


def test_odd_files_keep_their_own_names_and_hunks(make_repo):
    odd = 'a "b"\né.txt'
    files = {odd: "one\r\n", "old.py": "x = 1\n" * 9, "link": "text\n", "run.sh": "true\n"}
    store = Store(make_repo(files))
    base = store.snapshot()
    edits = {
        odd: File(b"diff --git a/x b/x\r\n@@ -1 +1 @@\n"),
        "old.py": None,
        "new.py": File(b"x = 1\n" * 9),
        "link": File(b"new.py", LINK),
        "logo.png": File(b"\0\0\1"),
        "run.sh": File(b"true\n", EXECUTABLE),
    }
    commit = store.commit(base, edits)
    onward = store.commit(commit, {"run.sh": None})
    forth, back, both = patches(store, [(base, commit), (commit, base), (base, onward)])
    found = {patch.path: patch for patch in forth}
    assert {path: patch.notes for path, patch in found.items()} == {
        odd: (),
        "link": ("link",),
        "logo.png": ("new", "binary"),
        "new.py": ("moved",),
        "run.sh": ("executable",),
    }
    assert [hunk.lines for hunk in found[odd].hunks] == [
        ("-one\r", "+diff --git a/x b/x\r", "+@@ -1 +1 @@")
    ]
    assert (found["new.py"].old_path, len(found["link"].hunks)) == ("old.py", 2)
    assert (back[-1].notes, both[-1].notes) == (("plain file",), ("deleted",))
    assert patches(store, []) == []
