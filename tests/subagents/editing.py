"""The reader and the editor on a real store, against a scripted model."""

from dataclasses import dataclass

from shippies.plan.types import Task
from shippies.secrets import Secrets
from shippies.store import Store
from subagents.editor import Bench, edit
from subagents.job import Job
from subagents.reader import read
from tests.subagents.scripted import CALL, scripted

SIZE = "def size(xs):\n    return xs.__len__()\n"
WHERE = ("$X.__len__()",)


@dataclass
class Edited:
    files: dict
    requests: list
    actions: list
    paid: list

    @property
    def results(self):
        """What the tools answered, as the last request has it."""
        return [m["content"] for m in self.requests[-1].messages if m["role"] == "tool"]


def job_in(root, focus=(), **step):
    """The group is the folder `yard`."""
    store = Store(root)
    commit = store.snapshot()
    files = tuple(path for path in store.tree(commit).paths if path.startswith("yard/"))
    return store, Job(
        "port:yard", Task(**{"prompt": "Use len()."} | step), commit, files, focus=focus
    )


async def no_objection(edits):
    return None


async def run_editor(root, script, *, step=None, check=no_objection, secrets=(), **settings):
    store, job = job_in(root, **step or {})
    secrets, actions = Secrets(frozenset(secrets)), []
    async with scripted(script, mask=secrets.mask, **settings) as s:
        brief = await read(job, store, s.config, secrets)
        bench = Bench(store, s.config, check, lambda summary, _: actions.append(summary))
        edits = await edit(job, brief, CALL, s.models, bench)
    return Edited({p: file.data.decode() for p, file in edits.items()}, s.requests, actions, s.paid)
