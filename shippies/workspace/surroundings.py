"""What a lease's commands see around the workspace: folders, a home and variables."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shippies.config import Config, user_config_file
from shippies.git import Git
from shippies.sandbox import Access, toolchain
from shippies.sandbox.policy import View
from shippies.sandbox.variables import inherited
from shippies.store import state_home
from shippies.workspace.interpreter import Interpreter
from shippies.workspace.slot import Slot
from shippies.workspace.survey import Original, Survey

NAMED_PATHS = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("NODE_EXTRA_CA_CERTS", "LD_LIBRARY_PATH", "NODE_PATH", "JAVA_HOME", "GOROOT", "RUSTUP_HOME"),
)
"""Variables that name what programs read in order to run."""
GIT_SETTINGS = r"^(user\.(name|email)|init\.defaultbranch|protocol\.file\.allow)$"


@dataclass(frozen=True)
class Surroundings:
    root: Path
    config: Config
    interpreter: Interpreter
    git_folder: Path
    found: Survey

    def view(
        self,
        access: Access,
        slot: Slot,
        borrowed: Mapping[str, Path],
        layered: Mapping[str, Path],
        can_layer: Callable[[Path], bool],
    ) -> View:
        hidden = [*toolchain.homes(), state_home(), user_config_file().parent.resolve()]
        hidden.append(self.git_folder)
        if access.trust == "agent":
            readable, writable = _granted(self.config.agent.read), _granted(self.config.agent.write)
            cached = []
        else:
            readable, writable = [*in_home(toolchain.TOOLS), *self._linked], []
            cached = in_home(toolchain.CACHES)
        view = View(
            access=access,
            folder=slot.tree,
            root=self.root,
            private=slot.private,
            hidden=hidden,
            readable=[*self._programs, *readable, *cached],
            writable=writable,
            cached=list(filter(can_layer, cached)),
            borrowed=borrowed,
            layered=layered,
        )
        for folder in (view.tmp, view.home, view.scratch):
            folder.mkdir(parents=True)
        if access.trust == "agent":
            link_into_home(view, [*readable, *writable])
        else:
            link_into_home(view, [*in_home(toolchain.TOOLS), *cached])
            (view.home / ".gitconfig").write_text(self._gitconfig)
        return view

    def variables(self, view: View, seen_at: Path, environment: Path | None) -> dict[str, str]:
        """`environment` is the one that `setup` made, if any."""
        variables = inherited(os.environ, view.access.trust, self.config)
        path = [self._moved(entry, seen_at) for entry in os.get_exec_path(variables)]
        prefix = environment or self.interpreter.prefix
        if environment or self.interpreter.is_environment:
            path.insert(0, str(prefix / "bin"))
        if view.access.trust != "agent" and (environment or self.interpreter.is_venv):
            # `uv run` would otherwise try to write to an environment that is read-only.
            variables |= {"VIRTUAL_ENV": str(prefix), "UV_NO_SYNC": "1"}
        if (base := self.interpreter.user_base) and any(
            entry.is_relative_to(base / "lib") for entry in self.interpreter.paths
        ):
            variables["PYTHONUSERBASE"] = str(base)
        if seen_at != self.root:
            variables["TMPDIR"] = str(view.tmp)
        return variables | {"PATH": os.pathsep.join(path), "HOME": str(view.home)}

    def _moved(self, entry: str, seen_at: Path) -> str:
        inside = Path(entry).is_relative_to(self.root)
        return str(seen_at / Path(entry).relative_to(self.root)) if inside else entry

    @cached_property
    def _programs(self) -> list[Path]:
        python = self.interpreter
        bins = [*map(Path, os.get_exec_path()), python.program.parent]
        bins += [folder / "bin" for folder in self.found.environments.values()]
        named = [
            Path(p) for name in NAMED_PATHS for p in os.environ.get(name, "").split(os.pathsep)
        ]
        paths = [p for p in (python.prefix, *python.paths, *named) if p.is_absolute()]
        return [*toolchain.installations(bins), *(p for p in paths if not toolchain.is_broad(p))]

    @cached_property
    def _linked(self) -> list[Path]:
        """What the checkout's links lead to. A link that a step made opens nothing."""

        def targets(files: Mapping[str, Original]) -> list[Path]:
            links = (self.root / path for path, file in files.items() if file.is_link)
            return [link.resolve() for link in links if os.path.exists(link)]

        # Anybody may have committed a link, so none leads to a hidden folder such as `.ssh`.
        committed = [t for t in targets(self.found.tracked) if "/." not in str(t)]
        return [t for t in (*committed, *targets(self.found.ignored)) if not toolchain.is_broad(t)]

    @cached_property
    def _gitconfig(self) -> str:
        """Enough for tests that commit in repositories of their own."""
        entries = Git(self.root).fields("config", "-z", "--get-regexp", GIT_SETTINGS, ok=(0, 1))
        lines = []
        for name, _, value in (entry.partition("\n") for entry in entries):
            section, _, key = name.rpartition(".")
            quoted = value.replace("\\", "\\\\").replace('"', '\\"')
            lines.append(f'[{section}]\n{key} = "{quoted}"\n')
        return "".join(lines)


def link_into_home(view: View, paths: Iterable[Path]) -> None:
    """Let `~/x` lead to what the user has there. Parents go first, and cover their children."""
    linked: list[Path] = []
    for path in sorted(paths):
        if Path.home() in path.parents and not any(map(path.is_relative_to, linked)):
            link = view.home / path.relative_to(Path.home())
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
            linked.append(path)


def in_home(names: Iterable[str]) -> list[Path]:
    return _granted(f"~/{name}" for name in names)


def _granted(names: Iterable[str]) -> list[Path]:
    paths = (Path.home() / os.path.expanduser(name) for name in names)
    return list(filter(os.path.exists, paths))
