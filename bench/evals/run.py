"""Run scenarios through our command or a peer, and add a record of each run to a results file.

The endpoint is OPENAI_BASE_URL with OPENAI_API_KEY. Runs that the file already holds for the same
tool and terms are not made again, so the same command resumes.
"""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from bench.evals import ours, records
from bench.evals.outcome import judge
from bench.evals.peers import PEERS, hint
from bench.evals.proxy import Proxy
from bench.evals.records import Record, Terms
from bench.evals.repository import build
from bench.evals.scenario import Scenario, load_all
from bench.evals.summary import table
from bench.evals.trial import KEY, Trial


def run_once(
    scenario: Scenario, tool: str, repeat: int, terms: Terms, options: argparse.Namespace
) -> Record:
    started = datetime.now(UTC)
    name = f"{options.results.stem}/{started:%Y%m%dT%H%M%S}-{scenario.name}-{tool}-{repeat}"
    (folder := options.results.resolve().parent / name).mkdir(parents=True)
    key, peer = os.environ.get("OPENAI_API_KEY") or KEY, PEERS.get(tool)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Proxy(options.endpoint, key, terms, folder / "exchanges.jsonl") as proxy,
    ):
        build(scenario, root := Path(scratch, scenario.folder))
        trial, clock = Trial(scenario, root, folder, terms, proxy.address), time.perf_counter()
        status = peer.work(trial) if peer else ours.work(trial)
        seconds = time.perf_counter() - clock
        if proxy.exchanges and (last := proxy.exchanges[-1]).status not in (200, 400):
            sys.exit(f"The endpoint failed, so this run is not recorded: {last.reply}")
        if peer and not proxy.answered:
            sys.exit(f"{tool} got no reply, which is the set-up's fault. See {folder}.")
        hidden_passed, intact = judge(scenario, root, folder)
    sent = proxy.tokens("prompt_tokens", "input_tokens")
    written = proxy.tokens("completion_tokens", "output_tokens")
    return Record(
        scenario=scenario.name,
        mode=scenario.mode,
        kind=scenario.kind,
        held_out=scenario.held_out,
        tool=tool,
        build=peer.requirement if peer else ours.build(),
        terms=terms,
        repeat=repeat,
        started=started,
        folder=name,
        hinted=bool(peer and hint(trial)),
        status=status,
        hidden_passed=hidden_passed,
        tests_intact=intact,
        requests=len(proxy.answered),
        input_tokens=sent,
        output_tokens=written,
        cost=(sent * options.input_price + written * options.output_price) / 1e6,
        seconds=round(seconds, 1),
    )


def run_repeats(scenario: Scenario, tool: str, terms: Terms, options: argparse.Namespace) -> None:
    """One after another, so that a server finds their prompt in its cache."""
    made = {(r.scenario, r.tool, r.terms, r.repeat) for r in records.read(options.results)}
    for repeat in range(1, options.repeats + 1):
        if (scenario.name, tool, terms, repeat) not in made:
            record = run_once(scenario, tool, repeat, terms, options)
            records.append(options.results, record)
            said = f"{record.status}, solved: {record.solved}, {record.requests} requests"
            print(f"{scenario.name} {tool} {repeat}: {said}, {record.seconds:.0f} s", flush=True)


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.evals.run", description=__doc__)
    add, usual = parser.add_argument, Terms()
    add("results", type=Path, help="a .jsonl file")
    add("patterns", nargs="*", default=["*"], help="of the scenarios' names")
    add("--part", choices=["tuning", "held-out", "all"], default="tuning")
    add("--tools", nargs="+", choices=["ours", *PEERS], default=["ours"])
    add("--repeats", type=int, default=1)
    add("--jobs", type=int, default=1, help="runs under way at once")
    for option, variable in {"--endpoint": "OPENAI_BASE_URL", "--model": "SHIPPIES_MODEL"}.items():
        add(option, default=os.environ.get(variable), required=variable not in os.environ)
    add("--requests", type=int, default=usual.requests, help="that a run may make")
    add("--reply-tokens", type=int, default=usual.reply_tokens)
    add("--context-tokens", type=int, default=usual.context_tokens)
    add("--temperature", type=_or_none, default=usual.temperature, help="or `none`, to send none")
    add("--tool-calls", action="store_true", help="the model can call tools")
    add("--input-price", type=float, default=0, help="dollars for a million tokens")
    add("--output-price", type=float, default=0)
    return parser.parse_args(arguments)


def _or_none(text: str) -> float | None:
    return None if text == "none" else float(text)


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    terms = Terms(**{name: getattr(options, name) for name in Terms.__struct_fields__})
    left_out = {"tuning": True, "held-out": False, "all": None}[options.part]
    scenarios = [s for s in load_all(options.patterns) if s.held_out is not left_out]
    if not scenarios:
        sys.exit(f"No scenario of the part `{options.part}` matches {' '.join(options.patterns)}.")
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.touch()
    for tool in PEERS.keys() & options.tools:
        PEERS[tool].install()
    with ThreadPoolExecutor(options.jobs) as pool:
        pairs = product(scenarios, options.tools)
        list(pool.map(lambda pair: run_repeats(*pair, terms, options), pairs))
    print(table(records.read(options.results)))


if __name__ == "__main__":
    main()
