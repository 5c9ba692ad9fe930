from tests.model_server import calls, error


def checks(module, **assertions):
    tests = (f"def test_{name}():\n    assert {claim}\n" for name, claim in assertions.items())
    return "\n\n".join([f"from {module} import *\n", *tests])


def sed(*changes):
    return f"sed -i '{'; '.join(changes)}' $SHIPPIES_FILES"


FEE = {
    "yard/__init__.py": "",
    "yard/fee.py": "def fee(tons):\n    return tons * 3\n",
    "tests/test_fee.py": checks("yard.fee", fee="fee(2) == 8"),
}
TWO_IN_ONE_FILE = FEE | {
    "yard/fee.py": "def fee(tons):\n    return tons * 3\n\n\n"
    "def tax(due):\n    return due + 1\n\n\ndef sound():\n    return 1\n",
    "tests/test_fee.py": checks("yard.fee", fee="fee(2) == 8", tax="tax(5) == 4", ok="sound()"),
}
MEND_FEE, MEND_TAX = r"s/\* 3/* 4/", "s/due + 1/due - 1/"


def test_unrelated_failures_are_worked_apart_though_they_load_one_module(checkout, mode):
    repo = checkout(
        FEE
        | {
            "yard/__init__.py": "VERSION = 1\n",
            "yard/berth.py": "def free(total, used):\n    return total + used\n",
            "tests/test_berth.py": checks("yard.berth", free="free(5, 2) == 3"),
        }
    )
    report = mode(repo, "fix", "--agent", sed(MEND_FEE, "s/total + used/total - used/"))
    assert report["status"] == "SUCCESS"
    assert [group["files"] for group in report["groups"]] == [["yard/berth.py"], ["yard/fee.py"]]
    assert report["tests"]["suite_runs"] == 2
    cured = repo("show", "--markdown").stdout.partition("### Tests that now pass")[2]
    assert "tests/test_berth.py::test_free" in cured and "tests/test_fee.py::test_fee" in cured


def test_a_known_failure_is_left_and_is_no_finding(checkout, mode):
    known = ("--known-failure", "tests/test_fee.py::test_tax")
    report = mode(checkout(TWO_IN_ONE_FILE), "fix", "--agent", sed(MEND_FEE), *known)
    assert (report["status"], report["tests"]["failed"]) == ("SUCCESS", 1)


def test_an_agent_that_is_not_found_is_explained(checkout, mode, tmp_path):
    report = mode(checkout(FEE), "fix", "--agent", str(tmp_path / "agent.sh"), "--attempts", "1")
    assert "`read` under [agent]" in report["steps"][0]["reason"]


def test_one_bug_may_need_two_directories_and_a_module_that_ran_only_on_import(checkout, mode):
    repo = checkout(
        FEE
        | {
            "rates/table.py": "BASE = 1\nRATE = BASE * 2\n",
            "yard/fee.py": "from rates.table import RATE\n\n\n"
            "def fee(tons):\n    return tons + RATE\n",
            "dock/idle.py": "def idle():\n    return 0\n",
        }
    )
    agent = "! grep -q idle <<< $SHIPPIES_FILES && " + sed("s/BASE = 1/BASE = 2/", "s/s + R/s * R/")
    report = mode(repo, "fix", "--agent", agent)
    assert report["status"] == "SUCCESS"
    assert report["steps"][0]["files"] == ["rates/table.py", "yard/fee.py"]


def test_each_attempt_builds_on_what_the_last_one_cured(checkout, mode):
    broken = {"yard/fee.py": TWO_IN_ONE_FILE["yard/fee.py"].replace("sound():", "sound()")}
    repo = checkout(TWO_IN_ONE_FILE | broken)
    agent = f"""
        if grep -q 'sound()$' yard/fee.py; then {sed("s/sound()$/sound():/")}
        elif grep -q '[*] 3' yard/fee.py; then {sed(MEND_FEE)}
        else {sed(MEND_TAX)}; fi"""
    report = mode(repo, "fix", "--agent", agent)
    assert (report["status"], report["tests"]["passed"]) == ("SUCCESS", 3)


def test_the_best_state_is_delivered_and_what_is_left_is_named(checkout, mode):
    repo = checkout(TWO_IN_ONE_FILE)
    agent = f"""
        if grep -q '[*] 3' yard/fee.py; then {sed(MEND_FEE)}
        else {sed(MEND_TAX, "s/[*] 4/* 5/")}; fi"""
    report = mode(repo, "fix", "--attempts", "2", "--agent", agent)
    assert (report["status"], report["statuses"]) == ("REVIEW", {"fix": "partial"})
    [finding] = report["findings"]
    assert "test_tax" in finding["message"]
    assert "test_tax" in report["steps"][0]["reason"]
    repo("apply", "--accept-review")
    assert repo.read("yard/fee.py") == TWO_IN_ONE_FILE["yard/fee.py"].replace("* 3", "* 4")


def test_a_change_that_cures_nothing_is_not_delivered(checkout, mode):
    report = mode(checkout(FEE), "fix", "--attempts", "1", "--agent", sed(r"s/\* 3/* 5/"))
    assert (report["status"], report["steps"][0]["files"]) == ("REVIEW", [])
    assert "test_fee" in report["steps"][0]["reason"]


