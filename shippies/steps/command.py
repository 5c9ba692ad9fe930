"""Shell commands that change files: the `command` step, and the plan's formatter."""

from collections.abc import Sequence
from posixpath import basename

from shippies.errors import Rejected
from shippies.sandbox import Access
from shippies.tree import LINK, Edits, Tree
from shippies.workspace import Workspace, Workspaces

TIMEOUT = 3600
OUTPUT_SHOWN = 2000
FILES_A_CALL = 1000


async def run_command(command: str, commit: str, workspaces: Workspaces, access: Access) -> Edits:
    async with workspaces.lease(commit, access) as workspace:
        await _succeed(workspace, "the command", command)
        return await workspace.capture()


def moves_in(edits: Edits, before: Tree) -> dict[str, str]:
    """A file has moved if a new one has its content or, failing that, its name."""
    removed = before.read_many(path for path, file in edits.items() if file is None)
    new = {path: file.data for path, file in edits.items() if file and path not in before}
    by_content = {data: path for path, data in new.items() if data}
    by_name = {basename(path): path for path in new}
    found = {old: by_content.get(d) or by_name.get(basename(old)) for old, d in removed.items()}
    return {old: path for old, path in found.items() if path}


async def formatted(
    command: str, parent: str, edits: Edits, workspaces: Workspaces, access: Access
) -> Edits:
    """`edits` after the formatter. What it does to other files is dropped."""
    files = [path for path, file in edits.items() if file and file.mode != LINK]
    if not command or not files:
        return edits
    arguments = [f"./{path}" if path.startswith("-") else path for path in files]
    async with workspaces.lease(workspaces.store.commit(parent, edits), access) as workspace:
        for start in range(0, len(files), FILES_A_CALL):
            batch = arguments[start : start + FILES_A_CALL]
            await _succeed(workspace, "the formatter", f'{command.rstrip()} "$@"', batch)
        tidied = await workspace.capture()
    return {path: tidied.get(path) or file for path, file in edits.items()}


async def _succeed(workspace: Workspace, what: str, command: str, args: Sequence[str] = ()) -> None:
    done = await workspace.run(command, args=args, timeout=TIMEOUT)
    if done.code != 0:
        how = f"ran for over {TIMEOUT} s" if done.code is None else f"exited with {done.code}"
        raise Rejected(f"{what} {how}:\n{done.output[-OUTPUT_SHOWN:].strip()}")
