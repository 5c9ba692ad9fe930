"""Running one test command in a workspace, with the probe inside it."""

import shlex
from typing import BinaryIO

import anyio

from shippies.suite.injection import PROBE, installed, keeping, probe_files, variables, with_probe
from shippies.suite.part import Part
from shippies.suite.probe.wire import PLUGIN, pack
from shippies.suite.transcript import Transcript
from shippies.tree import EXECUTABLE, File
from shippies.workspace import Workspace

POLL_SECONDS = 0.2
INJECT = f"""\
unset SHIPPIES_INSIDE_TESTS
export PYTEST_PLUGINS="{PLUGIN}${{PYTEST_PLUGINS:+,$PYTEST_PLUGINS}}"
"""
INSIST = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS "{} PATH="$SHIPPIES_PROBE/bin:$PATH"\n'
"""For a script that replaces PYTHONPATH. The option serves pytest 8.4 on, the shims any pytest."""
SHIM = """\
#!/bin/sh
PATH=${PATH%%"$SHIPPIES_PROBE/bin:"*}${PATH#*"$SHIPPIES_PROBE/bin:"}
PYTHONPATH="$SHIPPIES_PROBE${PYTHONPATH:+:$PYTHONPATH}" exec "${0##*/}" "$@"
"""


async def launch(part: Part, workspace: Workspace, *, slot: int, timeout: float) -> None:
    """Fill `part` in, its transcript as the tests run."""
    with installed(workspace, probe_files(PROBE, at_start=True)) as (folder, records):
        settings, script = {**part.settings, "root": [str(workspace.root)]}, INJECT
        if part.insistent:
            option = shlex.join(["-o", f"pythonpath={shlex.quote(str(folder))}"])
            settings["by_option"] = [option]
            script += INSIST.format(shlex.quote(option))
            for name in ("pytest", "python", "python3", "coverage"):
                File(SHIM.encode(), EXECUTABLE).write(folder / "bin" / name)
        (folder / "settings").write_bytes(b"".join(pack(k, *v) for k, v in settings.items()))
        script += with_probe(keeping(part.command.text, "PYTEST_PLUGINS", PLUGIN, ","))
        env = variables(workspace, folder) | {"SHIPPIES_SLOT": str(slot)}
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_follow, part.told, records)
            part.finished = await workspace.run(script, env=env, timeout=timeout)
            tasks.cancel_scope.cancel()
        part.told.read(records)


async def _follow(told: Transcript, records: BinaryIO) -> None:
    while True:
        await anyio.sleep(POLL_SECONDS)
        told.read(records)
