import os
import signal
import subprocess
import sys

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


def test_a_link_becomes_a_folder_with_the_same_file_in_it(tmp_path):
    File(b"1").write(tmp_path / "shared/m.py")
    (tmp_path / "app").symlink_to("shared")
    old = {"app": File(b"shared", LINK), "app/m.py": None}
    new = {"app": None, "app/m.py": File(b"1")}

    for before, after in ((old, new), (new, old), (new, old)):
        working_tree.write(tmp_path, working_tree.pending(tmp_path, before, after))
        assert (tmp_path / "app").is_symlink() == (after is old)
        assert (tmp_path / "app/m.py").read_text() == (tmp_path / "shared/m.py").read_text() == "1"


def test_a_folder_that_a_killed_write_emptied_goes_when_it_is_finished(tmp_path):
    (tmp_path / "old").mkdir()
    edits = working_tree.pending(tmp_path, {"old/m.py": File(b"1")}, {"old/m.py": None})
    working_tree.write(tmp_path, edits)
    assert contents(tmp_path) == {}


KILLED_HALFWAY = """
import os, pathlib, signal, sys
from shippies.delivery import working_tree
from shippies.tree import File

def kill_the_command(event, arguments):
    if event == "os.rename" and arguments[1].endswith("/b"):
        os.killpg(command, signal.SIGKILL)

command = os.getpid()
sys.addaudithook(kill_the_command)
working_tree.write(pathlib.Path(sys.argv[1]), dict.fromkeys("abc", File(b"new")))
"""


def test_a_write_goes_on_to_its_end_when_the_command_is_killed(tmp_path):
    argv = [sys.executable, "-c", KILLED_HALFWAY, tmp_path]
    done = subprocess.run(argv, capture_output=True, start_new_session=True)

    assert done.returncode == -signal.SIGKILL
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")
