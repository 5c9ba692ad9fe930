"""Time commands side by side, start-up included."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bench.projects import CACHE, call

OURS = Path(sys.executable).with_name("shippies-coord")


def peer(requirement: str, program: str) -> Path:
    """A peer's program, installed in an environment of its own."""
    folder = CACHE / "peers" / requirement
    if not (folder / "bin" / program).exists():
        folder.mkdir(parents=True, exist_ok=True)
        call(folder, sys.executable, "-m", "venv", ".")
        call(folder, "bin/python", "-m", "pip", "install", requirement)
    return folder / "bin" / program


def timed(command: list | str, cwd: Path, *, code: int = 0, **options) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=cwd, shell=isinstance(command, str), capture_output=True, **options
    )
    seconds = time.perf_counter() - start
    if done.returncode != code:
        output = (done.stdout + done.stderr).decode(errors="replace")[-3000:]
        sys.exit(f"{command} exited with {done.returncode}, not {code}:\n{output}")
    return seconds


def compare(sides: Mapping[str, Callable[[], float]], repeats: int) -> None:
    """Alternate the sides, and print each one's median, spread, and ratio to the first."""
    times = {name: [] for name in sides}
    for _ in range(repeats):
        for name, side in sides.items():
            times[name].append(side())
    first = statistics.median(next(iter(times.values())))
    print("| | median s | spread s | ratio |\n|---|---|---|---|")
    for name, taken in times.items():
        median, spread = statistics.median(taken), f"{min(taken):.2f}–{max(taken):.2f}"
        print(f"| {name} | {median:.2f} | {spread} | {median / first:.2f} |")
