"""One edit in each of many directories, by a scripted model: time, requests and bytes sent.

The script gives each tool the right edit in the fewest replies that its protocol allows, so this
measures the tools' own cost and says nothing of any model's skill. The learnt rule is scripted too.
The peers run under xargs, with no isolation and no tests.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.projects import IDENTITY, git
from bench.timing import OURS, peer, timed
from tests.model_server import ModelServer, calls

AT_ONCE = 16
OLD, NEW = "items.__len__()", "len(items)"
PROMPT = "Call len() instead of the __len__ method."
MODULE = '''"""Sizes of the orders in {name}."""


def size(items):
    """How many items an order holds."""
    return items.__len__()


def is_bulk(items):
    return size(items) > {number}
'''
TEST = "from {name}.orders import size\n\n\ndef test_size():\n    assert size([1, 2]) == 2\n"
RULE = json.dumps({"pattern": "$X.__len__()", "to": "len($X)"})


def build(root: Path, directories: int) -> None:
    (root / "tests").mkdir(parents=True)
    for number in range(directories):
        name = f"shop{number:04}"
        (root / name).mkdir()
        (root / name / "orders.py").write_text(MODULE.format(name=name, number=number))
        (root / f"tests/test_{name}.py").write_text(TEST.format(name=name))
    (root / "pytest.ini").write_text("[pytest]\npythonpath = .\n")
    (root / ".gitignore").write_text("__pycache__/\n.venv/\n")
    timed([sys.executable, "-m", "venv", ".venv"], root)
    timed([".venv/bin/pip", "install", "pytest"], root)
    git(root, "init", "--quiet")
    git(root, "add", ".")
    git(root, *IDENTITY, "commit", "--quiet", "--message", "Open the shops")


def file_in(request) -> str:
    return re.findall(r"shop\d+/orders\.py", request.text)[-1]


def for_us(request):
    if not request.tools:
        return RULE
    return calls(("edit", {"path": file_in(request), "find": OLD, "replace": NEW, "done": True}))


def for_aider(request):
    block = f"<<<<<<< SEARCH\n    return {OLD}\n=======\n    return {NEW}\n>>>>>>> REPLACE"
    return f"orders.py\n```python\n{block}\n```\n"


def for_mini(request):
    """It is shown no code, so it must read before it can edit, and then say that it is done."""
    file = file_in(request)
    commands = [f"cat {file}", f"sed -i 's/{OLD}/{NEW}/' {file}"]
    commands.append("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    turn = sum(message["role"] == "assistant" for message in request.messages)
    return calls(("bash", {"command": commands[turn]}))


def ours(scratch: Path, *, induce: bool) -> str:
    step = {"type": "task", "prompt": PROMPT, "where": "$X.__len__()", "induce": induce}
    (scratch / "plan.yaml").write_text(json.dumps({"steps": [step]}))
    return f"{OURS} run {scratch}/plan.yaml --jobs {AT_ONCE} --fresh --apply"


def aider(scratch: Path) -> str:
    known = {"max_input_tokens": 128_000, "litellm_provider": "openai", "mode": "chat"}
    (scratch / "models.json").write_text(json.dumps({"openai/scripted": known}))
    return each_file(
        f"{peer('aider-chat==0.86.2', 'aider')} --model openai/scripted --edit-format diff"
        f" --model-metadata-file {scratch}/models.json --no-git --no-stream --no-auto-lint"
        " --no-check-update --no-analytics --no-show-model-warnings --no-show-release-notes"
        f" --yes-always --message {shlex.quote(PROMPT)} {{}}"
    )


def mini(scratch: Path) -> str:
    return each_file(
        f"{peer('mini-swe-agent==2.4.6', 'mini')} --model openai/scripted --yolo"
        f" --exit-immediately --output {scratch}/{{}}.json --task {shlex.quote(PROMPT + ' In {}')}"
    )


def each_file(command: str) -> str:
    return f"ls shop*/orders.py | xargs -P{AT_ONCE} -I{{}} {command}"


def measure(
    root: Path, scratch: Path, command: str, script, delay: float
) -> tuple[float, int, int]:
    git(root, "reset", "--quiet", "--hard")
    git(root, "clean", "-qfd")
    with ModelServer(script, delay) as server, tempfile.TemporaryDirectory(dir=scratch) as home:
        env = os.environ | server.env | {"HOME": home, "OPENAI_API_BASE": server.url}
        env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_CONFIGURED": "true"}
        env |= {"MSWEA_COST_TRACKING": "ignore_errors"}
        seconds = timed(command, root, env=env, stdin=subprocess.DEVNULL)
    assert all(NEW in file.read_text() for file in root.glob("shop*/orders.py"))
    return seconds, len(server.requests), sum(request.size for request in server.requests)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fanout", description=__doc__)
    parser.add_argument("tools", nargs="*", default=["ours", "ours-rule", "aider", "mini"])
    parser.add_argument("--directories", type=int, default=48)
    parser.add_argument("--delay", type=float, default=2, help="seconds that a reply takes")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    count = options.directories
    with tempfile.TemporaryDirectory() as temp:
        scratch, root = Path(temp), Path(temp, "shops")
        build(root, count)
        tools = {
            "ours": lambda: (ours(scratch, induce=False), for_us),
            "ours-rule": lambda: (ours(scratch, induce=True), for_us),
            "aider": lambda: (aider(scratch), for_aider),
            "mini": lambda: (mini(scratch), for_mini),
        }
        runs = {tool: [] for tool in options.tools}
        for _ in range(options.repeats):
            for tool, done in runs.items():
                done.append(measure(root, scratch, *tools[tool](), options.delay))
    print(f"The wait alone: {-(-count // AT_ONCE) * options.delay:.0f} s\n")
    print("| tool | median s | spread s | requests | bytes a directory |\n|---|---|---|---|---|")
    for tool, done in runs.items():
        seconds, requests, sent = zip(*done, strict=True)
        times = f"{statistics.median(seconds):.1f} | {min(seconds):.1f}–{max(seconds):.1f}"
        print(f"| {tool} | {times} | {max(requests)} | {max(sent) // count:,} |")


if __name__ == "__main__":
    main()
