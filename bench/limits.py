"""Inputs at and past each stated limit, through the CLI, with its memory and CPU time capped.

A case holds if the command ends by itself and says what the case expects. See docs/limits.md.
"""

import argparse
import gzip
import json
import os
import resource
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.projects import git
from bench.timing import OURS
from bench.usage import used

ADDRESS_SPACE, CPU_SECONDS = 10**9, 20
HUGE = 4 * 10**9
SOURCE = "def size(items):\n    return items.__len__()\n"
EDIT = {"type": "edit", "file": "a.py", "find": "items.__len__()", "replace": "len(items)"}
REWRITE = {"type": "rewrite", "pattern": "$X.__len__()", "to": "len($X)"}
RENAME = {"type": "rename", "symbol": "a.size", "to": "count"}
TASK = {"type": "task", "prompt": "Use len.", "paths": ["a.py"], "attempts": 1}
BLOCKS = {"shippies.toml": '[models.fast]\nprotocol = "blocks"\n'}
STARS, LONG_NAME = "*a" * 30 + "*b", "a" * 200


@dataclass(frozen=True)
class Case:
    says: str
    files: Mapping[str, str | int] = field(default_factory=dict)
    """A number is the size of a file of zeros."""
    command: str = "check"
    reply: bytes = b""
    """The model's. One that does not start like JSON or gzip is sent again and again."""


def plan(*steps: dict, **tests: object) -> dict[str, str]:
    return {"plan.yaml": json.dumps({"steps": steps, "tests": {"command": "true"} | tests})}


def aliases(shape: str, first: str) -> str:
    """Each of 12 levels names the one before nine times."""
    levels = (f"a{n + 1}: &a{n + 1} " + shape % ", ".join([f"*a{n}"] * 9) for n in range(12))
    return "\n".join([f"a0: &a0 {first}", *levels, "steps: *a12"])


def from_model(says: str, reply: bytes, files: Mapping[str, str] = {}) -> Case:
    return Case(says, {**plan(TASK), **files}, "run", reply)


def saying(text: str) -> bytes:
    return json.dumps({"choices": [{"message": {"content": text}}]}).encode()


def from_tests(says: str, command: str, **tests: object) -> Case:
    return Case(says, plan(EDIT, command=command, **tests), "run")


def junit(says: str, command: str) -> Case:
    return from_tests(says, f"({command}) > j.xml", junit="j.xml")


def repeated(text: str, size: int) -> str:
    return f"yes '{text}' | head -c {size}"


