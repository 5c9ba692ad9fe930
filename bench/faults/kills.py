"""SIGKILL at seeded moments: of the command's process group, or of every process at once."""

import random
import time
from collections.abc import Iterator
from functools import partial

from bench.faults import checks, processes, shop
from bench.faults.checks import BRANCH, DAMAGED, Case, Problems, checkout_is, exited, none_left
from bench.faults.moments import Held, moments
from bench.faults.scene import ISOLATIONS, PATIENCE, RUN, Scene, scene_of

RUNS = (
    ("bubblewrap", "agent", (), 0.4),
    ("landlock", "agent", (), 0.4),
    ("landlock", "model", (), 0.1),
    ("bubblewrap", "model", (shop.BREAKING,), 0.1),
)
"""The isolation, the editor, more steps, and the share of the moments."""
TO_BRANCH = ("apply", "--branch", BRANCH)
ON_BRANCH = shop.changed(shop.COMMITTED)


def strike(held: Held, chance: random.Random, *, drift: float = 0) -> str:
    """`drift` lets it run on a little, so that it is also hit between two moments."""
    everything, seconds = chance.random() < 1 / 3, max(0, chance.uniform(-drift, drift))
    if seconds:
        held.release()
        time.sleep(seconds)
    if everything:
        processes.kill_all()
    held.command.kill_group()
    held.release()
    return "every process" if everything else "the command"


def runs(command: str, count: int, chance: random.Random) -> Iterator[Case]:
    for isolation, editor, more, share in RUNS:
        with scene_of(isolation, editor, *more) as scene:
            if command == "resume":
                interrupt(scene)
            args = RUN if command == "run" else ("resume",)
            for held in moments(scene, args, round(count * share), chance):
                whom = strike(held, chance, drift=0.2)
                problems = list(none_left())
                stage = stage_of_run(scene)
                problems += checks.recovers(scene, code=len(more))
                yield Case(f"`{command}`: {whom} killed", isolation, problems, str(held), stage)


def interrupt(scene: Scene) -> None:
    """Save the scene with a run that was killed when some of its groups had finished."""
    command = scene.start(*RUN)
    assert processes.comes_true(lambda: len(scene.server.requests) > 2, PATIENCE)
    command.kill_group()
    assert not list(none_left())
    scene.save()


def stage_of_run(scene: Scene) -> str:
    reached = {
        "after the verdict": scene.events("Judged"),
        "in the gate or the search for a culprit": scene.events("Tested"),
        "after some groups": scene.finished,
        "in the first groups": scene.paid,
        "before the first request": scene.events("Started"),
    }
    return next((stage for stage, sign in reached.items() if sign), "while the base is stored")


def finish(scene: Scene, *, applied: bool = False) -> None:
    """Save the scene with a SUCCESS."""
    for args in [RUN, ("apply",)] if applied else [RUN]:
        ended = scene(*args)
        assert ended.code == 0, ended.output
    scene.save()


def writes(command: str, count: int, chance: random.Random) -> Iterator[Case]:
    """No sandbox is involved, so one isolation serves."""
    with scene_of(ISOLATIONS[0]) as scene:
        finish(scene, applied=command == "undo")
        for held in moments(scene, (command,), count, chance):
            stage = stage_of_write(scene)
            whom = strike(held, chance)
            problems = list(none_left())
            if whom == "the command":
                problems += checkout_is(scene, shop.BEFORE, shop.AFTER)
            else:
                problems += _files_are_whole(scene)
            problems += goes_either_way(scene, chance)
            yield Case(f"`{command}`: {whom} killed", "", problems, str(held), stage)


def stage_of_write(scene: Scene) -> str:
    found = checks.files_in(scene.root)
    own = {path: text for path, text in found.items() if not path.startswith(".shippies-apply")}
    if own not in (shop.BEFORE, shop.AFTER):
        return "with some files written"
    if own == checks.files_in(scene.folder / "saved/work/shop"):
        return "before any write" if own == found else "while files are staged"
    return "with all files written"


def _files_are_whole(scene: Scene) -> Problems:
    """With no process left to finish, this is all that can hold until the next command."""
    found = checks.files_in(scene.root)
    for path in shop.BEFORE | shop.AFTER:
        if found.get(path) not in (shop.BEFORE.get(path), shop.AFTER.get(path), "a folder"):
            yield DAMAGED, f"{path} is neither old nor new"


def goes_either_way(scene: Scene, chance: random.Random) -> Problems:
    """Whichever of `apply` and `undo` comes next must end in a whole checkout."""
    if chance.random() < 0.5:
        yield from exited(scene("apply"), 0)
        yield from checkout_is(scene, shop.AFTER)
    else:
        ended = scene("undo")
        yield from exited(ended, 2 if "is not applied" in ended.output else 0)
        yield from checkout_is(scene, shop.BEFORE)


def branch(count: int, chance: random.Random) -> Iterator[Case]:
    """The owner's uncommitted work makes each branch go through the gate."""
    for isolation in ISOLATIONS:
        with scene_of(isolation) as scene:
            finish(scene)
            for held in moments(scene, TO_BRANCH, count // 2, chance):
                stage = "while commits are made" if "delivery" in held.place else "around the gate"
                fault = f"`apply --branch`: {strike(held, chance, drift=0.02)} killed"
                yield Case(fault, isolation, list(branch_recovers(scene)), str(held), stage)


def branch_recovers(scene: Scene) -> Problems:
    yield from none_left()
    yield from checkout_is(scene, shop.BEFORE)
    yield from checks.branch_is(scene, None, ON_BRANCH)
    if not checks.branch_files(scene):
        yield from exited(scene(*TO_BRANCH), 0)
        yield from checks.branch_is(scene, ON_BRANCH)


def clean(count: int, chance: random.Random) -> Iterator[Case]:
    with scene_of(ISOLATIONS[0]) as scene:
        finish(scene)
        for held in moments(scene, ("clean",), count, chance):
            whom = strike(held, chance, drift=0.02)
            problems = [*none_left(), *exited(scene("clean"), 0), *exited(scene("apply"), 0)]
            problems += checkout_is(scene, shop.AFTER)
            yield Case(f"`clean`: {whom} killed", "", problems, str(held))


run, resume = partial(runs, "run"), partial(runs, "resume")
apply, undo = partial(writes, "apply"), partial(writes, "undo")
