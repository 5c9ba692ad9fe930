"""What an editor is shown of the tests that it must make pass."""

from shippies.guards.code import text_of
from shippies.guards.outcomes import Outcomes, failures, file_of
from shippies.tree import Tree
from subagents.excerpts import clipped, fenced

LONGEST_TEST = 6000
MOST_FILES = 3


def evidence(failing: Outcomes, tree: Tree) -> str:
    """A traceback quotes its test, but a file that failed to load must be shown."""
    found = failures(failing)
    if not found:
        return ""
    unloaded = [test for test in failing if test == file_of(test) and test in tree][:MOST_FILES]
    shown = [
        f"{path}:\n{fenced(clipped(text_of(data), LONGEST_TEST))}"
        for path, data in tree.read_many(unloaded).items()
    ]
    return "\n\n".join([*shown, f"These tests must come to pass:\n{found.reason}"])
