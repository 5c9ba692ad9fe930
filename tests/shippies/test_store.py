import subprocess

import pytest

from shippies.store import Store, unused
from shippies.tree import EXECUTABLE, LINK, File


def test_a_snapshot_is_what_the_user_sees(make_repo):
    root = make_repo({".gitattributes": "*.txt text eol=lf\n", "a.txt": b"a\r\n", "gone.py": ""})
    store = Store(root)
    store.snapshot()
    (root / "gone.py").unlink()
    (root / "new.py").write_text("N = 1\n")
    (root / ".venv").mkdir()
    (root / ".venv/ignored").touch()
    subprocess.run(["git", "init", "-q", root / "nested"], check=True)

    tree = store.tree(store.snapshot())

    assert tree.paths == [".gitattributes", ".gitignore", "a.txt", "new.py", "pytest.ini"]
    assert tree.read("a.txt") == b"a\r\n"


def test_a_commit_gives_back_its_edits(make_repo):
    store = Store(make_repo({"a/x.py": "1\n", "b": "2\n"}))
    base = store.snapshot()
    edits = {
        'odd "näme"\\\n.py': File(b"\0\xff", EXECUTABLE),
        "a/x.py": None,
        "b": None,
        "b/link": File(b"../a", LINK),
    }

    commit = store.commit(base, edits)

    assert store.edits(base, commit) == edits
    assert store.commit(base, edits) == commit
    assert store.tree(base).read("b") == b"2\n"
    assert store.tree(commit).file("b/link") == edits["b/link"]
    assert "b" not in store.tree(commit)


def test_pruning_keeps_what_is_named(make_repo):
    store = Store(make_repo({}))
    base = store.snapshot()
    kept, dropped = (store.commit(base, {"a": File(data)}) for data in (b"kept", b"dropped"))

    with unused(store.folder) as lock:
        store.keep_only([kept, dropped], lock)
        store.keep_only([kept], lock)

    assert store.tree(kept).read("a") == b"kept"
    assert store.git("cat-file", "-t", dropped, ok=(128,)) == b""


def test_a_home_inside_the_checkout_is_no_part_of_the_snapshot(make_repo, monkeypatch):
    root = make_repo({"a.py": "N = 1\n"})
    monkeypatch.setenv("HOME", str(root))
    store = Store(root)

    assert store.tree(store.snapshot()).paths == [".gitignore", "a.py", "pytest.ini"]


def test_a_store_that_could_not_be_made_whole_is_made_again(make_repo, monkeypatch):
    root = make_repo({".gitattributes": "* text\n"})
    (root / "dos.txt").write_bytes(b"1\r\n")

    def fill_the_disk(file, path):
        path.parent.mkdir()
        path.touch()
        raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(File, "write", fill_the_disk)
        Store(root)
    store = Store(root)

    assert store.tree(store.snapshot()).read("dos.txt") == b"1\r\n"


def test_the_trees_of_a_run_share_the_files_that_they_have_in_common(make_repo):
    store = Store(make_repo({}))
    base = store.snapshot()
    first = store.commit(base, {"a": File(b"1")})
    second = store.commit(first, {"b": File(b"2")})

    assert store.edits(base, first)["a"] is store.edits(base, second)["a"]
