"""Records of runs that never were."""

from datetime import UTC, datetime

from bench.evals import records
from bench.evals.records import Record, Terms


def record(scenario, solved, **fields):
    usual = {
        "mode": "fix",
        "kind": "seeded",
        "held_out": False,
        "tool": "ours",
        "build": "a",
        "terms": Terms("m"),
        "repeat": 1,
        "started": datetime.now(UTC),
        "folder": scenario,
        "hinted": False,
        "status": "REVIEW",
        "hidden_passed": solved,
        "tests_intact": True,
        "requests": 1,
        "input_tokens": 9,
        "output_tokens": 9,
        "cost": 0,
        "seconds": 1,
    }
    return Record(scenario=scenario, **usual | fields)


def results(file, runs):
    for run in runs:
        records.append(file, run)
    return str(file)
