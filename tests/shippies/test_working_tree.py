import os

import pytest

from shippies.delivery import working_tree
from shippies.errors import Refused
from shippies.tree import EXECUTABLE, LINK, File


def contents(root):
    return {str(p.relative_to(root)): p.is_file() and p.read_bytes() for p in root.rglob("*")}


def test_files_and_folders_change_places_and_emptied_folders_go(tmp_path):
    for path in ("a", "b/c", "old/m.py", "old/__pycache__/m.pyc"):
        File(b"1").write(tmp_path / path)
    old = {"a/x": None, "a": File(b"1"), "b": None, "b/c": File(b"1"), "old/m.py": File(b"1")}
    new = {"a/x": File(b"2"), "a": None, "b": File(b"a/x", LINK), "b/c": None, "old/m.py": None}

    working_tree.write(tmp_path, working_tree.pending(tmp_path, old, new))

    assert contents(tmp_path) == {"a": False, "a/x": b"2", "b": b"2"}


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "key").touch(0o600)
    working_tree.write(tmp_path, {"key": File(b"2", EXECUTABLE)})
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o700


def test_an_edit_in_the_same_second_does_not_look_like_the_old_file(tmp_path):
    File(b"1").write(tmp_path / "m.py")
    before = int((tmp_path / "m.py").stat().st_mtime)
    working_tree.write(tmp_path, {"m.py": File(b"2")})
    assert int((tmp_path / "m.py").stat().st_mtime) > before


def test_a_write_that_was_cut_short_can_be_finished(tmp_path):
    File(b"new").write(tmp_path / "a")
    File(b"old").write(tmp_path / "b")
    old, new = (dict.fromkeys("ab", File(data)) for data in (b"old", b"new"))
    assert working_tree.pending(tmp_path, old, new) == {"b": File(b"new")}


def test_nothing_is_written_through_a_folder_that_became_a_link(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "app").symlink_to("elsewhere")
    with pytest.raises(Refused, match="app/new"):
        working_tree.pending(tmp_path, {"app/new": None}, {"app/new": File(b"")})


def test_a_failure_halfway_puts_everything_back(tmp_path):
    File(b"1").write(tmp_path / "a")
    File(b"1").write(tmp_path / "gone/b")
    os.mkfifo(tmp_path / "pipe")
    before = contents(tmp_path)

    with pytest.raises(Refused, match="Nothing was written"):
        working_tree.write(
            tmp_path, {"a": File(b"2"), "gone/b": None, "n/c": File(b""), "pipe/d": File(b"")}
        )

    assert contents(tmp_path) == before
