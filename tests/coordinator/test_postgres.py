"""A suite that runs under xdist against a real PostgreSQL, gated with nothing but its command."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

PROGRAMS = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
pytestmark = pytest.mark.skipif(not PROGRAMS, reason="PostgreSQL is not in /usr/lib/postgresql")

CONFTEST = """
import os, subprocess, pytest

def psql(database, statement):
    url = f"{os.environ['DATABASE_URL']}/{database}"
    done = subprocess.run([PSQL, url, "-XAtc", statement], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()

@pytest.fixture(scope="session")
def query(worker_id):
    psql("postgres", f"CREATE DATABASE {worker_id}")
    psql(worker_id, "CREATE TABLE loads (tons int); INSERT INTO loads VALUES (2), (3)")
    yield lambda statement: psql(worker_id, statement)
    psql("postgres", f"DROP DATABASE {worker_id}")
"""
FILES = {
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = -n 2\n",
    "yard/queries.py": 'TOTAL = "SELECT sum(tons) FROM loads"\n'
    'COUNT = "SELECT count(*) FROM loads"\n',
    "tests/test_loads.py": "from yard.queries import COUNT, TOTAL\n"
    "def test_total(query): assert query(TOTAL) == '5'\n"
    "def test_count(query): assert query(COUNT) == '2'\n",
}
EDIT = {"type": "edit", "file": "yard/queries.py"}
GOOD = EDIT | {"id": "good", "find": "count(*)", "replace": "count(tons)"}
BAD = EDIT | {"id": "bad", "find": "sum(tons)", "replace": "max(tons)"}


@pytest.fixture(scope="module")
def database_url():
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's own folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [PROGRAMS[-1] / program, "-D", "data", *args]
            subprocess.run(command, cwd=folder, user=user, env={"LC_ALL": "C"}, check=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=yard")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        run("pg_ctl", "start", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://yard@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def project(checkout, database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database_url)
    return checkout(FILES | {"conftest.py": f"PSQL = '{PROGRAMS[-1]}/psql'\n{CONFTEST}"})


def test_a_good_edit_is_a_success(project):
    report = project.run([GOOD])

    assert report["status"] == "SUCCESS"
    assert (report["tests"]["passed"], report["tests"]["skipped"]) == (2, 0)


def test_a_bad_edit_is_caught_by_a_database_test(project):
    report = project.run([BAD, GOOD])

    assert report["status"] == "REVIEW"
    assert report["statuses"] == {"bad": "failed", "good": "done"}
    assert "test_total" in report["steps"][0]["reason"]
