"""What is delivered, and what is held back, with real pytest."""

from shippies.gate.candidate import Candidate
from shippies.tree import File, Tree

FEE = {
    "yard/fee.py": "def fee():\n    return 4\n",
    "yard/name.py": "NAME = 'quay'\n",
    "tests/test_fee.py": "from yard.fee import fee\n\n\ndef test_fee():\n    assert fee() == 4\n",
}


def edit(name, file, find, replace, **keys):
    return {"id": name, "type": "edit", "file": file, "find": find, "replace": replace, **keys}


GOOD = edit("good", "yard/name.py", "quay", "pier")
BAD = edit("bad", "yard/fee.py", "4", "5")


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def test_a_green_plan_costs_one_suite_and_leaves_the_checkout_alone(checkout):
    skipped = "import pytest\n\npytest.importorskip('no_such_device')\n"
    repo = checkout(FEE | {"tests/test_device.py": skipped})

    report = repo.run([GOOD])

    assert report["status"] == "SUCCESS"
    assert report["tests"] | {"passed": 1, "skipped": 1, "suite_runs": 1} == report["tests"]
    assert repo.sh("git status --porcelain --ignored") == ""


def test_the_culprit_is_held_back_and_later_steps_are_replayed_without_it(checkout):
    repo = checkout(FEE)
    rewrite = {"id": "wrap", "type": "rewrite", "pattern": "return $X", "to": "return int($X)"}
    note = {"id": "note", "type": "create", "file": "NOTE", "content": "5", "needs": ["bad"]}

    report = repo.run([BAD, rewrite, note, GOOD])

    assert report["statuses"] == {
        "bad": "failed",
        "wrap": "done",
        "note": "blocked",
        "good": "done",
    }
    assert "test_fee fails: assert 5 == 4" in report["steps"][0]["reason"]
    assert report["tests"]["suite_runs"] == 2
    assert "# +    return int(5)" in repo("diff").stdout
    assert repo("apply").returncode == 2
    assert repo("apply", "--accept-review").returncode == 0
    assert repo.read("yard/fee.py") == "def fee():\n    return int(4)\n"
    assert repo("apply", "--accept-review", "--include-held").returncode == 0
    assert repo.read("yard/fee.py") == "def fee():\n    return int(5)\n"
    assert repo("undo").returncode == 0
    assert repo.sh("git status --porcelain") == ""


def test_an_old_failure_blames_no_step_and_is_a_finding_unless_declared(checkout):
    repo = checkout(FEE | {"tests/test_old.py": "def test_old():\n    assert 1 > 2\n"})

    report = repo.run([GOOD])
    declared = repo.run([GOOD], tests={"known_failures": ["tests/test_old.py::test_old"]})

    assert (report["statuses"], kinds(report)) == ({"good": "done"}, ["old-failure"])
    assert declared["status"] == "SUCCESS"


def test_a_failure_that_needs_the_tests_before_it_is_still_blamed(checkout):
    test = (
        "from yard.fee import fee\n\nREADY = []\n\n\ndef test_open():\n    READY.append(1)\n\n\n"
        "def test_fee():\n    assert READY and fee() == 4\n"
    )
    report = checkout(FEE | {"tests/test_fee.py": test}).run([BAD, GOOD])
    assert report["statuses"] == {"bad": "failed", "good": "done"}


def test_a_test_is_gone_only_if_no_step_removed_it(checkout):
    test = (
        "import pytest\nfrom yard.name import NAME\n\n\n@pytest.mark.parametrize('c', NAME)\n"
        "def test_letter(c):\n    pass\n\n\ndef test_spare():\n    pass\n"
    )
    repo = checkout(FEE | {"tests/test_name.py": test})
    drop = edit("drop", "tests/test_name.py", "def test_spare():\n    pass\n", "")

    report = repo.run([edit("short", "yard/name.py", "quay", "qua"), drop])

    assert [finding["message"].split()[0] for finding in report["findings"]] == [
        "tests/test_name.py::test_letter[y]"
    ]


def test_an_id_that_differs_in_every_run_is_not_gone(checkout):
    test = "import os, pytest\n\n\n@pytest.mark.parametrize('n', [os.urandom(8).hex()])\n"
    files = {"tests/test_any.py": f"{test}def test_any(n):\n    pass\n"}
    assert checkout(FEE | files).run([GOOD])["status"] == "SUCCESS"


