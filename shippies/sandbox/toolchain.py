"""The parts of a hidden home, or of /tmp, that programs need in order to run."""

import os
import pwd
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from shippies.sandbox.policy import SYSTEM

BESIDE_BIN = ("lib", "lib64", "libexec", "include", "share")
INSTALL_MARKS = ("pyvenv.cfg", "conda-meta", "VERSION", "release")
"""A folder with one of these holds a single installed product, and nothing of the user's."""
TOOLS = (
    *(".rustup", ".cargo/bin", ".nvm", ".volta", ".sdkman/candidates", ".asdf", ".tool-versions"),
    *(".local/share/mise", ".local/share/uv/python", ".dotnet", ".gem/ruby", ".ghcup"),
    *(".cache/ms-playwright", ".cache/Cypress", ".cache/node/corepack", "nltk_data"),
)
CACHES = (
    *(".cargo/registry", ".cargo/git", "go/pkg/mod", ".m2/repository", ".m2/wrapper"),
    *(".gradle/caches", ".gradle/wrapper", ".nuget/packages", ".cache/huggingface/hub"),
)
"""Only the downloads: the folders above these hold registry tokens."""
REGISTRY_SETTINGS = (
    *(".config/pip", ".pip", ".config/uv", ".npmrc", ".yarnrc", ".yarnrc.yml", ".condarc"),
    *(".cargo/config.toml", ".m2/settings.xml", ".config/pypoetry", ".config/go/env"),
)
MAX_LINKS = 40


def homes() -> list[Path]:
    """`$HOME` and the account's own, which may differ."""
    found = [Path.home()]
    with suppress(KeyError):
        found.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    # A service account's home may be `/` or `/usr/sbin`.
    system = (Path("/"), Path("/usr/sbin"), Path("/usr/bin"), *SYSTEM)
    return [home.resolve() for home in found if home.resolve() not in system]


@lru_cache(maxsize=1024)
def links_to(path: Path) -> tuple[Path, list[Path]]:
    """The real path, and every link that is followed on the way to it."""
    real, links, parts = Path("/"), list[Path](), list(path.parts)
    while parts and len(links) < MAX_LINKS:
        step = Path(os.path.normpath(real / parts.pop(0)))
        if step.is_symlink():
            links.append(step)
            parts[:0] = step.readlink().parts
        else:
            real = step
    return real, links


def installations(folders: Iterable[Path]) -> list[Path]:
    """What the programs in these folders need, following their links into other installations."""
    found: dict[Path, None] = {}
    pending, seen = [folder for folder in folders if folder.is_absolute()], set()
    while pending:
        folder = pending.pop()
        if folder in seen or not os.path.isdir(folder):
            continue
        seen.add(folder)
        found.update(dict.fromkeys(_installation(folder)))
        for link in _links_in(folder):
            target = link.resolve()
            found[link] = None
            if target.parent.name == "bin" or "node_modules" in target.parts:
                pending.append(target.parent)
            elif any((target.parent / name).exists() for name in ("lib", "package.json")):
                found[target.parent] = None
    return [path for path in found if not is_broad(path)]


def is_broad(path: Path) -> bool:
    """Whether showing `path` would show far more than one tool."""
    real = path.resolve()
    general = [home / name for home in homes() for name in (".local/share", ".config", ".cache")]
    return any(wide.is_relative_to(real) for wide in (*general, Path("/tmp"), Path("/var/tmp")))


def _installation(folder: Path) -> Iterator[Path]:
    yield folder
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name == "shims" or any(os.path.exists(folder.parent / m) for m in INSTALL_MARKS):
        yield folder.parent
    elif folder.name in ("bin", "sbin"):
        yield from filter(os.path.isdir, (folder.parent / name for name in BESIDE_BIN))


def _links_in(folder: Path) -> list[Path]:
    """The links that lead out of `folder`. The distribution's own never lead into a home."""
    if folder.resolve() in (Path("/usr/bin"), Path("/usr/sbin"), Path("/bin"), Path("/sbin")):
        return []
    with suppress(OSError), os.scandir(folder) as entries:
        links = [Path(e.path) for e in entries if e.is_symlink() and os.path.isfile(e.path)]
        return [link for link in links if "/" in os.readlink(link)]
    return []
