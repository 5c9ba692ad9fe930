"""Bring faults upon the installed command, and check from outside what survives.

The editor is scripted, so this says nothing of any model. It needs Linux with bubblewrap and
Landlock, curl, `unshare` for the part `disk`, and `temporal` for the part `worker`.
"""

import argparse
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from bench.faults import controls, disk, kills, processes, rivals, services, suites
from bench.faults.checks import KINDS, Case

SEEDED = {
    "run": (kills.run, 40),
    "resume": (kills.resume, 30),
    "apply": (kills.apply, 50),
    "branch": (kills.branch, 30),
    "undo": (kills.undo, 50),
    "clean": (kills.clean, 10),
    "disk": (disk.cases, 40),
    "rivals": (rivals.cases, 20),
    "flaky": (suites.flaky, 12),
}
"""With the number of cases."""
FIXED = {
    "model": services.model,
    "language-server": services.language_server,
    "worker": services.worker,
    "unruly": suites.unruly,
}
PARTS = [*SEEDED, *FIXED, "controls"]


def cases_of(part: str, seed: int, scale: float) -> Iterable[Case]:
    chance = random.Random(f"{seed} {part}")
    if part in FIXED:
        return FIXED[part](chance)
    cases, count = SEEDED[part]
    return cases(round(count * scale), chance)


def tell(case: Case) -> Case:
    facts = filter(None, [case.fault, case.isolation, case.moment, case.stage])
    problems = "".join(f"\n    {kind}: {seen}" for kind, seen in case.problems)
    print("FAIL" if problems else "ok  ", "; ".join(facts) + problems, file=sys.stderr, flush=True)
    return case


def spread(cases: Sequence[Case], by: Callable[[Case], str]) -> str:
    counts = Counter(filter(None, map(by, cases)))
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


def summarise(cases: Sequence[Case]) -> None:
    by_fault = defaultdict(list)
    for case in cases:
        by_fault[case.fault].append(case)
    print(f"| fault | cases | {' | '.join(KINDS)} | isolation | where they fell |")
    print("|---" * (len(KINDS) + 4) + "|")
    for fault, some in by_fault.items():
        counts = [sum(kind in dict(case.problems) for case in some) for kind in KINDS]
        spreads = [spread(some, lambda c: c.isolation), spread(some, lambda c: c.stage)]
        print("|", " | ".join(map(str, [fault, len(some), *counts, *spreads])), "|")
    print(f"\nMoments by module: {spread(cases, lambda case: case.moment.partition(':')[0])}\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the number of cases")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    if "disk" in options.parts:
        disk.enter_namespace()
    processes.mark()
    try:
        parts = (part for part in options.parts if part != "controls")
        cases = [tell(c) for part in parts for c in cases_of(part, options.seed, options.scale)]
        if cases:
            summarise(cases)
        checked = list(controls.caught()) if "controls" in options.parts else []
    finally:
        processes.kill_all()
    for done, kind, caught in checked:
        print(f"- Control, {done}: {'caught' if caught else 'MISSED'} as {kind}")
    sys.exit(any(case.problems for case in cases) or not all(caught for *_, caught in checked))


if __name__ == "__main__":
    main()
