"""The review page in a real browser, for the benchmark and the tests."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

COMMAND = str(Path(sys.executable).with_name("shippies-coord"))
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser,
    ):
        yield browser


class Server:
    """`shippies-coord ui` in a checkout."""

    def __init__(self, root: Path) -> None:
        self.process = subprocess.Popen(
            [COMMAND, "ui", "--no-open"], cwd=root, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdout
        with self.process.stdout as output:
            self.address = output.readline().strip()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
