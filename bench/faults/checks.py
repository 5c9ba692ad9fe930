"""What must hold after any fault. Each check yields what it finds amiss."""

import io
import subprocess
import tarfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.faults import processes, shop
from bench.faults.scene import JOBS, RUN, Ended, Scene
from bench.faults.shop import Files

LOST, DAMAGED, FALSE, LEFT = "lost work", "damaged checkout", "false verdict", "process left"
KINDS = (LOST, DAMAGED, FALSE, LEFT)
BRANCH = "delivered"
SECONDS_TO_END = 20

Problems = Iterator[tuple[str, str]]
"""The kind of each, and what was seen."""


@dataclass(frozen=True)
class Case:
    fault: str
    isolation: str
    problems: list[tuple[str, str]]
    moment: str = ""
    stage: str = ""
    """How far the work had come, as seen from outside."""


def files_in(root: Path) -> Files:
    """An empty folder counts as a file."""
    paths = [path for path in root.rglob("*") if path.relative_to(root).parts[0] != ".git"]
    found = {path: path.read_text() for path in paths if path.is_file()}
    found |= {path: "a folder" for path in paths if path.is_dir() and not any(path.iterdir())}
    return {str(path.relative_to(root)): text for path, text in found.items()}


def checkout_is(scene: Scene, *allowed: Files) -> Problems:
    """One of these, exactly. Of git's own files, only objects and our branch may be new."""
    found = files_in(scene.root)
    if found not in allowed:
        yield DAMAGED, f"it differs in {min((_unlike(found, a) for a in allowed), key=len)}"
    if unlike := _unlike(_git_files(scene.root), _git_files(scene.folder / "saved/work/shop")):
        yield DAMAGED, f".git differs in {unlike}"


def branch_files(scene: Scene) -> Files | None:
    made = subprocess.run(["git", "archive", BRANCH], cwd=scene.root, capture_output=True)
    if made.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(made.stdout)) as tar:
        return {m.name: tar.extractfile(m).read().decode() for m in tar if m.isfile()}


def branch_is(scene: Scene, *allowed: Files | None) -> Problems:
    if branch_files(scene) not in allowed:
        yield DAMAGED, "the branch holds another tree"
    if (fsck := subprocess.run(["git", "fsck"], cwd=scene.root, capture_output=True)).returncode:
        yield DAMAGED, f"git fsck: {fsck.stderr}"


def none_left(seconds: float = SECONDS_TO_END) -> Problems:
    if not processes.comes_true(lambda: not processes.ours(), seconds):
        yield LEFT, str(sorted(processes.ours().values()))
        processes.kill_all()


def exited(ended: Ended, *codes: int) -> Problems:
    if ended.code not in codes or "Traceback" in ended.output:
        is_verdict = ended.code in (0, 1) and "Traceback" not in ended.output
        yield FALSE if is_verdict else LOST, f"exit {ended.code}: {ended.output[-1500:]}"


def delivers(scene: Scene, ended: Ended, code: int, tree: Files = shop.AFTER) -> Problems:
    """A run ended so, left the checkout alone, and has the right tree to apply."""
    yield from exited(ended, code)
    yield from none_left()
    yield from checkout_is(scene, shop.BEFORE)
    yield from exited(scene("apply", "--accept-review"), 0)
    if unlike := _unlike(files_in(scene.root), tree):
        yield FALSE if ended.code == 0 else LOST, f"the delivered tree differs in {unlike}"


def paid_once(finished: set[str], before: Counter[str], after: Counter[str]) -> Problems:
    """Only the groups that were under way may be asked for again."""
    again = set(before) & set(after - before)
    if again & finished or len(again) > JOBS:
        yield LOST, f"{sorted(again)} were paid for again, though {sorted(finished)} had finished"


def recovers(scene: Scene, code: int = 0, tree: Files = shop.AFTER) -> Problems:
    """After a run was cut short."""
    yield from none_left()
    yield from checkout_is(scene, shop.BEFORE)
    finished, paid = scene.finished, scene.paid
    ended = scene("resume") if scene.events("Created") else scene(*RUN)
    yield from paid_once(finished, paid, scene.paid)
    yield from delivers(scene, ended, code, tree)


def _unlike(found: dict, wanted: dict) -> list[str]:
    return sorted({path for path, _ in found.items() ^ wanted.items()})


def _git_files(root: Path) -> dict[str, bytes]:
    paths = (path for path in (root / ".git").rglob("*") if path.is_file())
    found = {str(path.relative_to(root / ".git")): path for path in paths}
    ours = (name for name in found if name.startswith("objects/") or name.endswith(BRANCH))
    return {name: found[name].read_bytes() for name in found.keys() - set(ours)}
