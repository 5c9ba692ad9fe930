"""The pinned source releases that scenarios are built from."""

import fcntl
import sys
import tempfile
import zlib
from functools import cache
from pathlib import Path

import msgspec

from bench.projects import CACHE, PYTEST_PINS, Project, call, unpack

REQUIREMENTS = f"{PYTEST_PINS} simplejson==4.3.0 tzdata==2025.2 whatever==0.7"
"""What the tests of every scenario may import."""


class Release(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sha256: str
    package: str
    """The folder of its top-level package."""
    tests: tuple[str, ...] = ()
    """Patterns for those of its test files that are quick, and pass with `REQUIREMENTS` alone."""


@cache
def releases() -> dict[str, Release]:
    pins = Path(__file__).with_name("releases.toml").read_bytes()
    return msgspec.toml.decode(pins, type=dict[str, Release])


def source(pin: str) -> Path:
    """The unpacked release, which is downloaded once."""
    release = releases()[pin]
    project = Project(*pin.split("=="), release.sha256, release.package)
    return _made(pin, lambda folder: unpack(project, folder))


def quick_tests(pin: str) -> list[str]:
    files = (file for pattern in releases()[pin].tests for file in source(pin).glob(pattern))
    return sorted(file.relative_to(source(pin)).as_posix() for file in files)


def packages() -> Path:
    """A folder in which `REQUIREMENTS` are installed, for all scenarios to share."""
    install = (sys.executable, "-m", "pip", "install", "--no-deps", *REQUIREMENTS.split())
    name = f"packages-{sys.implementation.cache_tag}-{zlib.crc32(REQUIREMENTS.encode()):x}"
    return _made(name, lambda folder: call(folder, *install, "--target", "."))


def _made(name: str, fill) -> Path:
    folder = CACHE / "evals" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                (partial := Path(scratch, name)).mkdir()
                fill(partial)
                partial.rename(folder)
    return folder
