"""Learning a rewrite from a task's first groups, so that the others cost no tokens."""

import ast
import json
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff

import anyio.to_thread
import msgspec

from shippies.errors import Rejected
from shippies.languages import known_language, parse, suffixes
from shippies.plan.types import Rewrite, Task
from shippies.rewrite import rewrite, validate
from shippies.source import Source
from shippies.store import Store
from shippies.syntax import parse_python
from shippies.tree import Tree
from subagents.excerpts import fenced
from subagents.job import Job
from subagents.model import Call, Message, Models
from subagents.soul import prompt

ROUNDS = 3
SHOWN = 6000
"""Characters of diff in one message. The rule is tried on all of it, whatever is shown."""


@dataclass(frozen=True)
class Example:
    path: str
    before: str
    after: str
    tree: Tree


def rule_group(step: str) -> str:
    """The name under which learning a step's rule is paid for."""
    return f"{step}:rule"


async def learn(job: Job, store: Store, models: Models) -> Rewrite | None:
    """A rewrite that reproduces every one of the job's examples, if the model can find one."""
    examples = await anyio.to_thread.run_sync(_examples, job, store)
    if not examples:
        return None
    diffs = [_diff(e.path, e.before, e.after)[: SHOWN // min(len(examples), 6)] for e in examples]
    request = (
        f"Task: {job.step.prompt.strip()}\nLanguage: {job.step.language}\n"
        f"Sites: {', '.join(job.step.where)}\n\n{fenced(''.join(diffs)[:SHOWN], 'diff')}"
    )
    messages: list[Message] = [
        {"role": "system", "content": prompt("induction")},
        {"role": "user", "content": request},
    ]
    for attempt in range(1, ROUNDS + 1):
        try:
            reply = await models.ask(Call(rule_group(job.step.id), attempt, "reasoning"), messages)
        except Rejected:
            return None
        if "{" not in reply.text and "NONE" in reply.text:
            return None
        try:
            return await anyio.to_thread.run_sync(_proved, reply.text, job.step, examples)
        except ValueError as error:
            messages += [reply.message, {"role": "user", "content": f"{error}\nTry again."}]
    return None


def _examples(job: Job, store: Store) -> list[Example]:
    """None at all, if a group did what no rewrite can: add a file, say, or edit a document."""
    examples = []
    endings = suffixes(known_language(job.step.language))
    for before, after in job.examples:
        tree = store.tree(before)
        for path, file in store.edits(before, after).items():
            if file is None or path not in tree or not path.endswith(endings):
                return []
            try:
                old, new = (Source.decode(path, data).text for data in (tree.read(path), file.data))
            except Rejected:
                return []
            examples.append(Example(path, old, new, tree))
    return examples


def _proved(reply: str, task: Task, examples: Sequence[Example]) -> Rewrite:
    """The rule in a reply. `ValueError` tells the model what is wrong with it."""
    rule = _proposed(reply, task)
    for example in examples:
        change = rewrite(rule, example.tree, [example.path])
        made = Source.decode(example.path, example.tree.after(change.edits).read(example.path)).text
        if made == example.before or not _reproduces(made, example, rule.language):
            diff = fenced(_diff(example.path, made, example.after)[:SHOWN], "diff")
            left = "".join(f"\n{finding}" for finding in change.findings[:5])
            raise ValueError(f"After your rewrite, this is still to be done:\n{diff}{left}")
    return rule


def _proposed(reply: str, task: Task) -> Rewrite:
    try:
        fields, _ = json.JSONDecoder(strict=False).raw_decode(reply, reply.index("{"))
        chosen = {key: fields[key] for key in ("pattern", "rule", "to", "imports") if key in fields}
        if "constraints" in fields:
            bare = chosen.get("rule") or {"pattern": chosen.get("pattern")}
            chosen |= {"pattern": "", "rule": {"rule": bare, "constraints": fields["constraints"]}}
        scope = {"paths": task.paths, "exclude": task.exclude, "language": task.language}
        rule = msgspec.convert(chosen | scope, Rewrite)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ValueError(f"That is not one JSON object with `pattern` and `to`: {error}") from None
    validate(rule)
    return rule


def _reproduces(made: str, example: Example, language: str) -> bool:
    """Layout does not count, nor does an old import that only one side tidied away."""
    (_, old), (code, imports), (wanted_code, wanted) = (
        _essence(text, known_language(language)) for text in (example.before, made, example.after)
    )
    return code == wanted_code and imports - old == wanted - old


def _essence(text: str, language: str) -> tuple[str, set[str]]:
    """A file's code and comments with no layout, and apart from them its top-level imports."""
    if language != "python":
        return "".join(text.split()), set()
    comments = [node.text().rstrip() for node in parse(text, language).find_all(kind="comment")]
    try:
        body = parse_python(text).body
    except (SyntaxError, ValueError):
        return "".join(text.split()), set()
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {f"{getattr(n, 'module', '')} {ast.dump(name)}" for n in imports for name in n.names}
    return str([ast.dump(node) for node in body if node not in imports] + comments), names


def _diff(path: str, old: str, new: str) -> str:
    lines = unified_diff(old.splitlines(), new.splitlines(), path, path, n=1, lineterm="")
    return "".join(f"{line}\n" for line in lines)
