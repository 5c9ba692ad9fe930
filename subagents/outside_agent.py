"""A shell command, such as another coding agent's CLI, as the editor. Only its diff counts."""

import os

from shippies.errors import Rejected
from shippies.sandbox import Access
from shippies.tree import Edits
from shippies.workspace import Workspaces
from subagents.job import Job

TIMEOUT = 3600
LONGEST_VARIABLE = 100_000
OUTPUT_SHOWN = 2000
UNSEEN = (
    "\nAn agent starts at the repository's root. It sees the files that git does not ignore, the "
    "programs on PATH, and what `read` under [agent] in your config grants."
)


def variables(job: Job) -> dict[str, str]:
    """What a group's commands find in their environment."""
    files = "\n".join(job.files)
    found = {"SHIPPIES_FILES": files} if len(os.fsencode(files)) <= LONGEST_VARIABLE else {}
    return found | ({"SHIPPIES_PHASE": job.step.phase} if job.step.phase else {})


async def run_agent(job: Job, brief: str, workspaces: Workspaces, setup: str) -> tuple[Edits, str]:
    """What the command changed, and the end of what it printed."""
    env = variables(job)
    if "SHIPPIES_FILES" not in env:
        brief += "\n".join(["\nAll of the group's files:", *job.files, ""])
    async with workspaces.lease(job.commit, Access("agent"), setup=setup) as workspace:
        done = await workspace.run(job.step.agent, env=env, stdin=brief, timeout=TIMEOUT)
        edits = await workspace.capture()
    output = done.output[-OUTPUT_SHOWN:].strip()
    if done.code is None:
        raise Rejected(f"the agent ran for over {TIMEOUT} s:\n{output}")
    if done.code and not edits:
        hint = UNSEEN if done.code == 127 or "No such file" in output else ""
        raise Rejected(f"the agent changed nothing, and exited with {done.code}:\n{output}{hint}")
    return edits, output
