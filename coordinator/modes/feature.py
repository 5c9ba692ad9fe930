"""`feature`: tests that fail, and then the code that makes them pass."""

from shippies.plan.types import Task

TEST = """\
Write tests for what is described below, in a new file, and write none of the code yet. \
They must fail now, only because that code is missing, and pass once it is there."""
CODE = """\
Write the code that is described below. Its tests are written already: make them pass."""


def tasks(wish: str) -> list[Task]:
    return [
        Task(id="test", phase="test", split="none", prompt=f"{TEST}\n\n{wish}"),
        Task(id="code", phase="code", split="none", prompt=f"{CODE}\n\n{wish}", needs=("test",)),
    ]
