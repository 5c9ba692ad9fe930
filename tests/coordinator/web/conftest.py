import re
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from bench.browser import CHROMIUM, Server, chromium
from tests.model_server import ModelServer, calls

SIZE = "def size(xs):\n    return xs.__len__()\n"
TEST = "from {0}.m import size\n\n\ndef test_size():\n    assert size([1, 2]) == 2\n"
PORT = {"id": "port", "type": "task", "prompt": "Use len().", "where": "$X.__len__()"}
REWRITE = {"id": "port", "type": "rewrite", "pattern": "$X.__len__()", "to": "len($X)"}
PATIENCE = 60_000


@pytest.fixture
def shop(checkout):
    files = {f"{name}/m.py": SIZE for name in "ab"}
    return checkout(files | {f"tests/test_{name}.py": TEST.format(name) for name in "ab"})


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda repo: servers.enter_context(Server(repo.root))


# Playwright keeps an event loop running, which must be gone before another module's async tests.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed (on Debian: apt-get install chromium)")
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page on which a script error, or anything that its policy blocks, fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


class Model:
    """Ports each group. `hold` names a group that it keeps waiting until `release` is set."""

    def __init__(self):
        self.hold, self.release, self.words, self.otherwise = "", threading.Event(), None, ""

    def __call__(self, request):
        match = re.search(r"Matches: ([\w/.]+)", request.text)
        if not match:
            return self.otherwise
        if self.hold and match[1].startswith(self.hold):
            self.release.wait(PATIENCE / 1000)
        new = "len(list(xs))" if "Take any iterable" in request.text else "len(xs)"
        edit = {"path": match[1], "find": "xs.__len__()", "replace": new, "done": True}
        return calls(("edit", edit), text=self.words)


@pytest.fixture
def model(monkeypatch):
    script = Model()
    with ModelServer(script) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        script.requests = server.requests
        yield script
        script.release.set()
