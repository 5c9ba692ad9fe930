import random

import pytest

from bench.evals import delta
from bench.evals.records import Terms
from tests.bench.made_up import record, results


def runs(solved, repeats=1, **fields):
    return [record(f"s{n}", n < solved, **fields) for n in range(30)] * repeats


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(3, 3, "same"), (3, 8, "noise"), (3, 9, "better"), (9, 3, "worse"), (0, 20, "better")],
)
def test_it_takes_six_scenarios_that_all_move_one_way(before, after, verdict):
    assert delta.compare(runs(before), runs(after))[0].verdict == verdict


def test_repeats_of_one_scenario_are_not_more_evidence():
    assert delta.compare(runs(0, repeats=20), runs(2, repeats=20))[0].verdict == "noise"


def test_builds_that_are_alike_seldom_seem_to_differ():
    draw = random.Random(1)
    samples = [[draw.gauss(0, 1) for _ in range(8)] for _ in range(600)]
    real = [abs(sum(s) / 8) > delta.noise(s, 0.05) + 1e-9 for s in samples]
    assert 0.02 < sum(real) / len(real) < 0.08


def test_the_report_pairs_scenarios_and_names_what_else_differs(tmp_path, capsys):
    before = results(tmp_path / "a", [*runs(0, seconds=9), record("extra", True)])
    after = results(tmp_path / "b", runs(1, terms=Terms("other")))

    delta.main([before, after])

    said = capsys.readouterr().out
    assert "| solve rate | 0% | 3% | +3% | ±3% | noise |" in said
    assert "| seconds | 9.0 | 1.0 | -8.0 |" in said and "better" in said
    assert "only one side ran them: extra." in said and "the cause: model." in said
