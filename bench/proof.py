"""How often `optimize`'s proof is wrong: unchanged programs accepted, and gains of 20% missed.

    python -m bench.proof [--trials 100]

Each trial is the product's own clock, alternation and stopping rule on two real processes, without
the sandbox. The programs are far shorter than a real benchmark, which makes the noise worse.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import anyio

from shippies import process
from shippies.measure.clock import Clock, Ran, clocked
from shippies.measure.pairs import is_faster, ratio_of
from shippies.measure.timing import alternate

SECONDS = 0.025
GAINS = {"unchanged": 1.0, "20% faster": 1.2}


def cpu(whose: int) -> float:
    return sum(resource.getrusage(whose)[:2])


def program(steps: int) -> list[str]:
    return ["bash", "-c", clocked(f"awk 'BEGIN {{ for (i = 0; i < {steps}; i++) s += i % 7 }}'")]


async def run(steps: int, limit: float) -> Ran:
    argv, clock = program(steps), Clock()
    done = await process.run(argv, cwd=Path(), env=os.environ, timeout=limit, watch=clock.watch)
    return clock.read(done)


def calibrate() -> tuple[int, int]:
    """The steps of a program, and the steps that starting it is worth."""
    costs = []
    for steps in (0, 1_000_000):
        spent = cpu(resource.RUSAGE_CHILDREN)
        for _ in range(20):
            subprocess.run(program(steps), capture_output=True, check=True)
        costs.append((cpu(resource.RUSAGE_CHILDREN) - spent) / 20)
    rate = 1_000_000 / (costs[1] - costs[0])
    return round(SECONDS * rate), round(costs[0] * rate)


async def measure(trials: int, beside: str, steps: int, start: int) -> None:
    for name, gain in GAINS.items():
        accepted, pairs, ratios, loads = 0, [], [], []
        for _ in range(trials):
            old, new = partial(run, round(steps * gain) - start), partial(run, steps - start)
            answer, before, after = await alternate(old, new, is_faster)
            accepted += bool(answer)
            pairs.append(len(before))
            ratios.append(ratio_of(*([r.seconds for r in side] for side in (before, after)))[0])
            loads.append(os.getloadavg()[0])
        print(
            f"| {beside} | {name} | {accepted} of {trials} | {statistics.median(ratios):.3f} "
            f"| {statistics.median(pairs):.0f} | {max(pairs)} | {statistics.fmean(loads):.1f} |",
            flush=True,
        )


@contextmanager
def busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


async def main(trials: int) -> None:
    steps, start = calibrate()
    print("| beside | program | accepted | median ratio | median pairs | most pairs | load |")
    print("|---|---|---|---|---|---|---|")
    for beside, neighbour in (("nothing of ours", nullcontext), ("a busy process", busy)):
        with neighbour():
            await measure(trials, beside, steps, start)
    print(f"\nCPU: {cpu(resource.RUSAGE_SELF) + cpu(resource.RUSAGE_CHILDREN):.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    anyio.run(main, parser.parse_args().trials)
