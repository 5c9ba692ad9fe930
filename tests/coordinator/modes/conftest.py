import json
from contextlib import ExitStack

import pytest

from tests.model_server import ModelServer


@pytest.fixture
def mode():
    """Run a mode in a checkout, and give its report with `statuses` by step."""

    def run(repo, *args):
        done = repo(*args, "--json")
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == {"SUCCESS": 0, "REVIEW": 1, "ERROR": 3}[report["status"]]
        return report | {"statuses": {s["id"]: s["status"] for s in report.get("steps", ())}}

    return run


@pytest.fixture
def model(monkeypatch):
    """Start a scripted model, for the commands that follow."""
    with ExitStack() as stack:

        def start(script):
            server = stack.enter_context(ModelServer(script))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start
