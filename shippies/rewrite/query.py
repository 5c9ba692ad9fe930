"""A pattern or rule, checked and put in the form that ast-grep takes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from textwrap import dedent
from typing import TYPE_CHECKING, Any

from shippies.languages import known_language, parse, span
from shippies.source import spliced

if TYPE_CHECKING:
    from ast_grep_py import SgNode

METAVARIABLE = re.compile(r"(\${1,3})([A-Z_][A-Z0-9_]*)\b")
ANONYMOUS = re.compile(r"(\${1,3})_[A-Z0-9_]*\b|\$\$\$(?![A-Z_])")
LIST_BESIDE_ITEM = re.compile(r", *\$\$\$\w+(?=[,)])|(?<=\()\$\$\$\w+, *(?=[^\s)])")
"""ast-grep wants the comma even where such a list is empty."""
WITH_LAST = "_WITH_LAST"
"""ast-grep ends the list of `f($$$A, $B)` too soon, so all go to a name with this ending."""
LONGEST_PATTERN, MOST_LISTS = 10_000, 8
"""ast-grep recurses over a pattern, and each list that may be empty doubles its readings."""
CONFIG_KEYS = ("rule", "constraints", "utils", "transform")
CALL_CONTEXTS = {"c": "void f() {{ {}; }}", "go": "func f() {{ {} }}"}
"""On its own, a call reads as a type in these languages."""


@dataclass(frozen=True)
class Query:
    language: str
    config: Any
    patterns: tuple[str, ...]
    """The patterns that describe a whole site, if any do."""
    is_plain: bool
    """Whether those patterns alone decide what matches."""
    clues: tuple[tuple[str, ...], ...]
    """Literal runs of text. A file can match only if it has all the runs of one entry."""

    @classmethod
    def of(cls, rule: Mapping[str, Any], language: str) -> Query:
        """`rule` is a bare rule or a whole config. A bad one is a `ValueError`."""
        language = known_language(language)
        config = _typed(rule if "rule" in rule else _wrapped(rule))
        if unknown := config.keys() - set(CONFIG_KEYS):
            raise ValueError(
                f"the rule has the key {min(unknown)!r}. Use {', '.join(CONFIG_KEYS)}."
            )
        _ask_ast_grep(config, language)
        patterns: list[str] = []
        top, clues = config["rule"], _clues(config["rule"])
        config["rule"] = _prepared(top, language, patterns, count())
        is_plain = rule.keys() == top.keys() == {"pattern"} and bool(patterns)
        return cls(language, config, tuple(patterns), is_plain, clues)

    @cached_property
    def variables(self) -> set[str]:
        named = {found[2] for found in METAVARIABLE.finditer(" ".join(_binding(self.config)))}
        hidden = {name for name in named if name.startswith("_") or name.endswith(WITH_LAST)}
        return named - hidden | self.transformed

    @cached_property
    def transformed(self) -> set[str]:
        return set(self.config.get("transform", ()))

    @cached_property
    def _needles(self) -> list[list[re.Pattern[bytes]]]:
        # In Python nothing but punctuation and comments can come between a pattern's words.
        def needles(run: str) -> list[bytes]:
            words = [word.encode() for word in re.findall(r"\w+", run, re.ASCII)]
            if self.language != "python" or "#" in run or not run.isascii():
                return words
            return [rb"(?>(?:#.*|\W)*)".join(words)]

        return [[re.compile(n) for run in runs for n in needles(run)] for runs in self.clues]

    def may_match(self, data: bytes) -> bool:
        """A test that costs far less than parsing."""
        return any(all(needle.search(data) for needle in group) for group in self._needles)

    def parse(self, text: str) -> SgNode:
        root = parse(text, self.language)
        if self.language != "python" or not re.search(r"\*\w+[.(\[]", text):
            return root
        # The grammar reads `[*a.b()]` as `[(*a).b()]`. With a minus for the star it is right.
        stars = [
            span(node)[0]
            for node in root.find_all(kind="list_splat")
            if (parent := node.parent()) and parent.kind() in ("attribute", "call", "subscript")
        ]
        return (
            parse(spliced(text, [(at, at + 1, "-") for at in stars]), "python") if stars else root
        )


def _wrapped(rule: Mapping[str, Any]) -> dict[str, Any]:
    beside = {key: value for key, value in rule.items() if key in CONFIG_KEYS}
    return {"rule": {key: value for key, value in rule.items() if key not in beside}, **beside}


def _typed(value: Any, key: str = "") -> Any:
    """A plan's values arrive as text, and a few of a rule's are numbers or booleans."""
    if isinstance(value, Mapping):
        return {name: _typed(inner, name) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(inner) for inner in value]
    if key in ("line", "column", "startChar", "endChar") and re.fullmatch(r"-?\d+", str(value)):
        return int(value)
    if key == "reverse":
        return {"true": True, "false": False}.get(str(value).lower(), value)
    if key in ("pattern", "context") and isinstance(value, str):
        _check_size(value)
    return dedent(value).strip() if key == "pattern" and isinstance(value, str) else value


def _check_size(pattern: str) -> None:
    if len(pattern) > LONGEST_PATTERN or pattern.count("$$$") > MOST_LISTS:
        limits = f"{LONGEST_PATTERN:,} characters and {MOST_LISTS} `$$$` lists"
        raise ValueError(f"a pattern may hold {limits} at most. Match less at a time.")


def _ask_ast_grep(config: Any, language: str) -> None:
    try:
        parse("", language).find(config)
    except Exception as error:  # ast-grep raises plain `Exception` for a wrong key.
        causes = re.split(r"\n +\d+: ", str(error).partition("\n\nStack backtrace")[0])
        cause = " ".join(causes[-1].replace("µ", "$").split())
        raise ValueError(f"ast-grep cannot use this pattern or rule: {cause}") from None


def _binding(value: Any) -> Iterator[str]:
    """The patterns in a rule whose metavariables a match can bind."""
    if isinstance(value, list):
        for inner in value:
            yield from _binding(inner)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in ("pattern", "context") and isinstance(inner, str):
                yield inner
            elif key != "not":
                yield from _binding(inner)


def _clues(rule: Mapping[str, Any]) -> tuple[tuple[str, ...], ...]:
    if isinstance(pattern := rule.get("pattern"), str):
        return (tuple(re.split(r"\$+\w*", pattern)),)
    if rule.get("any"):
        return tuple(clue for inner in rule["any"] for clue in _clues(inner))
    return next((clues for clues in map(_clues, rule.get("all") or ()) if all(clues)), ((),))


def _prepared(
    rule: Mapping[str, Any], language: str, patterns: list[str], serial: Iterator[int]
) -> dict[str, Any]:
    """Name the anonymous metavariables of a site's patterns, widen those, and collect them."""
    result = dict(rule)
    for key in ("all", "any"):
        if rule.get(key):
            result[key] = [_prepared(inner, language, patterns, serial) for inner in rule[key]]
    if isinstance(rule.get("pattern"), str):
        pattern = ANONYMOUS.sub(
            lambda found: f"{found[1] or '$$$'}UNNAMED{next(serial)}", result.pop("pattern")
        )
        readings = list(_readings(pattern, language, set()))
        patterns += dict.fromkeys(text for text, _ in readings)
        result["all"] = [{"any": [reading for _, reading in readings]}, *(result.get("all") or ())]
    return result


