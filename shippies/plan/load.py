"""Read plan.yaml into typed steps, or refuse it with the line and the cause."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import inspect
from msgspec.structs import replace

from shippies.errors import did_you_mean
from shippies.plan.document import Document, Key
from shippies.plan.types import Create, Plan, Rewrite, Step, Strict, Task, Tests
from shippies.typed import read_typed, typed_text

MAX_BYTES = 2_000_000
STEP_TYPES: dict[str, type[Step]] = {kind.__name__.lower(): kind for kind in get_args(Step)}
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
WORDS = {"str": "text", "array": "a list", "object": "a mapping", "bool": "true or false"}
WORDS |= {"int": "a whole number", "float": "a number", "null": "nothing"}
NOTHING = ("", "~", "null", "Null", "NULL")
MAY_BE_UNSET = {"tests", "format", "command", "setup", "junit", "network", "known_failures"}
MAY_BE_UNSET |= {"needs", "imports", "check", "agent", "skills", "benchmark"}
"""For these `null` means "not set". For any other key it is text: code, a name or a path."""

S = TypeVar("S", bound=Strict)
Skills = Callable[[], Collection[str]]
"""The names of the skills. They are looked up only for a plan that names one."""


def load_plan(file: Path, skills: Skills | None = None) -> Plan:
    return parse_plan(read_typed(file, MAX_BYTES), str(file), skills)


def parse_plan(text: str, name: str = "plan.yaml", skills: Skills | None = None) -> Plan:
    """Every step gets an id, and stands after the steps that it needs."""
    document = Document(name, typed_text(name, text.encode(errors="surrogatepass"), MAX_BYTES))
    data = _mapping(document, document.data, (), "a plan")
    _check_keys(document, data, (), Plan)
    if not isinstance(data.get("steps"), list) or not data["steps"]:
        raise document.refuse(("steps",), "a plan needs 'steps': a list of one step or more.")
    steps = [_step(document, step, ("steps", n)) for n, step in enumerate(data["steps"])]
    if skills:
        _check_skills(document, steps, skills)
    parts = {
        "tests": _tests(document, data.get("tests", {})),
        "steps": _in_order(document, _named(document, steps)),
    }
    return _build(document, data | parts, (), Plan)


def _mapping(document: Document, data: Any, key: Key, what: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        example = "type: edit" if key else "steps:"
        raise document.refuse(key, f"{what} must be a mapping, with keys such as {example!r}.")
    return data


def _tests(document: Document, data: Any) -> Tests:
    tests = _build(
        document, data if isinstance(data, dict) else {"command": data}, ("tests",), Tests
    )
    if any(command.strip() in NOTHING for command in tests.command):
        raise document.refuse(("tests", "command"), "a test command is blank. Remove it.")
    return tests


def _step(document: Document, data: Any, key: Key) -> Step:
    data = dict(_mapping(document, data, key, "a step"))
    kinds = ", ".join(STEP_TYPES)
    if "type" not in data:
        raise document.refuse(key, f"this step has no 'type'. The types are {kinds}.")
    kind = str(data.pop("type"))
    if kind not in STEP_TYPES:
        hint = did_you_mean(kind.lower(), STEP_TYPES) or f" The types are {kinds}."
        raise document.refuse((*key, "type"), f"unknown step type {kind!r}.{hint}")
    step = _with_clean_paths(document, _build(document, data, key, STEP_TYPES[kind]), key)
    if isinstance(step, Rewrite | Task):
        from shippies.rewrite import validate

        try:
            validate(step)
        except ValueError as error:
            raise document.refuse(key, str(error)) from None
    return step


def _check_skills(document: Document, steps: list[Step], skills: Skills) -> None:
    named = [(n, name) for n, s in enumerate(steps) if isinstance(s, Task) for name in s.skills]
    made = [Path(step.file) for step in steps if isinstance(step, Create)]
    known = [*(skills() if named else ()), *(f.parent.name for f in made if f.name == "SKILL.md")]
    for n, name in named:
        if name not in known:
            hint = did_you_mean(name, known) or f" The skills are {', '.join(known)}."
            raise document.refuse(("steps", n, "skills"), f"there is no skill {name!r}.{hint}")


@cache
def _fields(kind: type[Strict]) -> dict[str, list[inspect.Type]]:
    """The types that each key may have."""
    if kind is Plan:  # Its steps are built one by one, and inspecting them all is slow.
        return {name: [] for name in Plan.__struct_fields__}
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return {field.encode_name: _choices(field.type) for field in info.fields}


def _choices(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _choices(kind.type)
    if isinstance(kind, inspect.UnionType):
        return [choice for member in kind.types for choice in _choices(member)]
    return [kind]


def _check_keys(document: Document, data: dict[str, Any], key: Key, kind: type[Strict]) -> None:
    known = _fields(kind)
    for name in data:
        if name not in known:
            hint = did_you_mean(name.lower(), known) or f" The keys are {', '.join(known)}."
            raise document.refuse((*key, name), f"unknown key {name!r}.{hint}")


def _build(document: Document, data: dict[str, Any], key: Key, kind: type[S]) -> S:
    _check_keys(document, data, key, kind)
    typed = {
        name: _typed(document, value, (*key, name), _fields(kind)[name])
        for name, value in data.items()
        if not (name in MAY_BE_UNSET and value in NOTHING)
    }
    try:
        return msgspec.convert(typed, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        name = re.split(r"\W", place)[0]
        raise document.refuse((*key, name), _in_plain_words(cause, name)) from None


def _typed(document: Document, value: Any, key: Key, choices: list[inspect.Type]) -> Any:
    """Text as the type that its key wants: a truth value, or a list of one."""
    if not isinstance(value, str):
        return value
    for choice in choices:
        if isinstance(choice, inspect.BoolType) and value.lower() in TRUTH:
            return TRUTH[value.lower()]
        if isinstance(choice, inspect.VarTupleType):
            return [value] if value else []
        if isinstance(choice, inspect.LiteralType) and value not in choice.values:
            words = [str(word) for word in choice.values]
            hint = did_you_mean(value, words) or f" Use one of {', '.join(words)}."
            raise document.refuse(key, f"{key[-1]!r} cannot be {value!r}.{hint}")
    return value


def _in_plain_words(cause: str, name: str) -> str:
    if missing := re.fullmatch(r"Object missing required field `(\w+)`", cause):
        return f"this step needs {missing[1]!r}."
    if "of length >= 1" in cause:
        return f"{name!r} cannot be empty."
    if not cause.startswith("Expected "):
        return f"{cause}."
    quote = " Put text that starts with '[' or '{' in quotes." if "`str`, got" in cause else ""
    cause = re.sub(r"\w+", lambda word: WORDS.get(word[0], word[0]), cause.replace("`", ""))
    cause = cause.removeprefix("Expected ").replace(", got", ", not").replace(" |", " or")
    return f"{name!r} takes {cause}.{quote}"


def _with_clean_paths(document: Document, step: Step, key: Key) -> Step:
    def clean(name: str, typed: str) -> str:
        path = posixpath.normpath(typed.strip())
        parts = path.lower().split("/")
        if parts[0] in ("", "..") or "\0" in path:
            cause = "is outside the repository. Paths are relative to its root"
        elif ".git" in parts:
            cause = "is inside .git, which no step may touch"
        elif "\\" in path:
            cause = "has a backslash. Separate folders with '/'"
        elif name == "file" and path == ".":
            cause = "is not a file"
        else:
            return path
        raise document.refuse((*key, name), f"{typed!r} {cause}.")

    cleaned: dict[str, Any] = {
        name: tuple(clean(name, path) for path in getattr(step, name))
        for name in ("paths", "exclude")
        if hasattr(step, name)
    }
    if hasattr(step, "file"):
        cleaned["file"] = clean("file", step.file)
    return replace(step, **cleaned)


def _named(document: Document, steps: list[Step]) -> list[Step]:
    seen: Counter[str] = Counter()
    for n, step in enumerate(steps):
        seen[step.id] += 1
        if step.id and seen[step.id] > 1:
            raise document.refuse(("steps", n, "id"), f"duplicate id {step.id!r}.")

    def free(name: str) -> str:
        while name in seen:
            name += "_"
        return name

    return [replace(s, id=s.id or free(f"{s.kind}-{n}")) for n, s in enumerate(steps, 1)]


def _in_order(document: Document, steps: list[Step]) -> tuple[Step, ...]:
    place = {step.id: n for n, step in enumerate(steps)}
    for n, step in enumerate(steps):
        for need in step.needs:
            if need not in place:
                cause = f"no step has the id {need!r}.{did_you_mean(need, place)}"
                raise document.refuse(("steps", n, "needs"), cause)
    edges = [(place[need], n) for n, step in enumerate(steps) for need in step.needs]
    if all(needed < n for needed, n in edges):
        return tuple(steps)

    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph(edges)
    graph.add_nodes_from(range(len(steps)))
    if nx.is_directed_acyclic_graph(graph):
        return tuple(steps[n] for n in nx.lexicographical_topological_sort(graph))
    circle = [edge[0] for edge in reversed(nx.find_cycle(graph))]
    names = " needs ".join(steps[n].id for n in [*circle, circle[0]])
    raise document.refuse(("steps", circle[0], "needs"), f"steps need each other: {names}.")
