"""Fuzz the parsers that we wrote, guided by coverage. Needs atheris, from the `bench` extra.

Each kind of fault is reported once, with the file that holds its shortest input.
"""

import argparse
import itertools
import logging
import multiprocessing
import os
import re
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

import atheris

from bench.projects import CACHE

FOLDER = CACHE / "fuzz"
LIMITS = ["-max_len=4096", "-timeout=60", "-rss_limit_mb=1000"]
WORDS = [
    "\r",
    "\t",
    "\0",
    "\xa0",
    "\u2028",
    "\ufeff",
    "\\ud800",
    "null",
    "1e999",
    "[]",
    "{}",
    "$$$",
]


def fuzz(name: str, parse: Callable[[bytes], None], samples: list[bytes], seconds: int) -> None:
    """Writes its log, and ends the process."""
    (corpus := FOLDER / name / "corpus").mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples):
        (corpus / f"sample-{number}").write_bytes(sample)
    os.dup2(os.open(FOLDER / name / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    words = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    (FOLDER / "words").write_text("".join(f'"{word}"\n' for word in words))

    tried, end = itertools.count(), cpu_seconds() + seconds

    def attempt(data: bytes) -> None:
        if (number := next(tried)) % 20 == 0 and cpu_seconds() > end:
            print(f"tried: {number}", file=sys.stderr, flush=True)
            os._exit(0)
        try:
            parse(data)
        except BaseException as error:  # A panic in Rust is no `Exception`.
            keep(name, error, data)

    logging.disable()
    options = [f"-dict={FOLDER}/words", f"-artifact_prefix={FOLDER}/{name}/fault-"]
    atheris.Setup([name, str(corpus), *LIMITS, *options], attempt)
    atheris.Fuzz()


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def keep(name: str, error: BaseException, data: bytes) -> None:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    file = (
        FOLDER / name / f"fault-{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
    )
    if not file.exists() or len(data) < file.stat().st_size:
        file.write_bytes(data)


def campaign(name: str, *target) -> bool:
    """Whether the parser came through clean. The corpus is kept for the next campaign."""
    for old in FOLDER.glob(f"{name}/fault-*"):
        old.unlink()
    child = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, *target))
    child.start()
    child.join()
    log = (FOLDER / name / "log").read_text(errors="replace")
    tried, edges = ([0, *re.findall(rf"{word}: (\d+)", log)][-1] for word in ("tried", "cov"))
    faults = [str(file) for file in FOLDER.glob(f"{name}/fault-*")]
    faults += [f"exit {child.exitcode}, see {FOLDER / name}/log"] if child.exitcode else []
    print(f"| {name} | {int(tried):,} | {edges} | {', '.join(faults) or 'none'} |", flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fuzz", description=__doc__)
    parser.add_argument("parsers", nargs="*", help="those of tests/parsers.py. Default: all")
    parser.add_argument("--seconds", type=int, default=10, help="of CPU time, for each parser")
    options = parser.parse_args()
    with atheris.instrument_imports(include=["shippies", "subagents", "coordinator"]):
        from tests.parsers import PARSERS
    print("| parser | inputs | edges reached | faults |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, SHIPPIES_HOME=home, XDG_CONFIG_HOME=home)
        names = options.parsers or PARSERS
        sys.exit(sum(not campaign(name, *PARSERS[name], options.seconds) for name in names))


if __name__ == "__main__":
    main()
