"""The kinds of checkout, and the settings, that change what git does."""

import os
import subprocess

import pytest

from shippies.checkout import find_root
from shippies.config import Config
from shippies.delivery.branch import Commit, Head
from shippies.errors import Refused
from shippies.sandbox import Access
from shippies.store import Store
from shippies.tree import File
from shippies.workspace import Workspaces

SETTINGS = """
git config --global core.autocrlf true; git config --global core.safecrlf true
git config --global diff.noprefix true; git config --global diff.external false
git config --global color.ui always; git config --global core.splitIndex true
git config --global core.untrackedCache true; git config --global safe.bareRepository explicit
mkdir -p ~/.config/git; echo '* -diff' > ~/.config/git/attributes
"""
CHECKOUTS = {
    "settings": f"{SETTINGS}git clone -q repo work",
    "linked": "git -C repo worktree add -q ../work",
    "shallow": "git clone -q --depth 1 file://$PWD/repo work",
    "partial": "git -C repo config uploadpack.allowFilter true\n"
    "git clone -q --filter=blob:none file://$PWD/repo work",
    "sparse": "git clone -q repo work; cd work\n"
    "git sparse-checkout init --cone --sparse-index; git sparse-checkout set yard",
    "sha256": "cp -r repo work; cd work; rm -rf .git\n"
    "git init -q --object-format=sha256; git add -A; git commit -qm base",
}


def sh(script, folder):
    return subprocess.check_output(["bash", "-ec", script], cwd=folder, text=True).strip()


@pytest.mark.anyio
@pytest.mark.parametrize("kind", CHECKOUTS)
async def test_a_change_goes_from_any_checkout_to_a_branch(make_repo, kind):
    folder = make_repo({"yard/fé.py": "N = 1\n", "dock/far.py": "M = 1\n"}).parent
    sh(CHECKOUTS[kind], folder)
    store = Store(find_root(folder / "work/yard"))
    base, workspaces = store.snapshot(), Workspaces(store, Config(), sandbox=False)

    async with workspaces.lease(base, Access("user")) as workspace:
        script = "git log --format=%s; sed -i s/1/2/ yard/fé.py"
        done, edits = await workspace.run(script, timeout=60), await workspace.capture()
    head = Head(store, base)
    head.publish({"new": head.commit(head.transplant([Commit("Change", edits)]))})

    assert done.output == "base\n"
    assert "+++ b/yard/fé.py" in store.diff(base, store.commit(base, edits)).decode()
    assert sh("git diff-tree -r -z --name-only HEAD new", store.root) == "yard/fé.py\0"
    assert sh("git cat-file blob new:yard/fé.py | od -An -tx1", store.root).endswith("32 0a")


def test_the_store_neither_reads_nor_writes_settings_that_variables_name(make_repo, monkeypatch):
    root = make_repo({"run.sh": ""})
    (theirs := root.parent / "config").write_text("")
    monkeypatch.setenv("GIT_CONFIG", str(theirs))
    for name, value in {"COUNT": "1", "KEY_0": "core.fileMode", "VALUE_0": "false"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    (root / "run.sh").chmod(0o755)
    store = Store(root)

    assert store.tree(store.snapshot()).file("run.sh") == File(b"", "100755")
    assert theirs.read_text() == ""


def test_a_checkout_that_git_does_not_trust_is_refused_with_gits_remedy(make_repo, monkeypatch):
    root = make_repo({})
    (shim := root.parent / "git").write_text(
        '#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 PATH=${PATH#*:} exec git "$@"\n'
    )
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{root.parent}:{os.environ['PATH']}")

    with pytest.raises(Refused, match=r"safe\.directory"):
        find_root(root)
