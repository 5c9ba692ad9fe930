import pytest

pytestmark = pytest.mark.anyio

SOURCES = {"src/yard/__init__.py": "", "src/yard/fee.py": "FEE = 4\n", "src/yard/spare.py": ""}
FINDER = """
import sys
from importlib.util import spec_from_file_location

MAPPING = {{"yard": "{root}/src/yard"}}

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + "/__init__.py")

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["pth", "finder", "variable"])
async def test_an_editable_install_loads_the_workspace(project, isolation, install, monkeypatch):
    shop = project(SOURCES)
    lines = {"pth": f"{shop.root}/src", "finder": "import __editable___yard_finder", "variable": ""}
    site = shop.add_venv(lines[install])
    (site / "__editable___yard_finder.py").write_text(FINDER.format(root=shop.root))
    if install == "variable":
        monkeypatch.setenv("PYTHONPATH", f"{shop.root}/src")
    edits = {"src/yard/fee.py": "FEE = 5\n", "src/yard/spare.py": None}

    done = await shop.start().run(
        "cd /; python -c 'from yard.fee import FEE; print(FEE, flush=True); import yard.spare'",
        "model",
        edits=edits,
    )

    assert done.output.startswith("5\n")
    assert "No module named 'yard.spare'" in done.output
    assert shop.workspaces.python == shop.root / ".venv/bin/python"


async def test_the_projects_own_sitecustomize_still_runs(project, isolation):
    shop = project()
    (shop.add_venv() / "sitecustomize.py").write_text("print('theirs')")
    expected = shop.sh(".venv/bin/python -c pass").decode().strip()

    assert await shop.start().output("python -c pass") == expected


async def test_an_active_environment_in_the_hidden_home_is_the_projects(
    project, confined, home, monkeypatch
):
    shop = project()
    shop.sh("python -m venv --without-pip ~/envs/shop; mkdir ~/lib; echo 'N = 7' > ~/lib/near.py")
    [site] = home.glob("envs/shop/lib/python*/site-packages")
    (site / "near.pth").write_text(f"{home}/lib\n")
    monkeypatch.setenv("VIRTUAL_ENV", f"{home}/envs/shop")

    assert await shop.start().output("python -c 'import near; print(near.N)'", "model") == "7"


async def test_no_bytecode_is_written_in_the_users_environment(project, isolation):
    shop = project()
    site = shop.add_venv()
    (site / "dep.py").touch()

    await shop.start().output("python -c 'import dep'")

    assert not (site / "__pycache__").exists()
