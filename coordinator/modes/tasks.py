"""The tasks of `fix` and `feature`. Their phases give them their rules."""

from shippies.plan.types import Task


def fix_tasks() -> list[Task]:
    prompt = "Make the failing tests pass."
    return [Task(id="fix", phase="fix", split="none", optional=True, prompt=prompt)]


def feature_tasks(wish: str) -> list[Task]:
    """Tests that fail, and then the code that makes them pass."""
    return [
        Task(id="test", phase="test", split="none", prompt=wish),
        Task(id="code", phase="code", split="none", prompt=wish, needs=("test",)),
    ]
