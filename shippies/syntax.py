"""Whether a change breaks the syntax of a file that parsed before."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial

from shippies.errors import Rejected
from shippies.languages import language_of, parse
from shippies.parallel import spread
from shippies.source import Source
from shippies.tree import LARGEST_FILE, LINK, Edits, Tree

Fault = tuple[int, str]
Parser = Callable[[str], Fault | None]

JSON_WITH_COMMENTS = re.compile(
    r"(^|/)([jt]sconfig[^/]*|\.[^/]+|\.(vscode|devcontainer)/.*)\.json$"
)
PREPROCESSED = ("c", "cpp")
"""Macros defeat these grammars, so a new file that does not parse may well be right."""

# What Python has to say about the style of the user's code is not for our terminal.
warnings.filterwarnings("ignore", module="<project>")


def broken(before: Tree, edits: Edits) -> str | None:
    """The first syntax error in a file that parsed before, or in a new one."""
    files = {
        path: file.data
        for path, file in sorted(edits.items())
        if file
        and file.mode != LINK
        and len(file.data) <= LARGEST_FILE
        and _parsers(path, file.data)
    }
    errors = spread(lambda path: _error(path, files[path], ()), files)
    for path in (path for path, error in errors.items() if error):
        if path not in before and language_of(path) in PREPROCESSED:
            continue
        # A new file may be an old one that moved, faults and all.
        gone = [p for p in edits if not edits[p] and language_of(p) == language_of(path)]
        origins = [path] if path in before else [p for p in gone if p in before]
        if error := _error(path, files[path], list(before.read_many(origins).values())):
            return error
    return None


def fault(path: str, text: str, origins: Sequence[str]) -> Fault | None:
    """What is wrong with `text`, by the strictest parser that accepts what it was made from."""
    for parser in _parsers(path, text[:200].encode()):
        found = parser(text)
        if not found or not any(map(parser, origins)):
            return found
    return None


def parse_python(text: str) -> ast.Module:
    """`ast.parse`, without its warnings."""
    return ast.parse(text, "<project>")


def _error(path: str, data: bytes, origins: Sequence[bytes]) -> str | None:
    try:
        texts = [Source.decode(path, origin).text for origin in origins]
    except Rejected:
        return None
    try:
        found = fault(path, Source.decode(path, data).text, texts)
    except Rejected:
        found = 1, "it is not text in its encoding"
    return f"{path}:{found[0]}: syntax error: {found[1]}" if found else None


def _parsers(path: str, data: bytes) -> list[Parser]:
    """Strictest first. A project may use a newer Python than ours, which only the grammar knows."""
    language = language_of(path, data)
    if language is None:
        return [_toml] if path.endswith(".toml") else []
    grammar = partial(grammar_fault, language)
    match language:
        case "python":
            return [partial(_python, 0), partial(_python, ast.PyCF_ONLY_AST), grammar]
        case "json" if not JSON_WITH_COMMENTS.search(path):
            return [_json, grammar]
        case "yaml":
            return [_yaml]
        case "html" | "markdown":
            return []
    return [grammar]


def _python(flags: int, text: str) -> Fault | None:
    try:
        compile(text, "<project>", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        return error.lineno or 1, error.msg
    except (ValueError, RecursionError, MemoryError) as error:
        return 1, str(error)
    return None


def _json(text: str) -> Fault | None:
    import json

    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return error.lineno, error.msg
    except RecursionError as error:
        return 1, str(error)
    return None


def _toml(text: str) -> Fault | None:
    import tomllib

    try:
        tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        return int(line[1]) if line else len(text.splitlines()), str(error).partition(" (at ")[0]
    return None


def _yaml(text: str) -> Fault | None:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        list(YAML(typ="safe").parse(text))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return mark.line + 1 if mark else 1, getattr(error, "problem", None) or str(error)
    return None


def grammar_fault(language: str, text: str) -> Fault | None:
    # The parser mends a missing token by making up an empty one.
    for node in parse(text, language).find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z"}]):
        line = node.range().start.line + 1
        if node.kind() == "ERROR":
            return line, f"cannot parse {node.text().partition(chr(10))[0][:60]!r}"
        if not node.is_named() or node.kind().endswith("identifier"):
            return line, f"missing {node.kind()!r}"
    return None
