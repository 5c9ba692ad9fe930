import itertools
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("shippies-coord"))


class Checkout:
    """A repository, and the installed command run in it."""

    def __init__(self, root):
        self.root = root

    def __call__(self, *args):
        return subprocess.run([COMMAND, *args], cwd=self.root, capture_output=True, text=True)

    def plan(self, steps, **keys):
        file = self.root.parent / "plan.yaml"
        file.write_text(json.dumps({"steps": steps, **keys}))
        return str(file)

    def run(self, steps, *args, **keys):
        """The report of a run, with `statuses` by step."""
        done = self("run", self.plan(steps, **keys), "--json", *args)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == {"SUCCESS": 0, "REVIEW": 1, "ERROR": 3}[report["status"]]
        return report | {"statuses": {step["id"]: step["status"] for step in report["steps"]}}

    def sh(self, script):
        return subprocess.check_output(["bash", "-ec", script], cwd=self.root, text=True).strip()

    def read(self, path):
        return (self.root / path).read_text()


@pytest.fixture
def checkout(make_repo):
    return lambda files: Checkout(make_repo(files))


@pytest.fixture
def counter():
    """The address of a loopback server that answers 1, then 2, and so on."""
    numbers = itertools.count(1)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"%d" % next(numbers))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
