import pytest

from shippies.errors import Rejected

pytestmark = pytest.mark.anyio

INSTALL = """
site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo "V = '$(cat requirements.txt)'; RUN = 1$RANDOM$RANDOM" > "$site/dep.py"
tool=$site/../../../bin/tool
echo "$PWD/src" > "$site/editable.pth"
printf '#!%s\\nimport dep, own; print(dep.V, own.N, dep.RUN)' "$(which python)" > "$tool"
chmod +x "$tool"
"""
FILES = {"requirements.txt": "one", "src/own.py": "N = 1"}


@pytest.mark.parametrize("environment", ["own", "active"])
async def test_setup_runs_once_for_each_set_of_dependencies(project, isolation, environment):
    shop = project(FILES)
    if environment == "own":
        shop.add_venv()
    else:
        shop.sh("python -m venv --without-pip ../active")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIRTUAL_ENV", f"{shop.root.parent}/active")
        first = await shop.start().output("tool", setup=INSTALL)
        edited = await shop.start().output(
            "tool", "model", setup=INSTALL, edits={"src/own.py": "N = 2"}
        )
        newer = await shop.output("tool", setup=INSTALL, edits={"requirements.txt": "two"})

    run = first.split()[2]
    assert (first, edited) == (f"one 1 {run}", f"one 2 {run}")
    assert newer.startswith("two 1")
    assert not list(shop.root.parent.rglob("dep.py"))


async def test_a_python_that_is_no_virtual_environment_is_extended(project, isolation, monkeypatch):
    shop = project(FILES)
    base = shop.sh("python -c 'import sys; print(sys.base_prefix)'").decode().strip()
    monkeypatch.setenv("PATH", f"{base}/bin:/usr/bin:/bin")

    seen = await shop.start().output("python -c 'import dep'; tool", setup=INSTALL)

    assert seen.startswith("one 1")
    assert shop.sh("python3 -c 'import dep' 2>/dev/null || echo untouched") == b"untouched\n"


async def test_setup_may_replace_node_modules_and_leave_ignored_files(project, isolation):
    shop = project({".gitignore": "node_modules\n_v.py\n", "node_modules/old/i.js": "old"})
    setup = (
        "rm -r node_modules; mkdir -p node_modules/new; echo new | tee node_modules/new/i.js _v.py"
    )

    seen = await shop.start().output("cat node_modules/*/i.js _v.py", setup=setup)

    assert seen == "new\nnew"
    assert shop.sh("ls node_modules") == b"old\n"


async def test_a_failure_is_rejected_with_its_output(project):
    with pytest.raises(Rejected, match=r"tests.setup failed with exit code 4:\nno such package"):
        await project().start().run("true", setup="echo no such package; exit 4")


async def test_a_models_dependencies_are_installed_with_no_secret_in_sight(
    project, confined, home, monkeypatch
):
    monkeypatch.setenv("DEPLOY_TOKEN", "made-up-55ab")
    (home / ".npmrc").write_text("token")
    (home / "node_modules").mkdir()
    (home / "node_modules/notes").write_text("personal")
    shop = project(FILES | {".gitignore": ".env\nseen\n", ".env": "x"}).start()
    setup = f"""echo $(cat .env ~/.npmrc 2>/dev/null) ${{DEPLOY_TOKEN:+set}} > seen
        ln -s {home}/node_modules node_modules"""
    options = {"setup": setup, "edits": {"requirements.txt": "two"}}
    look = "cat seen; cat node_modules/notes 2>/dev/null || true"

    assert await shop.output(look, "model", **options) == ""
    assert await shop.output(look, "user", **options) == "xtoken set"
