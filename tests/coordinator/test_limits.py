import os

from shippies.tree import LARGEST_FILE


def test_an_oversized_file_reaches_the_tests_whole_but_no_step(checkout):
    repo = checkout({"a.py": "x = old(1)\n"})
    (repo.root / "big.py").write_text("x = old(2)\n")
    os.truncate(repo.root / "big.py", LARGEST_FILE + 1)
    steps = [
        {"id": "port", "type": "rewrite", "pattern": "old($X)", "to": "new($X)"},
        {"id": "fix", "type": "edit", "file": "big.py", "find": "old", "replace": "new"},
    ]

    report = repo.run(steps, tests=f"test $(wc -c < big.py) = {LARGEST_FILE + 1}")

    assert report["statuses"] == {"port": "done", "fix": "failed"}
    assert report["tests"]["passed"] == 1
    assert "over 16 MB" in report["steps"][1]["reason"]
    assert [(f["kind"], f["file"]) for f in report["findings"]] == [("oversized-file", "big.py")]


def test_code_that_is_nested_too_deeply_fails_the_step_and_not_the_command(checkout):
    repo = checkout({"a.py": "def f(): pass\nN = f()" + " + 1" * 2000 + "\n"})

    done = repo("check", repo.plan([{"type": "rename", "symbol": "a.f", "to": "g"}]))

    assert (done.returncode, "nested too deeply" in done.stdout + done.stderr) == (1, True)
