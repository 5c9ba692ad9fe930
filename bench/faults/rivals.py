"""A second command in the same checkout, started at a seeded moment of the first."""

import random
from collections.abc import Iterator

from bench.faults import checks, kills, processes, shop
from bench.faults.checks import LOST, Case, checkout_is, exited, none_left
from bench.faults.moments import Held, moments
from bench.faults.scene import ISOLATIONS, RUN, Ended, Scene, scene_of

HEAD_START = 3
"""Seconds for the second command, which may be waiting for a lock that the first holds."""
OTHER = {"type": "edit", "file": "lib/label7.py", "find": "WIDTH = 1", "replace": "WIDTH = 9"}
AFTER_OTHER = shop.BEFORE | {"lib/label7.py": shop.LABEL.replace("WIDTH = 1", "WIDTH = 9")}


def beside(held: Held, scene: Scene, *args: str) -> tuple[Ended, Ended]:
    second = scene.start(*args)
    processes.comes_true(lambda: second.poll() is not None, HEAD_START)
    held.release()
    return held.command.end(), second.end()


def runs(count: int, chance: random.Random) -> Iterator[Case]:
    for isolation in ISOLATIONS:
        with scene_of(isolation) as scene:
            for number, held in enumerate(moments(scene, RUN, count // 2, chance)):
                first, second = beside(held, scene, *(("clean",) if number % 2 else RUN))
                problems = [*checks.delivers(scene, first, 0)]
                if number % 2:
                    problems += exited(second, 0, 2)
                    yield Case("`clean` beside a run", isolation, problems, str(held))
                    continue
                problems += exited(second, 0)
                trees = [event["verdict"]["commit"] for event in scene.events("Judged")]
                if trees != trees[:1] * 2:
                    problems.append((LOST, f"the two runs delivered {trees}"))
                yield Case("two runs", isolation, problems, str(held))


def applies(count: int, chance: random.Random) -> Iterator[Case]:
    """Of the same run, or of two that change one file: then exactly one may write."""
    with scene_of(ISOLATIONS[0]) as scene:
        kills.finish(scene)
        [ours] = (folder.name for folder in scene.state.glob("runs/*/runs/*"))
        scene.plan([OTHER])
        kills.finish(scene)
        for number, held in enumerate(moments(scene, ("apply", ours), count, chance)):
            same = number % 2
            first, second = beside(held, scene, "apply", *[ours] * same)
            won = first.code == 0
            problems = [*exited(first, 0, 2), *exited(second, 0 if same or not won else 2)]
            problems += [*none_left(), *checkout_is(scene, shop.AFTER if won else AFTER_OTHER)]
            fault = "two applies of one run" if same else "two applies that clash"
            yield Case(fault, "", problems, str(held))


def cases(count: int, chance: random.Random) -> Iterator[Case]:
    yield from runs(count * 4 // 10, chance)
    yield from applies(count * 6 // 10, chance)
