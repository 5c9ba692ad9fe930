"""Fuzz the parsers that we wrote, guided by coverage. Needs atheris, from the `bench` extra.

Each kind of fault is reported once, with the file that holds its shortest input.
"""

import argparse
import logging
import os
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from bench.projects import CACHE

FOLDER = CACHE / "fuzz"
LIMITS = ["-max_len=4096", "-timeout=30", "-rss_limit_mb=1000"]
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


def fuzz(name: str, seconds: int) -> None:
    """libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["shippies", "subagents", "coordinator"]):
        from tests.parsers import PARSERS
    parse, samples = PARSERS[name]
    (corpus := FOLDER / name / "corpus").mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples):
        (corpus / f"sample-{number}").write_bytes(sample)
    words = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    (FOLDER / "words").write_text("".join(f'"{word}"\n' for word in words))

    def attempt(data: bytes) -> None:
        try:
            parse(data)
        except BaseException as error:  # A panic in Rust is no `Exception`.
            keep(name, error, data)

    logging.disable()
    options = [
        f"-max_total_time={seconds}",
        f"-dict={FOLDER}/words",
        f"-artifact_prefix={FOLDER}/{name}/fault-",
    ]
    atheris.Setup([name, str(corpus), *LIMITS, *options], attempt)
    atheris.Fuzz()


def keep(name: str, error: BaseException, data: bytes) -> None:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    file = (
        FOLDER / name / f"fault-{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
    )
    if not file.exists() or len(data) < file.stat().st_size:
        file.write_bytes(data)


def campaign(name: str, seconds: int) -> bool:
    """Whether the parser came through clean. The corpus is kept for the next campaign."""
    for old in FOLDER.glob(f"{name}/fault-*"):
        old.unlink()
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"SHIPPIES_HOME": home, "XDG_CONFIG_HOME": home}
        argv = [sys.executable, "-c", f"from bench.fuzz import fuzz; fuzz({name!r}, {seconds})"]
        done = subprocess.run(argv, env=env, capture_output=True, text=True, errors="replace")
    tried, edges = ([("0", "0"), *re.findall(r"#(\d+)\s.*cov: (\d+)", done.stderr)])[-1]
    faults = [str(file) for file in FOLDER.glob(f"{name}/fault-*")]
    faults += [f"exit {done.returncode}: {done.stderr[-300:]!r}"] if done.returncode else []
    print(f"| {name} | {int(tried):,} | {edges} | {', '.join(faults) or 'none'} |", flush=True)
    return not faults


def main() -> None:
    from tests.parsers import PARSERS

    parser = argparse.ArgumentParser(prog="python -m bench.fuzz", description=__doc__)
    parser.add_argument("parsers", nargs="*", default=list(PARSERS), help=", ".join(PARSERS))
    parser.add_argument("--seconds", type=int, default=10, help="for each parser")
    options = parser.parse_args()
    print("| parser | inputs | edges reached | faults |\n|---|---|---|---|")
    sys.exit(sum(not campaign(name, options.seconds) for name in options.parsers))


if __name__ == "__main__":
    main()
