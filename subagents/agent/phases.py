"""A phase under the blocks protocol: ask for a piece of code, test it, and keep what helps."""

import re

from shippies.errors import Rejected
from shippies.guards.modules import module_names
from shippies.guards.protected import test_homes
from shippies.guards.red import NO_MEMBER, NO_MODULE
from subagents.agent.additions import added_to, module_path, new_packages, only_tests
from subagents.agent.desk import Objection
from subagents.agent.repair import repair
from subagents.agent.sampler import Sampler
from subagents.evidence import FAILURES
from subagents.excerpts import Excerpt, fenced, fenced_blocks

NEW_CODE_TOKENS = 1024
MOST_ADDITIONS = 8


async def work_phase(sampler: Sampler) -> None:
    if sampler.step.phase == "test":
        await _write_tests(sampler)
    elif sampler.step.phase == "fix":
        await repair(sampler, await sampler.check())
    else:
        await repair(sampler, await _add_what_is_missing(sampler))


async def _write_tests(sampler: Sampler) -> None:
    named = {path for path, _ in sampler.brief.focus}
    code = [p.text() for p in sampler.brief.shown if isinstance(p, Excerpt) and p.path in named]
    request = "Write a short pytest file for this task. Import the code under test."

    def parts() -> list[str]:
        return [sampler.fitted("\n\n".join(code)), *sampler.task, request]

    reply = await sampler.ask("write tests", parts, NEW_CODE_TOKENS, "test")
    name, text = only_tests(_code_in(reply), sampler.step.prompt)
    path = f"{test_homes(sampler.desk.tree)[0]}/{name}.py"
    while path in sampler.desk.tree:
        path = path.removesuffix(".py") + "_more.py"
    sampler.desk.change(sampler.desk.revised(path, text))


async def _add_what_is_missing(sampler: Sampler) -> Objection | None:
    """One import that fails after another. Returns what the tests then object to."""
    objection: Objection | None = Objection(sampler.brief.evidence)
    for _ in range(MOST_ADDITIONS):
        if not objection or not (missing := _missing(sampler, objection.text)):
            break
        await _add(sampler, *missing)
        objection = await sampler.check()
    return objection


async def _add(sampler: Sampler, path: str, name: str) -> None:
    desk, evidence = sampler.desk, sampler.brief.evidence
    old = desk.text(path) if path in desk.tree else ""
    tests = evidence.partition(FAILURES)[0].strip() or evidence
    request = f"Write the definition of {name or 'what the tests import'}, and no test."

    def parts() -> list[str]:
        shown = f"{path} is now:\n{fenced(sampler.fitted(old))}" if old.strip() else ""
        return [sampler.fitted(tests), shown, *sampler.task, request]

    reply = await sampler.ask(f"add to {path}", parts, NEW_CODE_TOKENS)
    edits = desk.revised(path, added_to(path, old, _code_in(reply)))
    desk.change({**new_packages(path, desk.tree), **edits})


def _missing(sampler: Sampler, failure: str) -> tuple[str, str] | None:
    """The file to add to, and the name that it lacks."""
    tree = sampler.desk.tree
    if found := NO_MODULE.search(failure):
        # The error names only the first package on the way that is missing.
        wanted = re.search(rf"from ({found[1]}\b[\w.]*) import (\w+)", sampler.brief.evidence)
        module, name = wanted.groups() if wanted else (found[1], "")
    elif found := NO_MEMBER.search(failure):
        module, name = found["module"] or found["owner"], found["name"] or found["attribute"]
    else:
        return None
    package = module.partition(".")[0]
    if package not in module_names(tree) and f"`{package}`" not in sampler.step.prompt:
        raise Rejected(f"{package} is not installed, and is no part of the project.")
    return module_path(module, tree), name


def _code_in(reply: str) -> str:
    if blocks := fenced_blocks(reply):
        return "\n\n".join(blocks)
    raise Rejected("the reply holds no whole block of code.")
