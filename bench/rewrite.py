"""`check` of a rewrite over Django, beside the ast-grep CLI printing the same rewrite's diff."""

import argparse
import json
import tempfile
from pathlib import Path

from bench.projects import CACHE, PROJECTS, checkout
from bench.timing import OURS, compare, peer, timed

PATTERN, TO = "self.assertEqual(len($A), $B)", "assert len($A) == $B"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.rewrite", description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--cache", type=Path, default=CACHE, help="where the checkout is kept")
    options = parser.parse_args()
    root = checkout(PROJECTS["django"], options.cache)
    ast_grep = [peer("ast-grep-cli", "ast-grep"), "run", "-l", "python", "-p", PATTERN, "-r", TO]
    with tempfile.TemporaryDirectory() as scratch:
        plan = Path(scratch, "plan.yaml")
        for path in (".", "tests"):
            step = {"type": "rewrite", "pattern": PATTERN, "to": TO, "paths": [path]}
            plan.write_text(json.dumps({"steps": [step]}))
            print(f"\nOver {path}\n")
            sides = {
                "ast-grep CLI": lambda path=path: timed([*ast_grep, path], root),
                "shippies-coord check": lambda: timed([OURS, "check", plan], root),
            }
            compare(sides, options.repeats)


if __name__ == "__main__":
    main()
