"""Each parser that we wrote, as a function of bytes, with samples to mutate.

A function returns for any input, and raises only for a fault of ours. `test_parsers.py` tries each
briefly, and `python -m bench.fuzz` for as long as it is told.
"""

import io
import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from coordinator.encoding import to_json
from coordinator.review.patch import patches
from coordinator.schedule.order import waits
from shippies import dependencies
from shippies.anchors import replace_anchor
from shippies.config import load_config
from shippies.errors import Refused, Rejected
from shippies.git import Git
from shippies.owners import owner_finder
from shippies.plan.describe import describe
from shippies.plan.load import parse_plan
from shippies.plan.types import Plan, Rewrite, Tests
from shippies.process import Finished
from shippies.rewrite import rewrite, validate
from shippies.scope import matcher
from shippies.secrets import Secrets
from shippies.secrets.finding import in_file
from shippies.source import text_of
from shippies.store import Store
from shippies.suite.commands import commands_of
from shippies.suite.junit_xml import Report
from shippies.suite.part import Part
from shippies.suite.scrubber import Scrubber
from shippies.suite.summary import summarise
from shippies.syntax import broken
from shippies.tree import File, Tree
from subagents.agent import reading, writing
from subagents.agent.splice import Block
from subagents.agent.tool import parsed
from subagents.model import wire
from subagents.model.faults import Fault
from subagents.model.types import as_json
from subagents.skills import parse as parse_skill

CUT = "\n====\n"
"""Parts the arguments of a parser that takes several."""
PATHS = ["a.py", "docs/größe.md", "app/[user-id]/page.ts", "a/" * 30 + "a" * 200]
CODE = '''import os


class Till:
    @staticmethod
    def total(items, tax=0):
        """The sum."""
        print("%s items" % len(items), os.path.join("a", items[0]))  # Why not.
        return items.__len__() * (tax + 1)
'''
PARSERS = {}


def parser(*samples):
    def register(parse):
        PARSERS[parse.__name__] = parse, [sample.encode() for sample in samples]
        return parse

    return register


def arguments(data, count):
    return [*text_of(data).split(CUT, count - 1), *[""] * count][:count]


@parser(
    'name: "caf\\u00e9"\ntests: {command: [make], timeout: 5, network: [a:1], shards: 2}\nsteps:\n'
    "- &e {id: a, type: edit, file: a.py, find: x, replace: !!str y}\n"
    "- {<<: *e, id: b, needs: a}\n",
    "%YAML 1.2\n---\nsteps:\n  - type: task\n    prompt: |\n      Do it.\n    paths: [a, '*.py']\n"
    "    where: f($$$A)\n    split: file\n  - {type: signature, symbol: a.b, add: c, pass: 1}\n",
    "steps:\n- type: rewrite\n  rule:\n    any: [{pattern: f($A)}, {kind: call, nthChild: 1}]\n"
    "    constraints: {A: {regex: ^a}}\n    utils: {u: {kind: call}}\n"
    "    transform: {B: {substring: {source: $A, startChar: 1}}}\n"
    "  to: g($B)\n  imports: import g\n",
)
def plan(data):
    try:
        loaded = parse_plan(text_of(data))
    except Refused as refusal:
        assert str(refusal).split(":")[1].isdigit()
        return
    stored = msgspec.convert(json.loads(to_json(loaded)), Plan)
    assert [describe(step) for step in stored.steps] == [describe(step) for step in loaded.steps]
    waits(loaded.steps, Tree.of(dict.fromkeys(PATHS, "")))


@parser(
    'private = ["a", "*.pem"]\nreview = true\n[models.fast]\nname = "m"\nprotocol = "blocks"\n'
    "input_price = 0.5\n[models.reasoning]\ntop_p = 1\n[limits]\nmax_cost = 2\nturns = 9\n"
)
def config(data):
    (Path.home() / "shippies.toml").write_bytes(data)
    with suppress(Refused):
        list(map(matcher(load_config(Path.home()).private), PATHS))


@parser("# All.\n* @a/b\n/docs/** c@d.e # F.\nmy\\ app/ @g\n**/a?/*\n*.[ch] @h\n")
def codeowners(data):
    with suppress(Refused):
        assert all(map(owner_finder(Tree.of({"CODEOWNERS": data})), PATHS))


@parser("app/[user-id]\n**/a/**/*.py\n[!a]*a*a?/\n")
def globs(data):
    list(map(matcher(text_of(data).split("\n")), PATHS))


@parser('name: a\ndescription: Use when: "it" rains\nmetadata: &m {k: [v, "\\x41", *m], <<: {}}')
def skill(data):
    with suppress(Rejected):
        assert parse_skill(b"---\n%s\n---\nDo." % data, "skills/a").description


@parser(f"{CODE}{CUT}def total(items,tax=0):\n{CUT}def total(items):\n\tpass\n")
def anchor(data):
    with suppress(Rejected):
        replace_anchor("a.py", *arguments(data, 3))


@parser(
    f"$X.__len__(){CUT}len($X){CUT}{CODE}",
    f"print($$$A, $B){CUT}log(f'{{$B}}', ($$$A,),\n    x=[$$$A]){CUT}{CODE}",
    f"return $A * $_{CUT}if $A:\n    return -$A{CUT}{CODE}",
)
def template(data):
    pattern, to, code = arguments(data, 3)
    try:
        validate(step := Rewrite(pattern=pattern, to=to, imports=("import math",)))
    except ValueError:
        return
    tree = Tree.of({"a.py": code})
    assert not broken(tree, rewrite(step, tree).edits)