def test_a_moved_test_keeps_its_history(checkout):
    repo = checkout(
        FEE | {"geo/__init__.py": "", "geo/test_old.py": "def test_old():\n    1 / 0\n"}
    )

    report = repo.run([{"id": "move", "type": "move", "module": "geo", "to": "maps"}])

    assert (report["statuses"], kinds(report)) == ({"move": "done"}, ["old-failure"])


def test_an_old_crash_does_not_hide_a_new_one(checkout):
    repo = checkout(FEE)
    crash = edit("crash", "yard/fee.py", "def fee", "import os; os._exit(0)\ndef fee")

    report = repo.run([crash, GOOD], tests="python -m pytest -q; exit 7")

    assert report["statuses"] == {"crash": "failed", "good": "done"}


def test_tests_that_an_old_crash_never_reaches_are_not_gone(checkout):
    test = "import os\n\n\ndef test_crash():\n    os._exit(3)\n\n\ndef test_later():\n    pass\n"

    report = checkout(FEE | {"tests/test_old.py": test}).run([GOOD])

    assert (report["statuses"], set(kinds(report))) == ({"good": "done"}, {"old-failure"})


def test_a_flaky_test_is_reported_and_blames_no_step(checkout, counter):
    luck = f"int(urlopen('{counter}').read()) % 3 != 1"
    test = f"from urllib.request import urlopen\n\n\ndef test_luck():\n    assert {luck}\n"
    report = checkout(FEE | {"tests/test_luck.py": test}).run([GOOD, BAD])

    assert report["statuses"] == {"good": "done", "bad": "failed"}
    assert "test_luck" not in report["steps"][1]["reason"]


def test_undecided_uses_are_changed_if_the_tests_need_it(checkout):
    method = "    def rate(self):\n        return 1\n"
    classes = f"class Tariff:\n{method}\n\nclass Pulse:\n{method}"
    repo = checkout(
        {
            "yard/tariff.py": classes,
            "yard/show.py": "def show(thing):\n    return thing.rate()\n",
            "tests/test_show.py": "from yard.show import show\nfrom yard.tariff import Tariff\n\n\n"
            "def test_show():\n    assert show(Tariff()) == 1\n",
        }
    )

    report = repo.run(
        [{"id": "s", "type": "rename", "symbol": "yard.tariff.Tariff.rate", "to": "price"}]
    )

    assert (report["status"], report["statuses"]) == ("REVIEW", {"s": "done"})
    assert "+    return thing.price()" in repo("diff").stdout


def test_a_base_whose_tests_are_all_skipped_is_an_error(checkout):
    test = "import pytest\n\n\ndef test_fee():\n    pytest.skip('later')\n"
    repo = checkout(FEE | {"tests/test_fee.py": test})

    assert repo.run([GOOD])["status"] == "ERROR"
    assert repo("apply", "--accept-review").returncode == 2


def test_a_step_never_overwrites_an_ignored_file(checkout):
    repo = checkout(FEE | {".gitignore": ".env\n", ".env": "A=1\n"})
    report = repo.run([{"id": "s", "type": "create", "file": ".env", "content": ""}])
    assert report["steps"][0]["reason"] == ".env exists already, as a file that git ignores."


def test_attempts_that_are_green_only_together_are_delivered(checkout):
    repo = checkout(
        {
            "a/m.py": "def price(n):\n    return n\n",
            "b/m.py": "from a.m import price\n\n\ndef total():\n    return price(n=2)\n",
            "tests/test_m.py": "import b.m\n\n\ndef test_total():\n    assert b.m.total() == 2\n",
        }
    )
    agent = r"sed -i 's/\bn\b/count/g' $SHIPPIES_FILES"
    task = {
        "id": "s",
        "type": "task",
        "prompt": "p",
        "paths": ["a", "b"],
        "agent": agent,
        "attempts": 1,
    }

    assert repo.run([task])["status"] == "SUCCESS"


