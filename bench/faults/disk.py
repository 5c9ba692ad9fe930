"""The store's disk, or the checkout's, fills up at a seeded moment. Each is a small tmpfs."""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.faults import checks, kills, shop
from bench.faults.checks import Case, checkout_is, exited, none_left
from bench.faults.moments import Held, moments
from bench.faults.scene import ISOLATIONS, RUN, Ended, Scene, scene_of

SIZE, PAGE = 24 * 2**20, 4096
APART = "FAULTS_IN_OWN_NAMESPACE"


def enter_namespace() -> None:
    """Start again where our mounts are ours alone, and end with us."""
    if APART not in os.environ:
        as_root = ["--map-root-user"] if os.getuid() else []
        os.environ[APART] = "1"
        os.execvp("unshare", ["unshare", "--mount", *as_root, *sys.orig_argv])


@contextmanager
def small(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "small", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk: Path, pages_left: int) -> Iterator[None]:
    assert disk.is_mount()
    with (disk / "filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            for _ in range(SIZE // 2**20 + 1):
                filler.write(bytes(2**20))
        filler.truncate(max(0, filler.tell() - pages_left * PAGE))
    yield
    (disk / "filler").unlink()


def starved(held: Held, disk: Path, chance: random.Random) -> Ended:
    with full(disk, chance.choice([0, 0, 1, 4, 16])):
        held.release()
        return held.command.end()


def runs(count: int, chance: random.Random) -> Iterator[Case]:
    for isolation in ISOLATIONS:
        with scene_of(isolation) as scene, small(scene.state):
            for held in moments(scene, RUN, count // 2, chance):
                ended = starved(held, scene.state, chance)
                problems = [*exited(ended, 0, 3), *checks.recovers(scene)]
                fault = "`run`: the store's disk full"
                yield Case(fault, isolation, problems, str(held), f"exit {ended.code}")


def writes(count: int, chance: random.Random) -> Iterator[Case]:
    for command in ("apply", "undo"):
        with scene_of(ISOLATIONS[0]) as scene:
            kills.finish(scene, applied=command == "undo")
            old, new = (shop.BEFORE, shop.AFTER)[:: 1 if command == "apply" else -1]
            # A refusal says that nothing changed. An ERROR says that the journal took no record.
            allowed = {0: [new], 2: [old], 3: [old, new]}
            for name, disk in (("checkout", scene.work), ("store", scene.state)):
                with small(disk):
                    for held in moments(scene, (command,), count // 4, chance):
                        ended = starved(held, disk, chance)
                        problems = [*exited(ended, *allowed), *none_left()]
                        problems += checkout_is(scene, *allowed.get(ended.code, [old]))
                        problems += kills.goes_either_way(scene, chance)
                        fault = f"`{command}`: the {name}'s disk full"
                        yield Case(fault, "", problems, str(held), f"exit {ended.code}")


def branches(count: int, chance: random.Random) -> Iterator[Case]:
    with scene_of(ISOLATIONS[0]) as scene:
        kills.finish(scene)
        with small(scene.work):
            for held in moments(scene, kills.TO_BRANCH, count, chance):
                ended = starved(held, scene.work, chance)
                problems = [*exited(ended, 0, 2), *kills.branch_recovers(scene)]
                fault = "`apply --branch`: the checkout's disk full"
                yield Case(fault, "", problems, str(held), f"exit {ended.code}")
        with small(scene.state):
            yield _clean(scene)


def _clean(scene: Scene) -> Case:
    scene.restore()
    with full(scene.state, 0):
        ended = scene("clean")
    problems = [*exited(ended, 0), *exited(scene("apply"), 0), *checkout_is(scene, shop.AFTER)]
    return Case("`clean`: the store's disk full", "", problems)


def cases(count: int, chance: random.Random) -> Iterator[Case]:
    yield from runs(count * 3 // 10, chance)
    yield from writes(count * 6 // 10, chance)
    yield from branches(count // 10, chance)
