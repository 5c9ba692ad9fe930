"""A reviewer's decisions, through the installed command."""

import json

import pytest

FILES = {
    **{f"{name}/m.py": "N = 1\n" for name in ("lib", "app", "docs")},
    "app/other.py": "N = 1\n",
    "tests/test_app.py": "import app.m\n\n\ndef test_app():\n    assert app.m.N\n",
    "CODEOWNERS": "/lib/ @org/core\n/app/ @org/apps\n",
}
BUMP = {"id": "bump", "type": "rewrite", "pattern": "N = 1", "to": "N = 2"}
NOTE = {"id": "note", "type": "create", "file": "NOTE", "content": "Bumped.\n"}
NEEDY = [
    {"id": "offer", "type": "edit", "file": "lib/m.py", "find": "N = 1", "replace": "M = 2"},
    {"id": "use", "type": "edit", "file": "app/m.py", "find": "N = 1"}
    | {"replace": "from lib.m import M as N"},
    NOTE,
]


@pytest.fixture
def repo(checkout):
    return checkout(FILES)


def changed(repo):
    return set(repo.sh("git ls-files --modified --others --exclude-standard").split())


def test_skip_adds_to_what_is_left_out_and_only_starts_afresh(repo, home):
    repo.run([BUMP, NOTE])
    assert repo("apply", "--skip", "bump:docs", "--skip", "app/other.py").returncode == 0
    assert changed(repo) == {"lib/m.py", "app/m.py", "NOTE"}
    assert repo("apply", "--skip", "note").returncode == 0
    assert changed(repo) == {"lib/m.py", "app/m.py"}
    assert repo("apply", "--only", "docs/", "--only", "app/other.py").returncode == 0
    assert changed(repo) == {"docs/m.py", "app/other.py"}
    [memory] = home.rglob("memory.md")
    assert "`app/other.py`: A reviewer rejected this change: Rewrite N = 1" in memory.read_text()


def test_what_is_left_is_gated_again_and_a_new_failure_needs_accepting(repo):
    repo.run(NEEDY)
    refused = repo("apply", "--skip", "offer")
    assert (refused.returncode, "--accept-review" in refused.stderr) == (2, True)
    assert changed(repo) == set()
    repo("apply", "--accept-review")
    assert changed(repo) == {"NOTE"}


def test_a_mistaken_decision_is_refused_and_records_nothing(repo):
    repo.run([BUMP])
    assert "Did you mean 'bump:lib'" in repo("apply", "--skip", "bump:lbi").stderr
    back = repo("review", "--skip", "lib", "--send-back", "bump:app", "--comment", "No.")
    assert (back.returncode, "has no editor" in back.stderr) == (2, True)
    assert "--send-back" in repo("review", "--comment", "No.").stderr
    assert json.loads(repo("show", "--json").stdout)["status"] == "SUCCESS"


def test_only_refuses_a_choice_that_would_bring_an_unnamed_change_along(repo):
    again = {"id": "again", "type": "edit", "file": "app/m.py", "find": "2", "replace": "3"}
    repo.run([BUMP, again])
    done = repo("apply", "--only", "again", "--only", "app/other.py")
    assert (done.returncode, "app/m.py is changed both" in done.stderr) == (2, True)


def test_a_split_makes_a_branch_for_each_owner_stacked_where_the_tests_need_it(repo):
    repo.run(NEEDY)
    done = repo("apply", "--split", "owner", "--branch", "x", "--json")
    assert json.loads(done.stdout)["stacked"] == {"x/org-apps": "x/org-core"}
    assert repo.sh("git diff --name-only main x/org-core") == "lib/m.py"
    assert repo.sh("git diff --name-only x/org-core x/org-apps") == "app/m.py"
    assert repo.sh("git diff --name-only main x/unowned") == "NOTE"
    assert changed(repo) == set()


def test_a_split_without_owners_is_refused(checkout):
    repo = checkout(FILES | {"CODEOWNERS": None})
    repo.run([NOTE])
    done = repo("apply", "--split", "owner")
    assert (done.returncode, "CODEOWNERS" in done.stderr) == (2, True)
    assert repo.sh("git branch --format='%(refname:short)'") == "main"


def test_the_description_counts_sites_and_keeps_the_plans_words_as_text(repo):
    lost = {"id": "lost", "type": "delete", "file": "a|`b`<i>", "optional": False}
    repo.run([BUMP, lost], name="Bump <b>N</b>")
    lines = repo("show", "--markdown").stdout.splitlines()
    assert lines[0] == r"## Bump \<b\>N\<\/b\>"
    assert lines[2] == "**REVIEW**: 4 files changed. Tests: 1 passed, 0 failed, 0 skipped."
    assert lines[6] == "| `bump` | `Rewrite N = 1 to N = 2` | the plan | done | 4 | 4 | 1 |"
    assert lines[7].startswith(r"| `lost` | `` Delete a\|`b`<i> `` |")
    assert "### Not delivered" in lines
