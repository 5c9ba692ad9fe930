"""Do on purpose what each check is there to catch. A check that stays silent is worth nothing."""

import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing

from bench.faults import checks, kills, shop
from bench.faults.checks import DAMAGED, FALSE, LEFT, LOST, Problems
from bench.faults.scene import ISOLATIONS, RUN, Scene, scene_of


def forget_the_groups(scene: Scene) -> Problems:
    finished, paid = scene.finished, scene.paid
    with closing(sqlite3.connect(next(scene.state.rglob("journal.sqlite")))) as journal, journal:
        journal.execute("DELETE FROM events WHERE type IN ('Worked', 'Judged')")
    scene("resume")
    return checks.paid_once(finished, paid, scene.paid)


def lose_the_objects(scene: Scene) -> Problems:
    subprocess.run(["git", "prune"], cwd=next(scene.state.glob("runs/*/git")), check=True)
    return checks.recovers(scene)


def write_one_file(scene: Scene) -> Problems:
    shop.write(scene.root, {"lib/label1.py": shop.AFTER["lib/label1.py"]})
    return checks.checkout_is(scene, shop.BEFORE, shop.AFTER)


def revert_the_owners_edit(scene: Scene) -> Problems:
    shop.write(scene.root, {"README.md": shop.COMMITTED["README.md"]})
    return checks.checkout_is(scene, shop.BEFORE)


def leave_a_folder(scene: Scene) -> Problems:
    (scene.root / "new").mkdir()
    return checks.checkout_is(scene, shop.BEFORE)


def leave_a_lock(scene: Scene) -> Problems:
    (scene.root / ".git/index.lock").touch()
    return checks.checkout_is(scene, shop.BEFORE)


def branch_without_the_change(scene: Scene) -> Problems:
    subprocess.run(["git", "branch", checks.BRANCH], cwd=scene.root, check=True)
    return checks.branch_is(scene, None, kills.ON_BRANCH)


def blind_the_gate(scene: Scene) -> Problems:
    scene.plan([*shop.MECHANICAL, shop.BREAKING], tests="true")
    return checks.delivers(scene, scene(*RUN), 0, shop.changed(shop.BEFORE, ported=False))


def start_a_daemon(_: Scene) -> Problems:
    subprocess.run("setsid env -i sleep 600 &", shell=True, check=True)
    return checks.none_left(seconds=1)


CONTROLS = {
    forget_the_groups: LOST,
    lose_the_objects: LOST,
    write_one_file: DAMAGED,
    revert_the_owners_edit: DAMAGED,
    leave_a_folder: DAMAGED,
    leave_a_lock: DAMAGED,
    branch_without_the_change: DAMAGED,
    blind_the_gate: FALSE,
    start_a_daemon: LEFT,
}


def caught() -> Iterator[tuple[str, str, bool]]:
    """What was done, the check that must object, and whether it did."""
    with scene_of(ISOLATIONS[0]) as scene:
        kills.finish(scene)
        for control, kind in CONTROLS.items():
            scene.restore()
            yield control.__name__.replace("_", " "), kind, kind in dict(control(scene))
