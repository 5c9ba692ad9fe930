import os

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shippies.checkout import mode_of, read_file
from shippies.config import Config
from shippies.errors import Rejected
from shippies.sandbox import Access, bubblewrap
from shippies.tree import EXECUTABLE, LINK, REGULAR, File
from shippies.workspace import Workspaces, survey

pytestmark = pytest.mark.anyio
IMPORT = "python -c 'import app.a; print(app.a.N)'"


def files_in(folder):
    paths = [p for p in folder.rglob("*") if ".git" not in p.parts and mode_of(p)]
    return {str(p.relative_to(folder)): File(read_file(p, mode_of(p)), mode_of(p)) for p in paths}


def test_a_workspace_holds_exactly_its_commit_whatever_came_before(project):
    shop = project().start()
    base = shop.store.tree(shop.base)
    files = st.builds(
        File, st.sampled_from([b"x", b"y", b"app"]), st.sampled_from([REGULAR, EXECUTABLE, LINK])
    )
    changes = st.dictionaries(st.sampled_from(["d", "d/e", "d/e/f", "é\n\udcff", "app"]), files)

    async def check(edits, litter):
        commit = shop.store.commit(shop.base, edits)
        tree = shop.store.tree(commit)
        async with shop.workspaces.lease(commit, Access("user")) as workspace:
            assert files_in(workspace.folder) == {path: tree.file(path) for path in tree.paths}
            assert await workspace.capture() == {}
            await workspace.write(litter)
            after = shop.store.tree(shop.store.commit(commit, await workspace.capture()))
            assert files_in(workspace.folder) == {path: after.file(path) for path in after.paths}

    @settings(max_examples=25)
    @given(changes, changes)
    def any_two(edits, litter):
        anyio.run(check, edits, litter)

    any_two()
    assert files_in(shop.root) == {path: base.file(path) for path in base.paths}


async def test_nothing_that_a_lease_left_reaches_the_next(project, isolation):
    shop = project({".gitignore": "*.db\n", "local.db": "precious"}).start()
    await shop.output(
        """cp -p app/a.py ~/old; echo 'N = 2' > app/a.py; touch -r ~/old app/a.py
        echo scratch > local.db; mkdir -p deep/er; touch deep/er/x "${TMPDIR:-/tmp}/left"
        mkfifo pipe; git config alias.left status; chmod 0 deep/er deep app""",
        "model",
    )

    seen = await shop.output(
        """cat app/a.py local.db; ls; git config alias.left || ls ~/old 2>/dev/null ||
        ls "${TMPDIR:-/tmp}/left" 2>/dev/null || true"""
    )

    assert seen == "N = 1\npreciousapp\nlocal.db\npytest.ini"
    assert (shop.root / "local.db").read_text() == "precious"


async def test_folders_nested_past_any_limit_do_not_spoil_the_slot(project):
    shop = project().start()
    nest = "import os\nfor _ in range(1100): os.mkdir('d' * 9); os.chdir('d' * 9)"

    with pytest.raises(Rejected, match="cannot be read"):
        await shop.changes(f'python -c "{nest}"', "agent")

    assert await shop.output("ls", "agent") == "app\npytest.ini"


async def test_a_half_written_record_costs_only_time(project):
    shop = project().start()
    await shop.output("echo 'N = 2' > app/a.py")
    [record] = shop.store.folder.glob("workspaces/slots/*/record")
    record.write_bytes(record.read_bytes()[:20])

    assert await shop.start().output("cat app/a.py") == "N = 1"


async def test_two_runs_never_share_a_folder_and_a_later_one_rewrites_nothing(project):
    shop = project().start()
    async with shop.lease() as first, shop.start().lease() as second:
        assert first.folder != second.folder
        written = os.stat(first.folder / "app/a.py").st_ctime_ns

    async with shop.start().lease() as later:
        assert os.stat(later.folder / "app/a.py").st_ctime_ns == written


