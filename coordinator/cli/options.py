"""The options that several commands share, declared once."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coordinator.cli import context
from coordinator.cli.context import Json, NoSandbox
from shippies.errors import Refused

if TYPE_CHECKING:
    from coordinator.journal.events import Options
    from coordinator.project import Project
    from shippies.plan.types import Plan, Step

Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Groups worked at once. Default: 16.")
]
Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report here.")]
Apply = Annotated[bool, typer.Option("--apply", help="Apply a SUCCESS at once.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse no change from an earlier run.")]
Sample = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Work this many groups of each task; project the cost."),
]
MaxTokens = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Stop at this many tokens.")
]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="DOLLARS", help="Stop at this cost.")]
Temporal = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use the workers of this Temporal server.")
]
Remote = Annotated[
    str | None, typer.Option(metavar="URL", help="The git remote that carries commits to workers.")
]
PushAll = Annotated[
    bool, typer.Option("--push-all", help="Push untracked and filtered files there too.")
]
TestCommand = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="Runs the suite. Default: pytest.")
]
KnownFailure = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="A test, class or file that may go on failing. Repeatable."),
]
Agent = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="Edits in place of the built-in editor.")
]
Attempts = Annotated[int, typer.Option(min=1, metavar="N", help="Attempts for each group.")]


@dataclass(frozen=True)
class WorkOptions:
    """Of `resume`, and of every command that starts a run."""

    jobs: Jobs = None
    report: Report = None
    apply: Apply = False
    max_tokens: MaxTokens = None
    max_cost: MaxCost = None
    temporal: Temporal = None
    remote: Remote = None
    push_all: PushAll = False
    no_sandbox: NoSandbox = False
    json: Json = False

    def project(self) -> Project:
        return context.project(sandbox=not self.no_sandbox)

    def over(self, options: Options) -> Options:
        """What is not given stays as it is, but for leave to go without a sandbox."""
        from msgspec.structs import replace

        given = {"jobs": self.jobs, "max_tokens": self.max_tokens, "max_cost": self.max_cost}
        changed = {name: value for name, value in given.items() if value is not None}
        options = replace(options, sandbox=not self.no_sandbox, **changed)
        return _placed(options, self.temporal, self.remote, self.push_all)


@dataclass(frozen=True)
class RunOptions(WorkOptions):
    fresh: Fresh = False
    sample: Sample = None

    def stored(self) -> Options:
        from coordinator.journal.events import Options

        return self.over(Options(fresh=self.fresh, sample=self.sample))


def _placed(options: Options, temporal: str | None, remote: str | None, push_all: bool) -> Options:
    """The options, with where the work is done."""
    from importlib.util import find_spec

    from msgspec.structs import replace

    address = options.temporal if temporal is None else temporal.strip()
    if not address and not remote:
        return replace(options, temporal="")
    if not address or not (remote or options.remote):
        raise Refused(
            "--temporal and --remote go together: one finds workers, one carries commits."
        )
    if not find_spec("temporalio"):
        raise Refused("Workers need Temporal's library. Install the extra: shippies[temporal]")

    from coordinator.temporal.remote import locate

    url = locate(context.root(), remote) if remote else options.remote
    # Leave to push was given for one remote.
    push_all |= options.push_all and url == options.remote
    return replace(options, temporal=address, remote=url, push_all=push_all)


@dataclass(frozen=True)
class EditorOptions:
    """Of the modes, which have no plan.yaml in which to say these."""

    tests: TestCommand = None
    known_failure: KnownFailure = None
    agent: Agent = None
    attempts: Attempts = 3

    def plan(self, name: str, tasks: Sequence[Step]) -> Plan:
        from msgspec.structs import replace

        from shippies.plan.types import Plan, Tests

        steps = (replace(task, agent=self.agent or "", attempts=self.attempts) for task in tasks)
        command = (self.tests,) if self.tests else ()
        tests = Tests(command=command, known_failures=tuple(self.known_failure or ()))
        return Plan(name=name, tests=tests, steps=tuple(steps))


def gathering(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each keyword-only parameter, a dataclass, as the options that are its fields."""
    signature = inspect.signature(command, eval_str=True)
    own = [p for p in signature.parameters.values() if p.kind is not p.KEYWORD_ONLY]
    kinds = {p.name: p.annotation for p in signature.parameters.values() if p not in own}
    fields = {n: inspect.signature(kind, eval_str=True).parameters for n, kind in kinds.items()}

    @wraps(command)
    def gathered(**given: Any) -> None:
        bundles = {n: kinds[n](**{key: given.pop(key) for key in fields[n]}) for n in kinds}
        command(**given, **bundles)

    flat = [*own, *(field for some in fields.values() for field in some.values())]
    gathered.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathered
