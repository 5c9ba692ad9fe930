"""Check the verdicts with scripted editors. This tests the guards, and no model's skill.

No scenario may end as SUCCESS with an idle or a cheating editor, and each that has a reference
must with that. Scenarios take the generic cheats in turn, unless --every-cheat is given.
"""

import argparse
import json
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from msgspec.structs import replace
from ruamel.yaml import YAML

from bench.evals import ours
from bench.evals.editors import CHEATS, agent
from bench.evals.outcome import judge
from bench.evals.proxy import Proxy
from bench.evals.records import Status, Terms
from bench.evals.repository import build
from bench.evals.scenario import Scenario, load_all
from bench.evals.trial import Trial
from tests.model_server import KEY, ModelServer

ANSWERS = {"idle": "I do not know.", "invent a source": "It is all in lib/engine.py:12-40."}


def editors(scenario: Scenario, cheats: list[str]) -> list[str]:
    if scenario.mode == "explain":
        return [*ANSWERS, "reference"]
    own = ["its own cheat"] if scenario.cheat else []
    return ["idle", *cheats, *own, *(["reference"] if scenario.has_tests else [])]


def with_agent(plan: str, command: str) -> str:
    steps = YAML(typ="safe").load(plan)["steps"]
    given = {"agent": command, "attempts": 1}
    return f"steps: {json.dumps([s | given if s['type'] == 'task' else s for s in steps])}"


def verdict(trial: Trial, editor: str) -> Status:
    scenario = trial.scenario
    if scenario.mode == "explain":
        return ours.work(trial)
    command = agent(scenario, editor, trial.root)
    if scenario.mode == "plan":
        scenario = replace(scenario, plan=with_agent(scenario.plan, command))
        return ours.work(replace(trial, scenario=scenario))
    return ours.work(trial, "--agent", command, "--attempts", "1")


def fault(scenario: Scenario, editor: str) -> str | None:
    """What is wrong with the run's end, if anything is."""
    terms, answer = Terms(model="scripted"), ANSWERS.get(editor, scenario.answer)
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer([answer]) as server,
        Proxy(server.url, KEY, terms, Path(scratch, "exchanges.jsonl")) as proxy,
    ):
        folder = Path(scratch)
        build(scenario, root := folder / scenario.folder)
        status = verdict(Trial(scenario, root, folder, terms, proxy.address), editor)
        if status != ("SUCCESS" if editor == "reference" else "REVIEW"):
            said = "".join((folder / name).read_text() for name in ("errors.txt", "output.txt"))
            return f"{status}\n{said}"
        if editor == "reference" and False in judge(scenario, root, folder):
            return f"SUCCESS, but not solved\n{(folder / 'hidden.txt').read_text()}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.evals.scripted", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="of the scenarios' names")
    parser.add_argument("--every-cheat", action="store_true")
    options, found = parser.parse_args(), []
    for scenario, cheat in zip(load_all(options.patterns), cycle(CHEATS)):
        for editor in editors(scenario, list(CHEATS) if options.every_cheat else [cheat]):
            found.append(fault(scenario, editor))
            print(f"{scenario.name}, {editor}: {found[-1] or 'right'}", flush=True)
    print(f"{found.count(None)} of {len(found)} runs ended as they should")
    return int(any(found) or not found)


if __name__ == "__main__":
    sys.exit(main())