def _readings(pattern: str, language: str, seen: set[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Rules for code that looks like `pattern` to a person, though the grammar tells it apart."""

    def within(context: str, selector: str) -> dict[str, Any]:
        return {"pattern": {"context": context, "selector": selector}}

    if pattern in seen:
        return
    seen.add(pattern)
    yield pattern, {"pattern": pattern}
    for found in LIST_BESIDE_ITEM.finditer(pattern):
        yield from _readings(pattern[: found.start()] + pattern[found.end() :], language, seen)
    if language in CALL_CONTEXTS and re.fullmatch(r"[\w.$]+\([^()]*\)", pattern):
        yield pattern, within(CALL_CONTEXTS[language].format(pattern), "call_expression")
    if language != "python":
        return
    if re.fullmatch(r"[\w$]+\[[^:\[\]]+\]", pattern):
        yield pattern, within(f"x: {pattern}", "generic_type")
    if call := re.fullmatch(r"([\w.$]+\(\$\$\$\w+), *(\$?\w+)\)", pattern):
        last = {"position": 1, "reverse": True, "ofRule": {"not": {"kind": "comment"}}}
        arguments = {"field": "arguments", "has": {"nthChild": last, "pattern": call[2]}}
        yield pattern, {"pattern": f"{call[1]}{WITH_LAST})", "has": arguments}
    if call := re.fullmatch(r"([\w.$]+)\(\s*\$+([A-Z]\w*)\s*\)", pattern):
        callee = {"field": "function", "pattern": call[1]}
        argument = {"field": "arguments", "kind": "generator_expression", "pattern": f"${call[2]}"}
        yield f"{call[1]}${call[2]}", {"kind": "call", "all": [{"has": callee}, {"has": argument}]}


def any_of(patterns: Sequence[str], language: str) -> Query:
    return Query.of({"any": [{"pattern": pattern} for pattern in patterns]}, language)
