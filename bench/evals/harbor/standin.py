"""A Harbor environment made of bubblewrap, to validate our own tasks where there is no Docker.

This machine's system folders and Python stand for the image, and the Dockerfile's other lines are
carried out. It shares the network, so it is no place for an agent that is not trusted.
"""

import asyncio
import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt")


class Bubblewrap(BaseEnvironment):
    def __init__(self, *arguments, python: str, cache: str, **options) -> None:
        """`python` is an installation's prefix. `cache` keeps what trials would install alike."""
        super().__init__(*arguments, **options)
        self._python, self._cache, self._cwd = python, Path(cache), "/"

    @staticmethod
    def type() -> str:
        return "bubblewrap"

    def _validate_definition(self) -> None:
        text = (self.environment_dir / "Dockerfile").read_text()
        self._lines = [line.split(" ", 1) for line in text.splitlines()]

    async def start(self, force_build: bool) -> None:
        self._root = Path(tempfile.mkdtemp(dir=self._cache))
        (self._cache / "agent").mkdir(exist_ok=True)
        for folder in ("root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self._root / folder).mkdir(parents=True)
        base, layer = self._lines[:2], self._cache / _digest(self._lines[:2])
        if layer.exists():
            shutil.copytree(layer, self._root, symlinks=True, dirs_exist_ok=True)
        else:
            await self._build(base)
            shutil.copytree(self._root, layer, symlinks=True)
        await self._build(self._lines[2:])

    async def _build(self, lines: list[list[str]]) -> None:
        for line in lines:
            match line:
                case ["FROM", image]:
                    await self._run(f"python -V | grep -F ' {image.removeprefix('python:')}.'")
                case ["RUN", command]:
                    await self._run(command)
                case ["WORKDIR", folder]:
                    self._cwd = folder
                    self._outside(folder).mkdir(parents=True, exist_ok=True)
                case ["COPY", paths]:
                    source, target = paths.split()
                    _copy(self.environment_dir / source, self._outside(target))
                case _:
                    raise ValueError(f"The stand-in does not know {line[0]}.")

    async def _run(self, command: str) -> None:
        if (done := await self.exec(command)).return_code:
            raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")

    async def stop(self, delete: bool) -> None:
        shutil.rmtree(self._root)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None) -> ExecResult:
        argv = ["bwrap", "--unshare-user", "--unshare-pid", "--die-with-parent"]
        argv += ["--bind", self._root, "/", "--proc", "/proc", "--dev", "/dev"]
        argv += ["--bind", self._cache / "agent", "/installed-agent"]
        for folder in (*SYSTEM, self._python):
            argv += ["--ro-bind-try", folder, folder]
        argv += ["--chdir", cwd or self._cwd, "bash", "-c", command]
        variables = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
        variables |= {"PATH": f"{self._python}/bin:/usr/bin:/bin", "HOME": "/root"}
        pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            *argv, env=variables | (self._merge_env(env) or {}), **pipes
        )
        try:
            output = await asyncio.wait_for(process.communicate(), timeout_sec)
        finally:
            if process.returncode is None:
                process.kill()
        stdout, stderr = (data.decode(errors="replace") for data in output)
        return ExecResult(stdout=stdout, stderr=stderr, return_code=process.returncode)

    def _outside(self, path: str) -> Path:
        inside = Path(self._cwd, path)
        if inside.is_relative_to("/installed-agent"):
            return self._cache / "agent" / inside.relative_to("/installed-agent")
        return self._root / inside.relative_to("/")

    async def upload_file(self, source_path, target_path) -> None:
        _copy(Path(source_path), self._outside(target_path))

    async def upload_dir(self, source_dir, target_dir) -> None:
        _copy(Path(source_dir), self._outside(target_dir))

    async def download_file(self, source_path, target_path) -> None:
        _copy(self._outside(source_path), Path(target_path))

    async def download_dir(self, source_dir, target_dir) -> None:
        _copy(self._outside(source_dir), Path(target_dir))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def _digest(lines: list[list[str]]) -> str:
    return hashlib.sha256(str(lines).encode()).hexdigest()[:16]
