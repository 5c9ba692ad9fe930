"""Seeded moments of a command's work, and holding the command at one. See `hook/`."""

import math
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.faults.processes import comes_true
from bench.faults.scene import PATIENCE, Command, Scene

HOOK = Path(__file__).with_name("hook")


@dataclass(frozen=True)
class Held:
    command: Command
    place: str
    """The module and function."""
    nth: int
    folder: Path

    def release(self) -> None:
        (self.folder / "go").touch()

    def __str__(self) -> str:
        return f"{self.place} #{self.nth}"


def moments(scene: Scene, args: Sequence[str], count: int, chance: random.Random) -> Iterator[Held]:
    """Each time from the saved scene. A function that acts n times is chosen √n times as often."""
    if not count:
        return
    rehearsal = _start(scene, args, "", 0)
    ended = rehearsal.command.end()
    assert ended.code in (0, 1), ended.output
    passed = Counter(sorted((rehearsal.folder / "passed").read_text().split()))
    while count:
        [place] = chance.choices(list(passed), map(math.sqrt, passed.values()))
        held = _start(scene, args, place, chance.randint(1, passed[place]))
        if _is_reached(held):
            count -= 1
            yield held
        else:
            held.command.end()  # Groups were batched otherwise, so this moment never came.


def _start(scene: Scene, args: Sequence[str], place: str, nth: int) -> Held:
    scene.restore()
    folder = Path(tempfile.mkdtemp(dir=scene.folder))
    (folder / "passed").touch()
    command = scene.start(*args, PYTHONPATH=str(HOOK), FAULT_MOMENT=f"{folder}\n{place}\n{nth}")
    return Held(command, place, nth, folder)


def _is_reached(held: Held) -> bool:
    passed = held.folder / "passed"
    comes_true(lambda: passed.stat().st_size or held.command.poll() is not None, PATIENCE)
    return bool(passed.stat().st_size)