@parser(
    '{"choices": [{"finish_reason": "stop", "message": {"content": "<think>a</think>b", '
    '"reasoning_details": [1], "tool_calls": [{"id": "1", '
    '"function": {"name": "edit", "arguments": '
    '"{\\"path\\": \\"a\\", \\"find\\": \\"b\\", \\"replace\\": null, \\"done\\": 1}"}}]}}], '
    '"usage": {"prompt_tokens": 1e3, "prompt_tokens_details": {"cached_tokens": "2"}}}',
    '{"status": "incomplete", "output": [{"type": "reasoning", "summary": [{"text": "a"}]}, '
    '{"type": "message", "content": [{"text": "b"}]}, {"type": "function_call", "call_id": 7, '
    '"name": "read", "arguments": {"path": "a", "start": "2"}}], "usage": {"output_tokens": 9}}',
    '{"error": {"code": "429", "message": "context length is 4096"}, "choices": [{"error": 1}]}',
)
def reply(data):
    try:
        body = msgspec.json.decode(data, type=dict)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return
    as_json(wire.counts(body))
    with suppress(Fault, Rejected):
        as_json(said := wire.reply(body, [], 100))
        assert isinstance(said.text, str)
        for call in said.tool_calls:
            parsed(call, [reading.Read, reading.Search, writing.Edit, writing.Rewrite])


@parser(
    "Here:\n```python\nimport math\nRATE = 2\n\ndef total(items, tax=0):\n    # Sum.\n"
    "    return math.ceil(len(items) * RATE)\n\nprint(total([]))\n```\nDone.",
    f"````\n{CODE}````\n",
)
def block(data):
    for span in (range(4, 9), range(9)):
        shown = Block("a.py", CODE, span)
        with suppress(Rejected):
            shown.replaced(shown.answer_in(text_of(data)), "Use len.")


@parser(f"a\nb\r\n@@ -1 +1 @@\nc{CUT}a\ndiff --git a/a b/a\n-c\n\\ No newline\n{'0' * 40}\n")
def patch(data):
    """The hunks must turn the old text into the new."""
    (store, base), (old, new) = _store(Path.home()), arguments(data, 2)
    before = store.commit(base, {"a b.txt": File(old.encode())})
    after = store.commit(before, {"a b.txt": File(new.encode())})
    [files] = patches(store, [(before, after)])
    if any("binary" in file.notes for file in files):
        return
    lines = old.removesuffix("\n").split("\n") if old else []
    for hunk in (hunk for file in files for hunk in reversed(file.hunks)):
        start, size = max(hunk.old - 1, 0), sum(line[0] in " -" for line in hunk.lines)
        lines[start : start + size] = [line[1:] for line in hunk.lines if line[0] in " +"]
    assert "\n".join(lines) == new.removesuffix("\n")


@cache
def _store(home):
    """And its first commit. `home` is the test's own, or the fuzzer's."""
    Git(home)("init", "--quiet", "repo")
    store = Store(home / "repo")
    return store, store.snapshot()


@parser(
    "begin\t1\nlisted\t1\ta::t\ta::u\nrunning\t1\ta::t\n"
    "result\t1\ta::t\tfailed\tno\\n\\x1b[1m\t/w/a\n"
    "frames\t1\ta::t\ta.py\nresult\t1\ta::u\tskipped\tat 0xabcdef1\t\nran\t1\ta.py\t1\t3\n"
    "seconds\t1\ta\t0.5\nnamesake\t1\ta\tb\tc\td\ndeferred\t1\ta::v\nend\t1\t1\t0.2\n"
)
def results(data):
    part = Part(commands_of(["pytest"])[0], finished=Finished(1, text_of(data), 1))
    part.told.read(io.BytesIO(data))
    scrubber = Scrubber(Secrets(frozenset(["made-up-secret"])).mask, ["/w"], Tree.of({"a.py": ""}))
    msgspec.json.encode(summarise([part], Tests(), scrubber))


@parser(
    '<?xml version="1.0" encoding="utf-8"?><testsuites xmlns="n"><testsuite name="pytest">'
    '<testcase classname="a" name="b"><failure message="c&#10;">d<![CDATA[e]]></failure></testcase>'
    '<testcase name="f"><skipped/><system-out>&amp;</system-out></testcase>'
    "</testsuite></testsuites>"
)
def junit(data):
    with suppress(ValueError):
        msgspec.json.encode(Report(io.BytesIO(data)).outcomes)


@parser("cd a && X='b c' uv run python -m pytest -q \"t\" 2>&1 | tee $(d); make test # e\n")
def command(data):
    for found in commands_of([text_of(data)]):
        assert found.selects in (True, False)


@parser(
    f'pyproject.toml{CUT}[project]\ndependencies = ["a>1"]\n'
    "[tool.poetry.dependencies]\nb = {{c = 1}}\n",
    f'package.json{CUT}{{"dependencies": {{"a": "1"}}, "scripts": ["b"]}}',
    f"setup.py{CUT}A = ['a']\nsetup(install_requires=A + ['b'], extras_require={{'c': A}})\n",
    f"setup.cfg{CUT}[options]\ninstall_requires =\n  a # b\n",
    f'.env{CUT}TOKEN="a1b2c3\\"d4"\nURL=x://u:p%41ssword@h?key=abcdef12\n',
)
def settings(data):
    name, text = arguments(data, 2)
    dependencies.declared(Tree.of({name: text}))
    Secrets(frozenset(in_file(name, text))).mask(text)
