import subprocess

from shippies.store import Store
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

    store.keep_only([kept, dropped])
    store.keep_only([kept])

    assert store.tree(kept).read("a") == b"kept"
    assert store.git("cat-file", "-t", dropped, ok=(128,)) == b""


def test_a_home_inside_the_checkout_is_no_part_of_the_snapshot(make_repo, monkeypatch):
    root = make_repo({"a.py": "N = 1\n"})
    monkeypatch.setenv("HOME", str(root))
    store = Store(root)

    assert store.tree(store.snapshot()).paths == [".gitignore", "a.py", "pytest.ini"]