async def test_an_edit_of_the_same_size_is_never_served_stale(project, isolation):
    shop = project()
    shop.sh(IMPORT)
    shop.start()

    for n in (1, 2, 3, 1):
        assert await shop.output(IMPORT, edits={"app/a.py": f"N = {n}\n"}) == str(n)
    async with shop.lease() as workspace:
        for n in (4, 5):
            await workspace.write({"app/a.py": File(b"N = %d\n" % n)})
            assert (await workspace.run(IMPORT, timeout=60)).output == f"{n}\n"


async def test_the_checkouts_own_stale_bytecode_is_not_used(project):
    shop = project()
    shop.sh(f"{IMPORT}; cp -p app/a.py ../old; echo 'N = 2' > app/a.py; touch -r ../old app/a.py")

    assert await shop.start().output(IMPORT) == "2"


@pytest.mark.parametrize("compiled_by", ["checkout", "user", "model", "agent"])
async def test_only_the_users_bytecode_is_warm_in_a_later_run(project, compiled_by):
    shop = project()
    if compiled_by == "checkout":
        shop.sh(IMPORT)
    else:
        await shop.start().output(IMPORT, compiled_by)

    trace = await shop.start().output("python -v -c 'import app.a' 2>&1 | grep /app/", "model")

    assert (".pyc matches" in trace) == (compiled_by in ("checkout", "user"))


async def test_a_changed_file_is_newer_than_what_was_built_from_the_old_one(project):
    shop = project({".gitignore": "*.o\n", "a.c": "old", "a.o": "built"})
    shop.sh("touch -d '2 hours ago' a.c; touch -d '1 hour ago' a.o")
    shop.start()

    await shop.output("test a.o -nt a.c")
    await shop.output("test a.c -nt a.o", edits={"a.c": "new"})


async def test_tests_see_ignored_files_empty_folders_and_nested_repositories(project, isolation):
    shop = project({".gitignore": "gen/\n_v.py\n", "app/_v.py": "v", "app/gen/deep/x": "x"})
    shop.sh("mkdir logs; git init -q vendor/geo; echo geo > vendor/geo/lat.py")
    shop.start()

    assert await shop.output("cat app/_v.py app/gen/deep/x vendor/geo/lat.py logs/../app/a.py") == (
        "vxgeo\nN = 1"
    )
    assert await shop.changes("echo 1 | tee app/_v.py vendor/geo/lat.py vendor/geo/new.py") == {}


async def test_a_file_of_the_commit_wins_over_an_ignored_one(project, isolation, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 1)
    ignored = {"one": "old", "two/x": "old", "big/a": "a", "big/b": "b", "big/c": "old"}
    shop = project({".gitignore": "one\ntwo\nbig\n"} | ignored).start()

    edits = {"one/x": "1", "two": "2", "big/c": "3"}

    assert await shop.output("cat one/x two big/c big/a", edits=edits) == "123a"


async def test_environments_and_large_folders_cannot_be_damaged(project, confined, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 1)
    shop = project({".gitignore": "data/\n.venv/\n", "data/a": "a", "data/b": "b"})
    shop.add_venv()
    before = files_in(shop.root)

    await shop.start().run("echo 1 > data/a; rm data/b; touch .venv/new")

    assert await shop.output("cat data/a data/b; test ! -e .venv/new") == "ab"
    assert files_in(shop.root) == before


async def test_a_large_folder_is_safe_on_a_machine_with_no_sandbox(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 1)
    monkeypatch.setenv("SHIPPIES_ISOLATION", "none")
    shop = project({".gitignore": "data/\n", "data/a": "a", "data/b": "b"}).start()
    shop.workspaces = Workspaces(shop.store, Config())

    assert await shop.output("cat data/*; rm data/*") == "ab"
    assert shop.sh("cat data/*") == b"ab"


