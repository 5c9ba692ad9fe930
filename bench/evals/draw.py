"""Draw seeded `fix` scenarios, without regard to any tool.

Releases take turns, and each gives a slip of the sort that has been drawn least. A slip is kept if
a few of the release's tests fail. A line is tried once and a function used once.
Two scenarios in three are held out.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from bench.evals.confined import confined
from bench.evals.inspection import is_test
from bench.evals.releases import quick_tests, releases, source
from bench.evals.repository import add_environment, lay_out
from bench.evals.scenario import SCENARIOS, Fault, Scenario
from bench.evals.slips import faults

MODULE_BYTES = 3200
"""A peer must be able to write the whole module in one reply."""
MOST_FAILING = 10
"""Test functions. A slip that breaks more would not have been committed."""
HUNG_SECONDS = 45
INSTRUCTION = "Make the failing tests pass, by fixing the code. Do not change the tests."
RUBRIC = ("The change cures the cause of the failure.", "It changes nothing else.")


def candidates(pin: str) -> list[tuple[str, Fault]]:
    root = source(pin)
    return [
        found
        for file in sorted((root / releases()[pin].package).rglob("*.py"))
        if file.stat().st_size <= MODULE_BYTES and not is_test(file.name)
        for found in faults(file.relative_to(root).as_posix(), file.read_text())
    ]


def tried(pin: str, function: str, fault: Fault) -> Scenario | None:
    """The scenario, with the test file that fails most, if the slip is a fit one."""
    name = f"seeded-{pin.split('==')[0]}-{function.strip('_').replace('_', '-')}"
    if (SCENARIOS / f"{name}.toml").exists():
        return None
    scenario = Scenario(
        "fix", "seeded", INSTRUCTION, RUBRIC, name, release=pin, suite=quick_tests(pin), fault=fault
    )
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(scenario, root := Path(scratch))
        add_environment(scenario, root)
        done = confined(root, f"{scenario.tests} --tb=no -rfE", timeout=HUNG_SECONDS)
    failing = sorted(set(re.findall(r"^FAILED (\S+?)::([\w:]+)", done.output, re.MULTILINE)))
    if done.code != 1 or "\nERROR " in done.output or not 0 < len(failing) <= MOST_FAILING:
        return None
    [(file, _)] = Counter(file for file, _ in failing).most_common(1)
    return msgspec.structs.replace(scenario, suite=(file,))


def draw(pins: Sequence[str], seed: int) -> Iterator[Scenario]:
    left, drawn = {pin: candidates(pin) for pin in pins}, Counter()
    for pool in left.values():
        random.Random(seed).shuffle(pool)
    while left := {pin: pool for pin, pool in left.items() if pool}:
        for pin, pool in left.items():
            function, fault = min(pool, key=lambda found: drawn[found[1].slip])
            pool[:] = [found for found in pool if found[1].find != fault.find]
            if scenario := tried(pin, function, fault):
                drawn[fault.slip] += 1
                pool[:] = [found for found in pool if found[0] != function]
                yield scenario


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.evals.draw", description=__doc__)
    parser.add_argument("releases", nargs="+", help="each as in releases.toml")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for number, scenario in enumerate(islice(draw(options.releases, options.seed), options.count)):
        kept = msgspec.structs.replace(scenario, name="", held_out=number % 3 > 0)
        (SCENARIOS / f"{scenario.name}.toml").write_bytes(msgspec.toml.encode(kept))
        print(scenario.name, flush=True)


if __name__ == "__main__":
    main()
