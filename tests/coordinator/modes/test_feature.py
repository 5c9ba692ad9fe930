import pytest

from tests.model_server import calls, error

WISH = "Add rebate(), a tenth of the fee."
YARD = {
    "yard/__init__.py": "",
    "yard/fee.py": "def fee(tons):\n    return tons * 4\n",
    "tests/test_fee.py": "from yard.fee import fee\n\n\ndef test_fee():\n    assert fee(2) == 8\n",
}
TEST = "from yard.fee import rebate\n\n\ndef test_rebate():\n    assert rebate(5) == 2\n"
CODE = "\n\ndef rebate(tons):\n    return fee(tons) / 10\n"
WRITE_TEST = f"printf '{TEST}' > tests/test_rebate.py"
WRITE_CODE = f"printf '{CODE}' >> yard/fee.py"


def phases(test, code):
    script = f"case $SHIPPIES_PHASE in test) {test};; code) {code};; esac"
    return "feature", WISH, "--attempts", "1", "--agent", script


def test_the_code_phase_is_shown_the_test_and_makes_it_pass(checkout, mode):
    report = mode(checkout(YARD), *phases(WRITE_TEST, f"grep -q 'rebate(5)' && {WRITE_CODE}"))
    assert report["status"] == "SUCCESS"
    assert [step["files"] for step in report["steps"]] == [
        ["tests/test_rebate.py"],
        ["yard/fee.py"],
    ]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("true", "nothing was changed"),
        (WRITE_CODE.replace("10", "5"), "test_rebate fails"),
        (f"{WRITE_CODE}; sed -i 's/== 2/> 0/' tests/test_rebate.py", "cannot be changed"),
    ],
)
def test_a_test_is_never_delivered_without_its_code(checkout, mode, code, reason):
    report = mode(checkout(YARD), *phases(WRITE_TEST, code))
    assert report["status"] == "REVIEW"
    assert [step["files"] for step in report["steps"]] == [[], []]
    assert report["groups"][0]["status"] == "held"
    assert reason in report["steps"][1]["reason"]


def test_no_code_is_written_for_a_test_that_fails_by_its_own_fault(checkout, mode):
    report = mode(checkout(YARD), *phases(WRITE_TEST.replace("yard.", "yrad."), WRITE_CODE))
    assert report["statuses"] == {"test": "failed", "code": "blocked"}
    assert "yrad" in report["steps"][0]["reason"]


def test_an_exit_code_can_show_red_and_then_green(checkout, mode):
    repo = checkout({"rates.txt": "fee\n", "tests/fee.sh": "grep -q fee rates.txt\n"})
    steps = phases("echo 'grep -q rebate rates.txt' > tests/rebate.sh", "echo rebate >> rates.txt")
    report = mode(repo, *steps, "--tests", "cat tests/*.sh | sh -e")
    assert report["status"] == "SUCCESS"


def test_a_run_that_stops_between_the_phases_is_resumed(checkout, mode, model):
    create = {"path": "tests/test_rebate.py", "content": TEST, "done": True}
    edit = {"path": "yard/fee.py", "find": "* 4", "replace": f"* 4\n{CODE}", "done": True}
    repo = checkout(YARD)
    server = model([calls(("create", create)), error(401, "Expired"), calls(("edit", edit))])
    assert mode(repo, "feature", WISH)["status"] == "ERROR"
    assert mode(repo, "resume")["status"] == "SUCCESS"
    assert len(server.requests) == 3


@pytest.mark.parametrize("wrong_at_first", [False, True])
def test_a_model_with_no_tools_starts_the_package_that_the_task_names(
    checkout, mode, model, wrong_at_first
):
    test, code = TEST.replace("yard.fee", "ledger.rebates"), "def rebate(tons):\n    return 2\n"
    texts = [test, *[code.replace("2", "3")] * wrong_at_first, code]
    replies = [f"```python\n{text}```" for text in texts]
    model(lambda r: error(400, "does not support tools") if r.tools else replies.pop(0))
    report = mode(checkout(YARD), "feature", "Add rebate() to a new package, `ledger`.")
    assert report["steps"][1]["files"] == ["ledger/__init__.py", "ledger/rebates.py"]


def test_a_model_with_no_tools_writes_a_test_and_then_what_it_imports(checkout, mode, model):
    def script(request):
        if request.tools:
            return error(400, "This model does not support tools")
        forgetful = TEST.replace("import rebate", "import fee")
        code = forgetful if "pytest file" in request.last else TEST + CODE
        return f"```python\n{code}\nprint(rebate(1))\n```"

    model(script)
    repo = checkout(YARD)
    assert mode(repo, "feature", WISH, "--apply")["status"] == "SUCCESS"
    assert repo.read("tests/test_rebate.py") == TEST
    assert repo.read("yard/fee.py") == YARD["yard/fee.py"] + CODE
