"""For a task with a phase: the tests that must come to pass, and where to look first."""

import re
from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher

from shippies.guards.outcomes import Outcomes, failures
from shippies.results import file_of
from shippies.source import line_at, text_of
from shippies.tree import Tree
from subagents.excerpts import clipped, fenced
from subagents.job import Job
from subagents.outline import lines_of

LONGEST_TEST = 6000
MOST_FILES, MOST_PLACES, MOST_NAMESAKES = 3, 8, 2
FAILURES = "These tests must come to pass:"
DEFINITION = re.compile(r"\b(?:def|class|function|func|fn|struct) +(\w+)")

Focus = tuple[tuple[str, int], ...]


def evidence(failing: Outcomes, tree: Tree) -> str:
    """A traceback quotes its test, but a file that failed to load must be shown."""
    found = failures(failing)
    if not found:
        return ""
    unloaded = [test for test in failing if test in tree][:MOST_FILES]
    shown = [
        f"{path}:\n{fenced(clipped(text_of(data), LONGEST_TEST))}"
        for path, data in tree.read_many(unloaded).items()
    ]
    return "\n\n".join([*shown, f"{FAILURES}\n{found.reason}"])


def named_places(job: Job, tree: Tree, texts: Mapping[str, str]) -> Focus:
    """The definitions that the task or its tests name. A name that many have says nothing."""
    tests = tree.read_many({file_of(test) for test in job.tests if file_of(test) in tree})
    words = re.findall(r"\w+", " ".join([job.step.prompt, *map(text_of, tests.values())]))
    wanted, places = dict.fromkeys(words), defaultdict(list)
    for path, text in texts.items():
        for found in DEFINITION.finditer(text):
            if found[1] in wanted:
                places[found[1]].append((path, line_at(text, found.start())))
    rare = (places[word] for word in wanted if len(places[word]) <= MOST_NAMESAKES)
    return tuple(place for some in rare for place in some)[:MOST_PLACES]


def followed(focus: Focus, before: Tree, after: Tree) -> Focus:
    """The same places, where edits have moved them."""

    def moved(path: str, line: int) -> int:
        if before.edits.get(path) == after.edits.get(path):
            return line
        old, new = (lines_of(text_of(tree.read(path))) for tree in (before, after))
        for _, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
            if start < line <= stop:
                return max(1, min(new_start + line - start, new_stop))
        return line

    return tuple((path, moved(path, line)) for path, line in focus if path in after)
