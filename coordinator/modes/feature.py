"""`feature`: tests that fail, and then the code that makes them pass."""

from shippies.plan.types import Task


def tasks(wish: str) -> list[Task]:
    return [
        Task(id="test", phase="test", split="none", prompt=wish),
        Task(id="code", phase="code", split="none", prompt=wish, needs=("test",)),
    ]