def test_a_new_test_does_not_excuse_a_base_that_proves_nothing(checkout):
    test = "import pytest\n\n\ndef test_fee():\n    pytest.skip('later')\n"
    new = {"type": "create", "file": "tests/test_new.py", "content": FEE["tests/test_fee.py"]}

    assert checkout(FEE | {"tests/test_fee.py": test}).run([new])["status"] == "ERROR"


def test_a_known_failure_may_name_a_file_or_a_function_with_parameters(checkout):
    test = "import pytest\n\n\n@pytest.mark.parametrize('n', [0])\ndef test_n(n):\n    assert n\n"
    repo = checkout(FEE | {f"tests/test_{name}.py": test for name in "abc"})
    known = ["tests/test_a.py", "tests/test_b.py::test_n", "tests/test_c.py::test"]

    [finding] = repo.run([GOOD], tests={"known_failures": known})["findings"]

    assert finding["message"].startswith("tests/test_c.py::test_n[0] fails")


def test_a_step_is_not_blamed_for_one_that_builds_on_it(checkout):
    repo = checkout(FEE)
    define = edit("define", "yard/fee.py", "def fee", "def price")
    call = edit("call", "tests/test_fee.py", "import fee", "import price as fee", needs=["define"])

    report = repo.run([define, call, BAD | {"needs": ["define"]}])

    assert report["statuses"] == {"define": "done", "call": "done", "bad": "failed"}


def test_a_step_that_clashes_only_with_a_held_one_is_delivered(checkout):
    test = "import a, b\n\n\ndef test_a_sum():\n    assert a.N + b.N < 8\n"
    test += "\n\ndef test_b_small():\n    assert a.N < 5\n"
    repo = checkout({"a.py": "N = 1\n", "b.py": "N = 1\n", "tests/test_n.py": test})

    report = repo.run([edit("first", "a.py", "1", "5"), edit("second", "b.py", "1", "5")])

    assert report["statuses"] == {"first": "failed", "second": "done"}


def test_files_that_a_command_moves_keep_their_history_and_are_not_lost_to_an_ignore_rule(checkout):
    old = {"tests/test_old.py": "def test_old():\n    assert 1 > 2\n", ".gitignore": "build/\n"}
    script = "git mv tests/test_old.py tests/test_older.py; mkdir build; mv yard/name.py build"
    known = {"known_failures": ["test_older.py::test_old"]}

    report = checkout(FEE | old).run([{"type": "command", "run": script}], tests=known)

    assert report["status"] == "SUCCESS"
    assert "build/name.py" in report["steps"][0]["files"]


def test_an_edit_inside_a_test_does_not_excuse_a_parameter_that_is_gone():
    text = "@each(1, *MORE)\ndef test_n(n):\n    m = n\n\n    assert m < 2\n\n\nLAST = 3\n"
    edited = text.replace("1, ", "").replace("2", "9").replace("3", "9")
    tree = Candidate("", {"test_n.py": File(edited.encode())})
    gone = [f"test_n.py::test_n[{n}]" for n in (1, 2, 3)]

    assert tree.removed_by_plan(gone, Tree.of({"test_n.py": text})) == {gone[0], gone[2]}


def test_a_test_file_that_moves_and_then_skips_itself_is_red(checkout):
    skips = "import pytest\n\nold = pytest.importorskip('yard.name')\n\ndef test(): assert old\n"
    repo = checkout(FEE | {"tests/test_name.py": skips})
    script = "mkdir more; mv tests/test_name.py more; mv yard/name.py yard/title.py"

    report = repo.run([{"id": "move", "type": "command", "run": script}])

    assert (report["status"], report["statuses"]) == ("REVIEW", {"move": "failed"})


def test_a_sparse_checkout_hides_neither_a_use_nor_a_file(checkout):
    repo = checkout(FEE | {"dock/bill.py": "from yard.name import NAME\n"})
    repo.sh("git sparse-checkout init --cone; git sparse-checkout set yard tests")
    rename = {"id": "rename", "type": "rename", "symbol": "yard.name.NAME", "to": "TITLE"}

    report = repo.run(
        [rename, {"id": "new", "type": "create", "file": "dock/bill.py", "content": ""}]
    )

    assert report["statuses"] == {"rename": "done", "new": "failed"}
    assert kinds(report) == ["sparse"]