def cases() -> dict[str, Case]:
    long_alias = f"steps:\n- &a {{type: create, file: b, content: {'x' * 500_000}}}\n"
    lists = ", ".join(f"$$$A{n}, {n}" for n in range(8))
    backtracking = {"type": "rewrite", "rule": {"kind": "string", "regex": "(a+)+b"}, "to": "1"}
    by_owner = plan(TASK | {"split": "owner", "paths": ["."]})
    skill, skilled = ".agents/skills/s/SKILL.md", plan(TASK | {"skills": ["s"]})
    entities = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 9}">' for n in range(12))
    passing = '<testsuite><testcase name="t"><system-out>'
    return {
        "plan: 4 GB": Case("bytes at most", {"plan.yaml": HUGE}),
        "plan: many values": Case("values", {"plan.yaml": f"steps: [{'a,' * 990_000}]"}),
        "plan: alias bomb": Case("values", {"plan.yaml": aliases("[%s]", "[x]")}),
        "plan: merge bomb": Case("values", {"plan.yaml": aliases("{<<: [%s]}", "{x: y}")}),
        "plan: long aliases": Case("characters", {"plan.yaml": long_alias + "- *a\n" * 10_000}),
        "plan: nesting": Case("levels deep", {"plan.yaml": "steps: " + "[" * 1_000_000}),
        "plan: backtracking glob": Case(
            "+    return len(", plan(REWRITE | {"exclude": [STARS]}) | {LONG_NAME: ""}
        ),
        "pattern: long": Case("may hold", plan(REWRITE | {"pattern": "(" * 9**6 + ")" * 9**6})),
        "pattern: nesting": Case("failed", plan(REWRITE | {"pattern": "-" * 9990 + "$X"})),
        "pattern: 8 lists": Case("failed", plan(REWRITE | {"pattern": f"f($X, {lists})"})),
        "pattern: backtracking regex": Case(
            "failed", plan(backtracking) | {"b.py": repr("a" * 100_000)}
        ),
        "config: 4 GB": Case("bytes at most", plan(TASK) | {"shippies.toml": HUGE}),
        "config: deep key": Case("nested", plan(TASK) | {"shippies.toml": "a." * 400_000 + "a=1"}),
        "config: nesting": Case("nested", plan(TASK) | {"shippies.toml": "a=" + "[" * 400_000}),
        "CODEOWNERS: 4 GB": Case("bytes at most", by_owner | {"CODEOWNERS": HUGE}),
        "CODEOWNERS: backtracking": Case(
            "@all", by_owner | {"CODEOWNERS": f"* @all\n{STARS} @b", LONG_NAME: ""}
        ),
        "skill: 4 GB": Case("holds over", skilled | {skill: HUGE}),
        "skill: alias bomb": Case(
            "description", skilled | {skill: f"---\n{aliases('[%s]', '[x]')}\n---\n"}
        ),
        "file: 4 GB, edited": Case("over 16 MB", plan(EDIT) | {"a.py": HUGE}),
        "file: 4 GB, searched": Case("over 16 MB", plan(REWRITE, RENAME) | {"b.py": HUGE}),
        "file: 200 MB, carried": Case(
            "SUCCESS", plan(EDIT, command="test $(wc -c < b) = 200000000") | {"b": 2 * 10**8}, "run"
        ),
        "file: nested brackets": Case(
            "b.py",
            plan(REWRITE, RENAME) | {"b.py": "size(" * 10_000 + "x.__len__()" + ")" * 10_000},
        ),
        "file: long chain": Case(
            "too deeply", plan(RENAME) | {"b.py": "from a import size\nx = size" + " + 1" * 2000}
        ),
        "file: nested matches": Case("b.py", plan(REWRITE) | {"b.py": "x" + ".__len__()" * 1500}),
        "reply: endless": from_model("larger than 8 MB", b" " * 65536),
        "reply: gzip bomb": from_model("larger than 8 MB", gzip.compress(bytes(10**8), 9)),
        "reply: nesting": from_model("not a JSON object", b'{"a":' * 1_000_000),
        "reply: open fences": from_model("no usable", saying("```a\n" * 200_000), BLOCKS),
        "reply: blank lines": from_model("no usable", saying(" \n" * 500_000), BLOCKS),
        "tests: 300 MB of output": from_tests("SUCCESS", repeated("a" * 99, 3 * 10**8)),
        "tests: endless records": from_tests(
            "SUCCESS", f'{repeated("a" * 9999, 3 * 10**8)} >> "$SHIPPIES_PROBE/records"'
        ),
        "JUnit: 4 GB": from_tests("over 256 MB", f"truncate -s {HUGE} j.xml", junit="j.xml"),
        "JUnit: 200 MB of output": junit(
            "1 passed",
            f"echo '{passing}'; {repeated('a' * 999, 2 * 10**8)}; "
            "echo '</system-out></testcase></testsuite>'",
        ),
        "JUnit: entity bomb": junit("entity", f"echo '<!DOCTYPE a [{entities}]><a>&a12;</a>'"),
        "JUnit: nesting": junit("levels deep", repeated("<a>", 10**7)),
        "JUnit: endless tag": junit("tags is over", f"printf '<a b=\"'; {repeated('a', 10**8)}"),
    }


@contextmanager
def model(reply: bytes) -> Iterator[dict[str, str]]:
    is_gzip = reply.startswith(b"\x1f\x8b")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(ConnectionError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + b"Content-Encoding: gzip\r\n" * is_gzip)
                self.wfile.write(b"\r\n" + reply)
                while not is_gzip and not reply.startswith(b"{"):
                    self.wfile.write(reply)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        yield {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none", "SHIPPIES_MODEL": "scripted"}
        server.shutdown()


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def lay_out(root: Path, files: Mapping[str, str | int]) -> None:
    for name, content in {"a.py": SOURCE, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with (root / name).open("w") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
    git(root, "init", "--quiet")


def holds(name: str, case: Case) -> bool:
    with tempfile.TemporaryDirectory() as scratch, model(case.reply) as settings:
        lay_out(root := Path(scratch, "repo"), case.files)
        # glibc would set address space aside for each thread, and never touch it.
        env = os.environ | settings | {"SHIPPIES_HOME": f"{scratch}/home", "MALLOC_ARENA_MAX": "1"}
        command = [OURS, case.command, "plan.yaml"]
        usage = used(command, root, codes=range(-64, 256), env=env, preexec_fn=cap)
    held = 0 <= usage.code <= 3 and case.says in usage.output and "Traceback" not in usage.output
    verdict = "holds" if held else f"FAILS: {usage.output[-400:]!r}"
    print(f"| {name} | {usage.code} | {usage.own_cpu:.1f} | {usage.megabytes:.0f} | {verdict} |")
    return held


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.limits", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="such as 'plan:*'")
    names = parser.parse_args().names
    chosen = [item for item in cases().items() if any(fnmatch(item[0], name) for name in names)]
    print("| input | exit | CPU s | peak MB | |\n|---|---|---|---|---|")
    sys.exit(sum(not holds(name, case) for name, case in chosen))


if __name__ == "__main__":
    main()
