"""A real Temporal server on loopback, and real workers, each in a clone of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("shippies-coord"))


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def temporal_server(folder):
    """Its address. It has no UI, which is the only part that looks for updates."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = ["temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    log = folder / "temporal.log"
    with log.open("w") as file, subprocess.Popen(argv, env=env, stdout=file, stderr=file) as server:
        try:
            until(lambda: f":{port}" in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


class Process(subprocess.Popen):
    """The command, running. What it prints can be read at any time."""

    def __init__(self, args, cwd, env, log):
        self.out, self.err = log.with_suffix(".out"), log.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            super().__init__([COMMAND, *args], cwd=cwd, env=env, stdout=out, stderr=err)

    def wait_for(self, words):
        until(lambda: words in self.err.read_text() or self.poll() is not None)
        assert words in self.err.read_text(), self.err.read_text()
        return self


class Cluster:
    """A checkout, a bare remote, and the processes that were started for them."""

    def __init__(self, address, root, folder):
        self.root, self.folder, self.remote = root, folder, folder / "remote.git"
        self.options = ["--temporal", address, "--remote", str(self.remote)]
        self.processes = []
        subprocess.run(["git", "clone", "-q", "--bare", root, self.remote], check=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def start(self, *args, cwd=None, env=None):
        cwd = cwd or self.root
        own = {k: v for k, v in os.environ.items() if not k.startswith(("TEMPORAL_", "OPENAI_"))}
        own["SHIPPIES_HOME"] = str(self.folder / f"home-of-{cwd.name}")
        log = self.folder / str(len(self.processes))
        self.processes.append(Process(args, cwd, own | (env or {}), log))
        return self.processes[-1]

    def worker(self, env, *args):
        clone = self.folder / f"clone-{len(self.processes)}"
        subprocess.run(["git", "clone", "-q", self.remote, clone], check=True)
        return self.start("worker", *self.options, *args, cwd=clone, env=env)

    def git(self, *args):
        return subprocess.check_output(["git", "-C", self.remote, *args])

    @property
    def refs(self):
        return self.git("for-each-ref", "--format=%(refname)").decode().split()
