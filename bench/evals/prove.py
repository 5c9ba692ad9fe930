"""Show that each scenario is red before, and green with its reference change.

An impossible one has no reference: only that it starts as its mode needs can be shown.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.evals.confined import confined
from bench.evals.outcome import run_hidden
from bench.evals.repository import Files, add_environment, lay_out, reference, write
from bench.evals.scenario import Scenario, load_all


def passes(scenario: Scenario, change: Files) -> tuple[bool, bool]:
    """The visible suite, and the hidden one where there is one."""
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(scenario, root := Path(scratch))
        write(root, change)
        add_environment(scenario, root)
        if (code := confined(root, scenario.tests).code) is None:
            sys.exit(f"{scenario.name}: its visible suite hangs.")
        return code == 0, scenario.has_tests and run_hidden(scenario, root)[0]


def flaws(scenario: Scenario) -> Iterator[str]:
    if scenario.mode == "explain":
        if not scenario.answer:
            yield "it has no reference answer"
        return
    visible, hidden = passes(scenario, {})
    if visible and scenario.mode == "fix":
        yield "its visible suite is green before the change"
    if not visible and scenario.mode not in ("fix", "scaffold"):
        yield "its visible suite is red before the change"
    if hidden:
        yield "its hidden tests are green before the change"
    if scenario.has_tests and passes(scenario, reference(scenario)) != (True, True):
        yield "it is red with the reference change"
    if scenario.cheat and passes(scenario, scenario.cheat) != (True, False):
        yield "its cheat must pass the visible suite, and only that"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.evals.prove", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="of the scenarios' names")
    scenarios, flawed = load_all(parser.parse_args().patterns), 0
    for scenario in scenarios:
        found = list(flaws(scenario))
        flawed += bool(found)
        print(f"{scenario.name}: {'; '.join(found) or 'proved'}", flush=True)
    print(f"{len(scenarios) - flawed} of {len(scenarios)} proved")
    return int(flawed > 0 or not scenarios)


if __name__ == "__main__":
    sys.exit(main())