@pytest.mark.parametrize("layers", [True, False])
async def test_node_modules_takes_caches_and_leads_to_the_workspaces_packages(
    project, isolation, layers, monkeypatch
):
    if not layers:
        monkeypatch.setattr(bubblewrap, "can_layer", lambda *_: False)
    files = {"node_modules/pad/i.js": "pad", "node_modules/@x/y/i.js": "y", "ui/i.js": "old"}
    shop = project({".gitignore": "node_modules/\n"} | files)
    shop.sh("ln -s ../../ui node_modules/@x/ui")

    seen = await shop.start().output(
        "cd node_modules; mkdir .cache; touch .cache/x; cat pad/i.js @x/y/i.js @x/ui/i.js",
        edits={"ui/i.js": "new"},
    )

    assert seen == "padynew"
    assert not (shop.root / "node_modules/.cache").exists()


async def test_capture_follows_every_ignore_rule_but_keeps_files_of_the_commit(project, home):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.swp\n")
    shop = project({".gitignore": "*.log\n", "kept.log": "old"})
    shop.sh("git add -f kept.log; mkdir -p .git/info; echo '*.mine' >> .git/info/exclude")

    changes = await shop.start().changes(
        f"""{IMPORT}; touch a.swp a.log a.mine app/a.py ':(top)odd'; echo new > kept.log
        chmod +x pytest.ini; ln -s nowhere link; mkfifo app/.gitignore; touch app/b.py"""
    )

    assert changes == {
        ":(top)odd": File(b""),
        "app/b.py": File(b""),
        "kept.log": File(b"new\n"),
        "link": File(b"nowhere", LINK),
        "pytest.ini": File((shop.root / "pytest.ini").read_bytes(), EXECUTABLE),
    }


async def test_a_folder_that_became_a_link_is_not_followed(project, tmp_path):
    (tmp_path / "a.py").write_text("outside")
    shop = project().start()

    async with shop.lease("agent") as workspace:
        await workspace.run(f"rm -r app; ln -s {tmp_path} app", timeout=60)
        assert await workspace.capture() == {"app": File(bytes(tmp_path), LINK), "app/a.py": None}
        await workspace.write({"app/a.py": File(b"inside")})

    assert (tmp_path / "a.py").read_text() == "outside"


@pytest.mark.parametrize("linked", [False, True])
async def test_git_works_and_leaves_the_users_repository_alone(project, isolation, linked):
    shop = project()
    git = shop.root / ".git"
    shop.sh("git tag -a v1 -m v1; git worktree add -q ../linked")
    if linked:
        shop.root = shop.root.parent / "linked"
    state = f"cd {git}; find . -type f | sort | xargs cat | cksum"
    before = shop.sh(state)

    async with shop.start().lease(edits={"app/b.py": "B\n", "pytest.ini": None}) as workspace:
        script = (
            "git describe; git mv app/b.py app/c.py; git ls-files; git commit -qam x; git tag x"
        )
        done = await workspace.run(script, timeout=60)
        changes = await workspace.capture()

    assert (done.code, done.output.split()) == (0, ["v1", ".gitignore", "app/a.py", "app/c.py"])
    assert changes == {"app/b.py": None, "app/c.py": File(b"B\n")}
    assert shop.sh(state) == before


async def test_an_agents_git_diff_shows_only_its_own_work(project, isolation):
    shop = project().start()

    seen = await shop.output(
        "echo 'N = 2' > app/a.py; git status -s; git diff HEAD | tail -2",
        "agent",
        edits={"app/b.py": "B\n"},
    )

    assert seen == "M app/a.py\n-N = 1\n+N = 2"


async def test_an_agent_sees_submodules_but_not_their_ignored_files(project):
    shop = project()
    shop.sh(
        """git init -q ../geo; cd ../geo; echo .env > .gitignore; echo 55 > lat.py
        git add .; git commit -qm geo; cd ../repo
        git -c protocol.file.allow=always submodule -q add "$PWD/../geo" geo; touch geo/.env"""
    )

    assert await shop.start().output("ls -A geo", "agent") == ".gitignore\nlat.py"
    assert await shop.output("git status -s geo; cat geo/lat.py") == "A  geo\n55"
