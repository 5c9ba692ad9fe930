"""Running one test command in a workspace, with the probe inside it."""

import re
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

import anyio

from shippies.suite.part import Part, Settings
from shippies.suite.probe.wire import PLUGIN, pack
from shippies.suite.transcript import Transcript
from shippies.tree import EXECUTABLE, File
from shippies.workspace import Workspace

PROBE = Path(__file__).with_name("probe")
POLL_SECONDS = 0.2
INJECT = f"""\
unset SHIPPIES_INSIDE_TESTS
export PYTHONPATH="$SHIPPIES_PROBE${{PYTHONPATH:+:$PYTHONPATH}}"
export PYTEST_PLUGINS="{PLUGIN}${{PYTEST_PLUGINS:+,$PYTEST_PLUGINS}}"
"""
INSIST = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS "{} PATH="$SHIPPIES_PROBE/bin:$PATH"\n'
"""For a script that replaces PYTHONPATH. The option serves pytest 8.4 on, the shims any pytest."""
SHIM = """\
#!/bin/sh
PATH=${PATH%%"$SHIPPIES_PROBE/bin:"*}${PATH#*"$SHIPPIES_PROBE/bin:"}
PYTHONPATH="$SHIPPIES_PROBE${PYTHONPATH:+:$PYTHONPATH}" exec "${0##*/}" "$@"
"""
KEPT = {"PYTHONPATH": '"$SHIPPIES_PROBE":', "PYTEST_PLUGINS": f"{PLUGIN},"}


def keeping_probe(command: str) -> str:
    """The command, with our entry put in front wherever it sets a variable that brings us in."""

    def keep(found: re.Match[str]) -> str:
        ours = KEPT[found[1]]
        return f"{found[1]}={ours[:-1] if found[2] is not None else ours}"

    return re.sub(r"""(?<![\w{])(PYTHONPATH|PYTEST_PLUGINS)=(""|''|(?=[\s;]|$))?""", keep, command)


async def launch(part: Part, workspace: Workspace, *, slot: int, timeout: float) -> None:
    """Fill `part` in, its transcript as the tests run."""
    folder = Path(tempfile.mkdtemp(dir=workspace.scratch))
    settings, script = {**part.settings, "root": [str(workspace.root)]}, INJECT
    if part.insistent:
        option = shlex.join(["-o", f"pythonpath={shlex.quote(str(folder))}"])
        settings["by_option"] = [option]
        script += INSIST.format(shlex.quote(option))
        _install_shims(folder / "bin")
    _install_probe(folder, settings)
    script += keeping_probe(part.command.text)
    variables = {
        "SHIPPIES_PROBE": str(folder),
        "SHIPPIES_PYTHON": str(workspace.python),
        "SHIPPIES_SLOT": str(slot),
    }
    # Opened first, so that no test can put a link or a pipe in its place.
    with (folder / "records").open("x+b") as records:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_follow, part.told, records)
            part.finished = await workspace.run(script, env=variables, timeout=timeout)
            tasks.cancel_scope.cancel()
        part.told.read(records)


def _install_probe(folder: Path, settings: Settings) -> None:
    package = folder / PLUGIN.partition(".")[0]
    package.mkdir()
    for source in PROBE.glob("*.py"):
        shutil.copyfile(source, package / source.name)
    (package / "startup.py").rename(folder / "sitecustomize.py")
    lines = [pack(name, *values) for name, values in settings.items()]
    (folder / "settings").write_bytes(b"".join(lines))


def _install_shims(folder: Path) -> None:
    for name in ("pytest", "python", "python3", "coverage"):
        File(SHIM.encode(), EXECUTABLE).write(folder / name)


async def _follow(told: Transcript, records: BinaryIO) -> None:
    while True:
        await anyio.sleep(POLL_SECONDS)
        told.read(records)
