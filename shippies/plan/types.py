"""The types of plan.yaml. The loader, the JSON Schema and stored runs all come from these."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct


def doc(text: str, **limits: Any) -> Meta:
    return Meta(description=text, **limits)


Path = Annotated[str, doc("A file, relative to the repository's root.", min_length=1)]
Paths = Annotated[tuple[str, ...], doc("Files, directories or globs, relative to the root.")]
Symbol = Annotated[str, doc("A dotted name, or path::Name in any language.", min_length=1)]
Shell = Annotated[str, doc("A shell command.", min_length=1)]
Patterns = Annotated[tuple[str, ...], doc("ast-grep patterns.")]
Language = Annotated[str, doc("A language that ast-grep knows.")]
Shim = Annotated[bool, doc("Leave the old name working, with a DeprecationWarning.")]
Count = Annotated[int, Meta(ge=1)]
Tier = Literal["fast", "reasoning"]


class Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class BaseStep(Strict, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    id: Annotated[str, doc("A name for `needs` and for reports.")] = ""
    needs: Annotated[tuple[str, ...], doc("Steps that must be done first.")] = ()
    optional: Annotated[bool, doc("Finding nothing to change is no failure.")] = False

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


class Edit(BaseStep, frozen=True, kw_only=True):
    """Replace the one place that `find` quotes."""

    file: Path
    find: Annotated[
        str, doc("The text, matched exactly or else ignoring whitespace.", min_length=1)
    ]
    replace: Annotated[str, doc("The text to put there, taken literally.")]


class Create(BaseStep, frozen=True, kw_only=True):
    """Add a file. Never overwrites."""

    file: Path
    content: str


class Delete(BaseStep, frozen=True, kw_only=True):
    """Remove a file."""

    file: Path


class Command(BaseStep, frozen=True, kw_only=True):
    """Run a shell command in a workspace. What it changes is the step's change."""

    run: Shell


class Rewrite(BaseStep, frozen=True, kw_only=True):
    """Rewrite every match of an ast-grep pattern or rule."""

    pattern: Annotated[str, doc("An ast-grep pattern.")] = ""
    rule: Annotated[dict[str, Any], doc("An ast-grep rule, in place of `pattern`.")] = {}
    to: Annotated[str, doc("The replacement, which may use the match's metavariables.")]
    imports: Annotated[tuple[str, ...], doc("Import statements to add where needed.")] = ()
    paths: Paths = (".",)
    exclude: Paths = ()
    language: Language = "python"

    def __post_init__(self) -> None:
        if bool(self.pattern.strip()) == bool(self.rule):
            raise ValueError("a rewrite takes either 'pattern' or 'rule'")


class Rename(BaseStep, frozen=True, kw_only=True):
    """Rename a function, class, constant, method, field or parameter everywhere."""

    symbol: Symbol
    to: Annotated[str, doc("The new name.", min_length=1)]
    shim: Shim = False


class Move(BaseStep, frozen=True, kw_only=True):
    """Move a module or package to a new dotted name, or a top-level symbol to another module."""

    module: Annotated[str, doc("The dotted name of a module or package.")] = ""
    symbol: Annotated[str, doc("The dotted name of a top-level symbol.")] = ""
    to: Annotated[str, doc("The dotted name of the module to move to.", min_length=1)]
    merge: Annotated[bool, doc("Fold the module into an existing one.")] = False
    shim: Shim = False

    def __post_init__(self) -> None:
        if bool(self.module) == bool(self.symbol):
            raise ValueError("a move takes either 'module' or 'symbol'")


class Signature(BaseStep, frozen=True, kw_only=True, rename={"passing": "pass"}):
    """Add a parameter to a function, or remove one."""

    symbol: Symbol
    add: Annotated[str, doc("The new parameter, as written in a definition.")] = ""
    passing: Annotated[str, doc("The value to pass by keyword at the calls under `paths`.")] = ""
    remove: Annotated[str, doc("The name of the parameter to remove.")] = ""
    paths: Paths = (".",)

    def __post_init__(self) -> None:
        if bool(self.add) == bool(self.remove):
            raise ValueError("a signature takes either 'add' or 'remove'")
        if self.passing and not self.add:
            raise ValueError("'pass' goes with 'add'")


class Task(BaseStep, frozen=True, kw_only=True):
    """Work for sub-agents, one group at a time."""

    prompt: Annotated[str, doc("What to do, in plain words.", min_length=1)]
    paths: Paths = (".",)
    exclude: Paths = ()
    where: Annotated[Patterns, doc("Hand out files that match; done when none is left.")] = ()
    select: Annotated[Patterns, doc("Hand out files that match.")] = ()
    language: Language = "python"
    check: Annotated[str, doc("A shell command that must exit 0.")] = ""
    split: Literal["directory", "file", "owner", "none"] = "directory"
    attempts: Count = 3
    tier: Annotated[Tier, doc("The model tier of the first attempt.")] = "fast"
    skills: Annotated[tuple[str, ...], doc("Skills to load into every brief.")] = ()
    induce: Annotated[bool, doc("Learn a rewrite rule from the first groups.")] = True
    agent: Annotated[str, doc("A shell command that edits in place of the model.")] = ""
    may_edit_tests: Annotated[bool, doc("For migrating tests. The run is REVIEW at best.")] = False
    phase: Annotated[
        Literal["fix", "test", "code"] | None,
        doc("Cure the base's failing tests, add tests that fail, or pass those that it `needs`."),
    ] = None

    def __post_init__(self) -> None:
        if self.phase and self.split != "none":
            raise ValueError("'phase' goes with 'split: none'")


FASTER = (
    "Make this code faster, with a better algorithm or data structure. "
    "Keep every result the same, order included, and add no cache."
)


class Optimize(Task, frozen=True, kw_only=True):
    """Make the code faster, each change proved by measurement."""

    prompt: Annotated[str, doc("What to do, in plain words.", min_length=1)] = FASTER
    benchmark: Annotated[str, doc("The shell command to time. Default: the model writes one.")] = ""

    def __post_init__(self) -> None:
        if self.phase:
            raise ValueError("'phase' goes with a task, not with optimize")


Mechanical = Edit | Create | Delete | Command | Rewrite | Rename | Move | Signature
Step = Mechanical | Task | Optimize


class Tests(Strict, frozen=True, kw_only=True):
    """How to run the project's suite."""

    command: Annotated[tuple[str, ...], doc("Commands that must all pass. Default: pytest.")] = ()
    setup: Annotated[str, doc("Installs dependencies into a private environment.")] = ""
    timeout: Annotated[float, doc("Seconds for one run of the suite.", gt=0)] = 3600
    known_failures: Annotated[tuple[str, ...], doc("Tests that already fail.")] = ()
    junit: Annotated[str, doc("The report that a command other than pytest writes.")] = ""
    network: Annotated[
        bool | tuple[str, ...] | None,
        doc("Whether tests have the network, or what they may reach."),
    ] = None
    concurrency: Count | None = None
    shards: Count = 1


class Plan(Strict, frozen=True, kw_only=True):
    """A change to a repository, as steps in order."""

    name: str = ""
    tests: Tests = Tests()
    format: Annotated[str, doc("A formatter, given each change's files as arguments.")] = ""
    steps: Annotated[tuple[Step, ...], Meta(min_length=1)]
