import os
import pty
import subprocess

import pytest

from shippies.config import Config
from shippies.tree import Tree
from subagents.agent.desk import Desk
from subagents.explain import citations
from tests.coordinator.conftest import COMMAND
from tests.model_server import calls, error

YARD = {
    "README.md": "# Yard\n",
    "yard/fee.py": "RATE = 4\n\n\ndef harbour_fee(tons):\n    return tons * RATE\n",
    "yard/berth.py": "def free(total, used):\n    return total - used\n",
}
QUESTION, ANSWER = "How is the harbour fee set?", "By weight (yard/fee.py:5)."


def test_the_model_can_only_read_and_is_told_of_a_false_citation(checkout, mode, model):
    write = ("create", {"path": "x.py", "content": ""})
    server = model([calls(("read", {"path": "yard/fee.py"}), write), "See yard/fee.py:50.", ANSWER])
    repo = checkout(YARD)
    said = mode(repo, "explain", QUESTION)
    assert (said["status"], said["answer"]) == ("SUCCESS", ANSWER)
    assert server.requests[0].tools == ["search", "read", "outline", "lookup"]
    assert "5:     return tons * RATE" in server.requests[1].messages[-2]["content"]
    assert "has 5 lines" in server.requests[2].last
    assert repo.sh("git status --porcelain --ignored") == ""


@pytest.mark.parametrize(("answer", "why"), [("See yard/tax.py:1.", "tax.py"), ("So.", "no place")])
def test_an_answer_that_cannot_be_checked_is_for_review(checkout, model, answer, why):
    model([answer])
    done = checkout(YARD)("explain", QUESTION)
    assert done.returncode == 1
    assert why in done.stdout.partition("REVIEW")[2]


def test_a_model_with_no_tools_is_shown_the_code_but_no_private_file(checkout, mode, model):
    server = model(lambda r: error(400, "does not support tools") if r.tools else ANSWER)
    private = {"shippies.toml": 'private = ["vault"]\n', "vault/fee.py": "harbour_fee = 7331\n"}
    assert mode(checkout(YARD | private), "explain", QUESTION)["status"] == "SUCCESS"
    assert "yard/fee.py:4\n4: def harbour_fee(tons):" in server.requests[-1].text
    assert "7331" not in server.requests[-1].text


def test_a_guide_is_followed_up_by_a_later_command(checkout, mode, model):
    server, repo = model([ANSWER]), checkout(YARD)
    assert repo("explain", "--continue", "Why?").returncode == 2
    mode(repo, "explain")
    assert "yard/berth.py:1 def free(total, used):" in server.requests[0].text
    mode(repo, "explain", "--continue", "Why?")
    mode(repo, "explain", "Why?")
    assert [ANSWER in request.text for request in server.requests] == [False, True, False]


def test_a_terminal_is_asked_for_follow_ups(checkout, model):
    server, (keyboard, terminal) = model([ANSWER]), pty.openpty()
    os.write(keyboard, b"And berths?\n\n")
    command, root = [COMMAND, "explain", QUESTION], checkout(YARD).root
    subprocess.run(command, cwd=root, stdin=terminal, stdout=terminal, timeout=120, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert len(server.requests) == 2
    assert QUESTION in server.requests[1].text


@pytest.mark.parametrize(
    ("answer", "sound"),
    [
        ("`a/b.py:2`, (./a/b.py:1-2), [Makefile:1], in my dócs/é f.md:1.", [True] * 4),
        ("a/b.py:3 a/b.py:0 a/b.py:1-3 b.py:1 /etc/passwd:1 ../a/b.py:1 x.ini:1", [False] * 7),
        ("In a/b.py at line 2, and `a/b.py`, lines 2-9, but not on line 4.", [True, False]),
        ("http://example.com:80/x, localhost:80, example.org:443, 127.0.0.1:80, x[a:2], 9:30", []),
    ],
)
def test_what_counts_as_a_citation(answer, sound, tmp_path):
    tree = Tree.of({"a/b.py": "x\r\ny", "Makefile": "a:\n", "my dócs/é f.md": "\ufeffz\n"})
    assert [not cited.fault for cited in citations(answer, Desk(tree, tmp_path, Config()))] == sound
