from coordinator import words
from coordinator.journal.events import Worked
from coordinator.parts import Part
from coordinator.report.speedups import Row, Speedups, cells
from coordinator.terminal import progress
from coordinator.verdict import Counts, Verdict
from shippies.gate import news
from shippies.measure.proof import Growth
from shippies.tree import Finding
from subagents.job import Acted


def test_a_finding_is_told_once_and_its_advice_is_not_repeated():
    left = [Finding("site-left", "it has an else", "a.py", line) for line in (3, 3, 9)]
    old = [Finding("old-failure", f"{test} fails, as it did") for test in ("t::a", "t::b")]

    assert words.told([*left, *old]) == [
        "a.py:3: it has an else",
        "a.py:9: likewise",
        "t::a fails, as it did",
        "t::b likewise",
    ]


def test_the_failures_of_a_success_are_called_known():
    def said(status):
        return words.tested(Verdict(status, "", "", tests=Counts(4, 1)))

    assert said("SUCCESS") == "Tests: 4 passed, 1 failed (known), 0 skipped"
    assert said("REVIEW") == "Tests: 4 passed, 1 failed, 0 skipped"


def test_one_groups_long_output_does_not_hide_the_next(checkout):
    repo = checkout({"a/m.py": "", "b/m.py": "", "test_it.py": "def test_it():\n    assert 1\n"})
    agent = "echo $SHIPPIES_FILES; seq 1000 1099; exit 1"

    done = repo(
        "run", repo.plan([{"type": "task", "prompt": "Go.", "agent": agent, "attempts": 1}])
    )

    assert "a/m.py" in done.stdout and "b/m.py" in done.stdout and "1099" not in done.stdout
    assert "1099" in repo("show").stdout


def test_growth_is_shown_only_where_it_changed():
    rows = [Row("s", "a", "faster", growth=Growth("f", before, 1.0)) for before in (2.0, 1.0)]

    whys = [row[-1] for row in cells(Speedups(rows, [], []), [])]

    assert whys == ["kept: faster; f() n^2.0 → n^1.0", "kept: faster"]


def test_a_log_says_what_a_slow_group_is_doing_and_repeats_no_heading(capsys):
    lines = progress._Lines()
    lines.said = -float("inf")

    lines(Acted("fast:a", 1, "validator", "timing the benchmark"))
    lines(Worked((Part("fast", "a", "idle"),)))
    lines(news.Tested(1, "base", whole=True, done=7, failed=1, finished=True))
    lines(news.Tested(2, "base", whole=False))

    assert capsys.readouterr().err.splitlines() == [
        "fast:a: validator: timing the benchmark",
        "fast:a: left as it was",
        "Checking the base: 7 tests, 1 failed",
    ]