def test_a_suite_with_only_an_exit_code_gets_every_file(checkout, mode):
    repo = checkout({"rate.txt": "3\n", "tests/check.sh": "grep -q 4 rate.txt\n"})
    agent = "grep -q rate.txt <<< $SHIPPIES_FILES && echo 4 > rate.txt"
    report = mode(repo, "fix", "--tests", "sh tests/check.sh", "--agent", agent)
    assert (report["status"], report["steps"][0]["files"]) == ("SUCCESS", ["rate.txt"])


def test_a_test_that_fails_only_after_another_is_judged_by_the_whole_suite(checkout, mode):
    repo = checkout(
        {
            "yard/log.py": "def add(item, items=[]):\n    items += [item]\n    return items\n",
            "tests/test_a.py": checks("yard.log", first="add(1) == [1]"),
            "tests/test_b.py": checks("yard.log", second="add(2) == [2]"),
        }
    )
    agent = sed(r"s/items += .item./items = [*items, item]/")
    assert mode(repo, "fix", "--agent", agent)["status"] == "SUCCESS"


def test_a_flaky_test_is_reported_and_given_to_no_editor(checkout, mode, counter):
    test = f"""
from urllib.request import urlopen


def test_luck():
    try:
        number = urlopen("{counter}").read()
    except OSError:
        return
    assert number != b"1"
"""
    report = mode(checkout({"tests/test_luck.py": test}), "fix", "--agent", "false")
    assert (report["status"], report["groups"]) == ("REVIEW", [])
    assert [finding["kind"] for finding in report["findings"]] == ["flaky"]


def test_with_no_failure_it_says_so_after_one_run_of_the_suite(checkout):
    repo = checkout(FEE | {"yard/fee.py": "def fee(tons):\n    return tons * 4\n"})
    done = repo("fix", "--agent", "false")
    assert done.returncode == 0
    assert "nothing to fix" in done.stdout
    assert "1 run of the whole suite" in done.stdout


def test_a_repository_with_no_tests_is_an_error(checkout, mode):
    report = mode(checkout({"yard/fee.py": FEE["yard/fee.py"]}), "fix", "--agent", "true")
    assert report["status"] == "ERROR"
    assert "no tests" in report["error"]


UNLOADABLE = FEE | {
    "conftest.py": "import yard.fee\n",
    "yard/fee.py": "RATE = four\n\n\ndef fee(tons):\n    return tons * RATE\n",
}


def test_code_that_keeps_conftest_from_loading_is_mended(checkout, mode):
    report = mode(
        checkout(UNLOADABLE), "fix", "--agent", f"grep -q NameError && {sed('s/four/4/')}"
    )
    assert (report["status"], report["steps"][0]["files"]) == ("SUCCESS", ["yard/fee.py"])


def test_tests_that_a_broken_conftest_hid_are_findings_unless_they_pass(checkout, mode):
    skip = "import pytest\n\n\ndef test_later():\n    pytest.skip('later')\n"
    repo = checkout(UNLOADABLE | {"tests/test_later.py": skip})
    report = mode(repo, "fix", "--agent", sed("s/four/5/"))
    assert (report["status"], report["steps"][0]["files"]) == ("REVIEW", ["yard/fee.py"])
    assert {f["kind"] for f in report["findings"]} == {"old-failure", "failure-now-skipped"}


def test_a_conftest_that_lacks_a_package_is_an_error_and_no_work_for_an_editor(checkout, mode):
    report = mode(checkout(FEE | {"conftest.py": "import absent\n"}), "fix", "--agent", "true")
    assert (report["status"], report["groups"]) == ("ERROR", [])
    assert "No module named 'absent'" in report["error"]


def test_a_resumed_fix_keeps_its_causes_and_shows_the_failure(checkout, mode, model):
    edit = {"path": "yard/fee.py", "find": "* 3", "replace": "* 4", "done": True}
    server, repo = model([calls(("edit", edit))]), checkout(FEE)
    assert mode(repo, "fix", "--max-tokens", "1")["statuses"] == {"fix": "blocked"}
    report = mode(repo, "resume", "--max-tokens", "100000")
    assert (report["status"], report["tests"]["suite_runs"]) == ("SUCCESS", 2)
    [request] = server.requests
    assert "assert 6 == 8" in request.text
    assert "tons * 3" in request.text


def test_what_an_editor_cured_before_it_gave_up_is_delivered(checkout, mode, model):
    edit = {"path": "yard/fee.py", "find": "* 3", "replace": "* 4"}
    model([calls(("edit", edit)), calls(("give_up", {"reason": "The tax is a riddle."}))])
    report = mode(checkout(TWO_IN_ONE_FILE), "fix", "--attempts", "1")
    assert (report["statuses"], report["tests"]["passed"]) == ({"fix": "partial"}, 2)


def test_a_model_with_no_tools_cures_two_faults_in_turn_for_review(checkout, mode, model):
    guesses = {"`return tons * 3`": "return tons * 4", "`return due + 1`": "return due - 1"}

    def script(request):
        if request.tools:
            return error(400, "This model does not support tools")
        return "\n".join(
            ["return 9", *(new for old, new in guesses.items() if old in request.last)]
        )

    model(script)
    repo = checkout(TWO_IN_ONE_FILE)
    report = mode(repo, "fix")
    assert (report["status"], report["tests"]["passed"]) == ("REVIEW", 3)
    found = [(f["kind"], f["file"], f["line"]) for f in report["findings"]]
    assert found == [("guessed-fix", "yard/fee.py", 2)]
