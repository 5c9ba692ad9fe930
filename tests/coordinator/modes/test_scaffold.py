import shlex

import pytest
from msgspec.structs import replace

from coordinator.modes.scaffold import isolated, package_name, read_spec
from coordinator.project import Project
from shippies.plan import types
from tests.coordinator.conftest import Checkout
from tests.coordinator.modes.auth_service import CODE, PYPROJECT, TESTS

SPEC = "A FastAPI service with JWT auth, for $5 a month."


def write(path, text):
    return f"printf %s {shlex.quote(text)} > {path}"


def test_the_service_is_installed_and_fails_until_every_dependency_is_declared(tmp_path, mode):
    agent = f"""
        python -c 'import msgspec' && exit 1  # What we have installed, the project must not see.
        if [ $SHIPPIES_PHASE = test ]; then
            {write("pyproject.toml", PYPROJECT)}; {write("tests/test_auth.py", TESTS)}
        else
            mkdir auth; {write("auth/__init__.py", CODE)}
            grep -q "No module named 'jwt'" && sed -i 's/"fastapi"/&, "pyjwt"/' pyproject.toml
            echo 'POST /token, then GET /me.' >> README.md
        fi"""
    report = mode(Checkout(tmp_path), "scaffold", SPEC, "auth", "--agent", agent)
    assert (report["status"], report["tests"]["passed"]) == ("SUCCESS", 4)
    project = Checkout(tmp_path / "auth")
    assert project.read("auth/__init__.py") == CODE
    assert "pyjwt" in project.read("pyproject.toml")
    assert SPEC in project.read("README.md")
    assert project.sh("git log --format=%s") == "Start the project"


def test_a_resumed_run_sees_no_package_on_the_users_pythonpath(tmp_path, checkout, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "mine"))
    test = (
        "import sys\n\ndef test_it():\n    assert not any(p.endswith('mine') for p in sys.path)\n"
    )
    repo = checkout({"tests/test_it.py": test})
    project, tests = Project(repo.root), replace(isolated(types.Tests()), setup="")
    plan = types.Plan(tests=tests, steps=(types.Create(id="new", file="new.py", content=""),))
    project.journal.create(plan, project.store.snapshot())

    assert repo("resume").returncode == 0


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder in (".", "notes.txt"):
        done = Checkout(tmp_path)("scaffold", SPEC, folder, "--agent", "true")
        assert (done.returncode, "exists already" in done.stderr) == (2, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(("spec", "why"), [(SPEC, "model"), (" ", "blank"), ("sepc.md", "no file")])
def test_a_refusal_leaves_no_folder(tmp_path, spec, why):
    done = Checkout(tmp_path)("scaffold", spec, "auth")
    assert (done.returncode, why in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_spec_is_a_file_or_words(tmp_path):
    (tmp_path / "spec.md").write_bytes("\ufeffA café.\r\nOpen late.\r\n".encode())
    assert read_spec(str(tmp_path / "spec.md")) == "A café.\nOpen late."
    assert read_spec("Convert a/b.csv to report.md") == "Convert a/b.csv to report.md"


def test_the_package_has_a_name_that_can_be_imported(tmp_path):
    names = [package_name(tmp_path / name) for name in ("Auth-Service", "2fa", "json", "été")]
    assert names[:3] == ["auth_service", "app_2fa", "app_json"]
    assert names[3].isidentifier()
